//! Sorts one target's items into tests, the code that supports them, and the product.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::expand::expand;
use super::normal::{HARMLESS_ATTRIBUTES, block, normalise, without_lifetimes};
use super::scope::Scope;
use super::{Catalog, Role, Unit};
use crate::source::change::{Sources, Version};
use crate::source::manifest::Package;
use crate::source::outline::{Item, ItemKind, Outline, items};
use crate::source::paths::is_rust;
use crate::source::test_code::{TEST_MACROS, adds_test_attribute, makes_a_test};
use crate::source::token::{
    Kind, SpaceId, Tok, flatten, mentions, starts_with, statements, with_lines,
};
use crate::source::{attributes, modules};
use anyhow::{Context, Result, bail};

const MAX_EXPANSION_DEPTH: usize = 32;
const MAX_EXPANSIONS: usize = 200_000;
/// A macro that doubles its input each time that it calls itself would fill the memory.
const MAX_TOKENS_PASSED_ON: usize = 50_000;
/// The same for all the calls that one call leads to: a macro may call itself twice.
const MAX_TOKENS_PASSED_ON_IN_ALL: usize = 1_000_000;

pub struct Reader<'a> {
    pub catalog: &'a mut Catalog,
    pub version: &'a Version<'a>,
    pub package: &'a Package,
    /// Whether a file must be valid Rust.
    pub is_strict: &'a dyn Fn(&Path) -> bool,
    pub workspace: &'a Path,
    pub suite: String,
    pub crate_name: String,
    pub is_a_test_target: bool,
    /// What the manifests do to the target.
    pub conditions: BTreeSet<String>,
    /// The suite and the conditions of its doctests, if it is a library.
    pub doctests: Option<(String, BTreeSet<String>)>,
    pub has_own_harness: bool,
    pub macros: HashMap<String, Vec<Tok>>,
    pub expansions: usize,
    /// Since the last call that is written in the source.
    pub tokens_passed_on: usize,
}

impl Reader<'_> {
    pub fn read(&mut self, root: &Path, is_test_code: bool) -> Result<()> {
        let (mut parsed, mut broken) = (Vec::new(), BTreeSet::new());
        let open = |path: &Path, _: &_| {
            let outline = match self.version.files.text(path) {
                _ if !self.version.has(path) => return Ok(None),
                Some(text) if (self.is_strict)(path) => Outline::parse(text)?.map(Into::into),
                Some(text) => match self.version.skim(path) {
                    None => Outline::parse(text)?.map(Into::into),
                    skimmed => skimmed,
                },
                None => None,
            };
            // An `include!` may hold an expression, and no items.
            broken.extend((outline.is_none() && is_rust(path)).then(|| path.to_owned()));
            Ok(outline)
        };
        let list = |folder: &str| self.package.rust_files_in(folder, self.version.paths());
        modules::walk(root, open, &list, |file| parsed.push(file))
            .with_context(|| format!("cannot run the parser on {}", root.display()))?;
        if let Some(path) = broken.first() {
            bail!(
                "cannot parse {}, so its tests cannot be checked; `cargo check --tests` says why",
                path.display()
            );
        }
        for file in &parsed {
            self.catalog.sources.insert(file.path.clone());
            self.learn_macros(&file.outline.tokens);
        }
        for file in &parsed {
            let layout = self.version.layout();
            // A test may take in a file of the product with `#[path]`.
            let is_beside = root.parent().is_some_and(|it| file.path.starts_with(it));
            let is_test_code =
                is_test_code && (is_beside || !layout.is_in_product(self.version, &file.path));
            self.items(&file.outline.tokens, &Scope::new(file, is_test_code));
        }
        Ok(())
    }

    /// A macro may be defined in another file than the one that calls it.
    fn learn_macros(&mut self, toks: &[Tok]) {
        for window in toks.windows(4) {
            if window[0].is("macro_rules") {
                self.macros
                    .insert(window[2].text.clone(), window[3].inner.clone());
            }
        }
        toks.iter().for_each(|tok| self.learn_macros(&tok.inner));
    }

    fn items(&mut self, toks: &[Tok], scope: &Scope) {
        let inner = Vec::from_iter(attributes::each(attributes::inner(toks)));
        self.doctests(&inner, None, scope);
        let mut scope = scope.under(&inner, false);
        scope.space = self.catalog.names.module(&self.crate_name, &scope.module);
        let items = items(toks);
        // Under `cfg(any(test, …))` stands product code too, but not right beside tests.
        let is_a_test = |item: &Item| item.attributes().any(makes_a_test);
        let is_for_tests =
            |condition: &String| condition.starts_with("#[cfg(any(") && condition.contains("test");
        scope.is_test_code |=
            scope.conditions.iter().any(is_for_tests) && items.iter().any(is_a_test);
        if !scope.wrapper.is_empty() {
            scope
                .wrapper
                .extend(inner.iter().map(|attribute| normalise(attribute)));
        }
        for item in items {
            let attributes = Vec::from_iter(attributes::each(item.outer_attributes()));
            let scope = scope.under(&attributes, item.kind == ItemKind::Function);
            self.item(&item, &attributes, scope);
        }
    }

    fn item(&mut self, item: &Item, attributes: &[&[Tok]], mut scope: Scope) {
        use ItemKind::*;
        let (code, name) = (item.code, item.name());
        let Some((keyword, rest)) = item.from_keyword.split_first() else {
            return;
        };
        match item.kind {
            MacroCall | Unknown => return self.macro_call(code, &scope),
            Impl | Extern => {}
            _ => self.doctests(attributes, Some(name), &scope),
        }
        let is_a_test = item.kind == Function
            && item.body().is_some()
            && self.is_test(name, attributes, &scope);
        if !is_a_test && item.kind != Module && scope.owner.is_none() {
            self.declare(item, &scope);
        }
        let (role, attributes) = match item.kind {
            Module if item.body().is_some() => {
                scope.module.push(name.to_owned());
                return self.items(item.contents(), &scope);
            }
            Impl | Trait => {
                scope.owner = Some((type_in(rest), rest.iter().any(|tok| tok.is("for"))));
                if item.kind == Impl {
                    self.doctests(attributes, None, &scope);
                }
                return self.items(item.contents(), &scope);
            }
            Extern => return self.items(item.contents(), &scope),
            Function if is_a_test => (Role::Test, attributes),
            MacroRules if scope.is_test_code || name.contains("assert") || name == "panic" => {
                (Role::Macro, &[][..])
            }
            _ if !scope.is_test_code => {
                return self.catalog.add_product(code, keyword, name, &scope);
            }
            Function if scope.owner.is_some() => (Role::Method, attributes),
            Function => (Role::Function, attributes),
            Constant => (Role::Constant, &[][..]),
            Module | Use => return,
            _ => (Role::Other, &[][..]),
        };
        self.add(role, name, code, attributes, &scope);
    }

    fn declare(&mut self, item: &Item, scope: &Scope) {
        // A test takes in a file of the product under any name that it likes, so the file counts.
        let file = scope.file.to_string_lossy();
        let owner = if self.is_a_test_target && !scope.is_test_code {
            Some(&*file)
        } else {
            None
        };
        let names = &mut self.catalog.names;
        names.declare(scope.space, item, scope.is_test_code, owner);
    }

    fn is_test(&self, name: &str, attributes: &[&[Tok]], scope: &Scope) -> bool {
        let mut wrapper = scope.wrapper.first().into_iter().flatten();
        let is_wrapped = wrapper.any(|name| adds_test_attribute(&name.text));
        let is_harness = self.has_own_harness && name == "main" && scope.module.is_empty();
        is_wrapped || is_harness || attributes.iter().any(|attribute| makes_a_test(attribute))
    }

    fn macro_call(&mut self, code: &[Tok], scope: &Scope) {
        let [.., name, _, group] = code else { return };
        let mut inside = Scope {
            depth: scope.depth + 1,
            ..scope.clone()
        };
        self.expansions += 1;
        let (tokens, earlier) = match scope.depth {
            0 => (0, 0),
            _ => (flatten(&group.inner).count(), self.tokens_passed_on),
        };
        self.tokens_passed_on = earlier + tokens;
        let may_expand = scope.depth < MAX_EXPANSION_DEPTH
            && self.expansions < MAX_EXPANSIONS
            && tokens < MAX_TOKENS_PASSED_ON
            && self.tokens_passed_on < MAX_TOKENS_PASSED_ON_IN_ALL;
        let rules = self.macros.get(&name.text).filter(|_| may_expand);
        if let Some(expanded) = rules.and_then(|rules| expand(rules, &group.inner)) {
            let lines = (name.lines.0, group.lines.1);
            return self.items(&with_lines(&expanded, &|_| lines), &inside);
        }
        if group
            .inner
            .iter()
            .any(|tok| tok.is_any(&["fn", "mod", "static"]))
        {
            inside.wrapper = vec![vec![name.clone()]];
            if !name.is_any(&TEST_MACROS) && !name.is("paste") {
                inside.conditions.insert(format!("inside {}!", name.text));
            }
            self.items(&group.inner, &inside);
        } else if modules::is_automod(code) {
            // Its files have been read as modules.
        } else if scope.is_test_code || mentions(&group.inner, &["test"]) && name.is("cfg_if") {
            let first =
                flatten(&group.inner).find(|tok| tok.kind != Kind::Sign && tok.kind != Kind::Group);
            let name = format!("{}!({})", name.text, first.map_or("", |tok| &tok.text));
            self.add(Role::Generator, &name, code, &[], scope);
        } else if scope.owner.is_none() {
            self.catalog.names.mark_opaque(scope.space);
        }
    }

    fn add(&mut self, role: Role, name: &str, code: &[Tok], attributes: &[&[Tok]], scope: &Scope) {
        let space = match role {
            Role::Macro => SpaceId::CALL_SITE,
            _ => scope.space,
        };
        let code = &self.catalog.names.placed(code, space);
        let (Some(first), Some(last)) = (code.first(), code.last()) else {
            return;
        };
        let (parameters, body) = parameters_and_body(role, name, code, last);
        let mut own = Vec::new();
        for attribute in attributes {
            if !starts_with(attribute, HARMLESS_ATTRIBUTES) {
                own.push(self.catalog.names.placed(attribute, space));
            }
        }
        let starts = own.iter().filter_map(|attribute| attribute.first());
        let start = starts.fold(first.lines.0, |start, tok| start.min(tok.lines.0));
        if matches!(role, Role::Function | Role::Method) {
            own.extend(signature(code));
        }
        let own = own.iter().map(|attribute| normalise(attribute));
        let unit = Unit {
            role,
            suite: self.suite.clone(),
            module: scope.module.clone(),
            space: scope.space,
            name: name.to_owned(),
            owner: scope.owner.clone().map(|(owner, _)| owner),
            implements_for: scope.implements_for(),
            is_private: role != Role::Method
                && first.is_any(&["fn", "async", "struct", "enum", "type"]),
            file: scope.file.clone(),
            lines: (start, last.lines.1),
            conditions: &scope.conditions | &self.conditions,
            attributes: scope.wrapper.iter().cloned().chain(own).collect(),
            parameters,
            body,
        };
        self.catalog.add(unit);
    }
}

/// A helper's `async` and its `-> Type`, which are kept among its attributes. The first decides
/// whether a call runs it, and the second which implementation its last value comes from.
fn signature(code: &[Tok]) -> Vec<Vec<Tok>> {
    let header = code.split(|tok| tok.is_any(&["{", "where"])).next();
    let header = header.unwrap_or_default();
    let mut parts = Vec::new();
    if let Some(word) = header.iter().find(|tok| tok.is("async")) {
        parts.push(vec![word.clone()]);
    }
    if let Some(arrow) = header.iter().position(|tok| tok.is("->")) {
        parts.push(without_lifetimes(&header[arrow..]));
    }
    parts
}

/// An item's normalised code. `last` is the last token of `code`.
fn parameters_and_body(role: Role, name: &str, code: &[Tok], last: &Tok) -> (Vec<Tok>, Vec<Tok>) {
    let at_name = code.iter().position(|tok| tok.is(name));
    let after_name = &code[at_name.map_or(0, |at| at + 1)..];
    let parameters = || {
        let group = after_name.iter().find(|tok| tok.is("("));
        group.map_or_else(Vec::new, |group| normalise(&group.inner))
    };
    match role {
        Role::Test if code.iter().any(|tok| tok.is("->")) => {
            (parameters(), with_checked_result(block(&last.inner)))
        }
        // A trait's method may have no body.
        Role::Function | Role::Method if !last.is("{") => (parameters(), Vec::new()),
        Role::Test | Role::Function | Role::Method => (parameters(), block(&last.inner)),
        Role::Constant => {
            let value = code.splitn(2, |tok| tok.is("=")).nth(1);
            (Vec::new(), normalise(value.unwrap_or(code)))
        }
        Role::Macro => (Vec::new(), normalise(&last.inner)),
        _ => (Vec::new(), normalise(after_name)),
    }
}

/// The harness checks what a test returns, so a last value counts as one with a `?`.
fn with_checked_result(mut body: Vec<Tok>) -> Vec<Tok> {
    let is_ok = statements(&body)
        .last()
        .is_some_and(|last| last[0].is("Ok"));
    if let Some(last) = body.last().filter(|last| !is_ok && !last.is(";")) {
        body.push(last.sibling(Kind::Sign, "?"));
    }
    body
}

/// `Shelf` in `<T> Display for Shelf<T> where …`.
fn type_in(header: &[Tok]) -> String {
    let mut depth = 0_u32;
    let mut name = "";
    for tok in header.iter().take_while(|tok| !tok.is("where")) {
        match tok.text.as_str() {
            "<" => depth += 1,
            ">" => depth = depth.saturating_sub(1),
            ":" if depth == 0 => break,
            text if depth == 0 && tok.kind == Kind::Name => name = text,
            _ => {}
        }
    }
    name.to_owned()
}
