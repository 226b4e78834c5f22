//! Sorts one target's items into tests, the code that supports them, and the product.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::expand::expand;
use super::normal::{block, normalise};
use super::scope::Scope;
use super::{Catalog, Role, Unit};
use crate::model::Files;
use crate::source::test_code::{TEST_MACROS, adds_test_attribute, makes_a_test};
use crate::source::token::{Kind, Tok, flatten, mentions, statements, without_attributes};
use crate::source::{modules, paths::is_rust, token::lex};
use anyhow::{Context, Result, bail};
use quote::ToTokens;

const MAX_EXPANSION_DEPTH: usize = 32;
const MAX_EXPANSIONS: usize = 200_000;
/// A macro that doubles its input each time that it calls itself would fill the memory.
const MAX_TOKENS_PASSED_ON: usize = 50_000;
/// The same for all the calls that one call leads to: a macro may call itself twice.
const MAX_TOKENS_PASSED_ON_IN_ALL: usize = 1_000_000;
/// Attributes that change nothing about what a test checks.
const HARMLESS_ATTRIBUTES: [&str; 6] = [
    "doc",
    "allow",
    "expect",
    "track_caller",
    "inline",
    "must_use",
];
const ITEM_WORDS: [&str; 11] = [
    "fn",
    "mod",
    "impl",
    "trait",
    "struct",
    "enum",
    "union",
    "type",
    "static",
    "use",
    "macro_rules",
];

pub struct Reader<'a> {
    pub catalog: &'a mut Catalog,
    pub files: &'a dyn Files,
    pub workspace: &'a Path,
    pub suite: String,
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
        let mut opened = BTreeSet::new();
        let mut parsed = Vec::new();
        let read = |path: &Path| {
            let bytes = self.files.read(path)?;
            opened.insert(path.to_owned());
            String::from_utf8(bytes).ok()
        };
        modules::walk(root, read, |file| {
            let scope = Scope::of_file(file, is_test_code);
            parsed.push((lex(file.syntax.to_token_stream()), scope));
        })
        .with_context(|| format!("cannot run the parser on {}", root.display()))?;
        let sources = &mut self.catalog.sources;
        sources.extend(parsed.iter().map(|(_, scope)| scope.file.clone()));
        // An `include!` may hold an expression, and no items.
        if let Some(path) = opened.difference(sources).find(|path| is_rust(path)) {
            bail!(
                "cannot parse {}, so its tests cannot be checked; `cargo check --tests` says why",
                path.display()
            );
        }
        for (toks, _) in &parsed {
            self.learn_macros(toks);
        }
        for (toks, scope) in &parsed {
            self.items(toks, scope);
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
        let all = statements(toks);
        let inner: Vec<_> = all
            .iter()
            .filter_map(|item| inner_attribute(item))
            .collect();
        self.doctests(&inner, None, scope);
        let mut scope = scope.under(&inner, false);
        if !scope.wrapper.is_empty() {
            scope
                .wrapper
                .extend(inner.iter().map(|attribute| normalise(attribute)));
        }
        for item in all
            .into_iter()
            .filter(|item| inner_attribute(item).is_none())
        {
            let code = without_attributes(item);
            let attributes: Vec<_> = item[..item.len() - code.len()]
                .chunks(2)
                .map(|pair| &pair[1].inner[..])
                .collect();
            self.item(
                code,
                &attributes,
                &scope.under(&attributes, code.iter().any(|tok| tok.is("fn"))),
            );
        }
    }

    fn item(&mut self, code: &[Tok], attributes: &[&[Tok]], scope: &Scope) {
        let Some(last) = code.last() else { return };
        let head = code.iter().take_while(|tok| !tok.is_any(&["=", "!"]));
        let keyword = head
            .clone()
            .position(|tok| tok.is_any(&ITEM_WORDS))
            .or_else(|| head.clone().position(|tok| tok.is("const")));
        let Some(at) = keyword else {
            return self.macro_call(code, scope);
        };
        let rest = &code[at + 1..];
        let name = rest
            .iter()
            .find(|tok| tok.kind == Kind::Name && !tok.is("mut"))
            .map_or("", |tok| &tok.text);
        if !code[at].is("impl") {
            self.doctests(attributes, Some(name), scope);
        }
        match code[at].text.as_str() {
            "mod" if last.is("{") => {
                let module = [&scope.module[..], &[name.to_owned()]].concat();
                self.items(
                    &last.inner,
                    &Scope {
                        module,
                        ..scope.clone()
                    },
                );
            }
            "impl" | "trait" => {
                let owner = Some((type_in(rest), rest.iter().any(|tok| tok.is("for"))));
                let inside = Scope {
                    owner,
                    ..scope.clone()
                };
                if code[at].is("impl") {
                    self.doctests(attributes, None, &inside);
                }
                self.items(&last.inner, &inside);
            }
            "fn" if last.is("{") && self.is_test(name, attributes, scope) => {
                self.add(Role::Test, name, code, attributes, scope)
            }
            "macro_rules" if name.contains("assert") || name == "panic" => {
                self.add(Role::Macro, name, code, &[], scope)
            }
            _ if !scope.is_test_code => self.catalog.add_product(code, &code[at], name, scope),
            "fn" if scope.owner.is_some() => self.add(Role::Method, name, code, attributes, scope),
            "fn" => self.add(Role::Function, name, code, attributes, scope),
            "const" | "static" => self.add(Role::Constant, name, code, &[], scope),
            "macro_rules" => self.add(Role::Macro, name, code, &[], scope),
            "use" => self.import(rest, scope),
            "mod" => {}
            _ => self.add(Role::Other, name, code, &[], scope),
        }
    }

    /// `tree` is what follows `use`. An alias is an item, since it gives a name a new meaning.
    fn import(&mut self, tree: &[Tok], scope: &Scope) {
        let all: Vec<_> = flatten(tree).collect();
        let importer = (self.suite.clone(), scope.module.clone());
        let imports = self.catalog.imports.entry(importer).or_default();
        imports.push(all.iter().map(|tok| tok.text.clone()).collect());
        for alias in all.windows(3).filter(|it| it[1].is("as") && !it[2].is("_")) {
            self.add(Role::Other, &alias[2].text, &[alias[0].clone()], &[], scope);
        }
    }

    fn is_test(&self, name: &str, attributes: &[&[Tok]], scope: &Scope) -> bool {
        let is_wrapped = scope
            .wrapper
            .first()
            .is_some_and(|name| name.iter().any(|tok| adds_test_attribute(&tok.text)));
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
            return self.items(
                &expanded
                    .iter()
                    .map(|tok| tok.moved_to(lines))
                    .collect::<Vec<_>>(),
                &inside,
            );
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
        } else if scope.is_test_code || mentions(&group.inner, &["test"]) && name.is("cfg_if") {
            let first =
                flatten(&group.inner).find(|tok| tok.kind != Kind::Sign && tok.kind != Kind::Group);
            let name = format!("{}!({})", name.text, first.map_or("", |tok| &tok.text));
            self.add(Role::Generator, &name, code, &[], scope);
        }
    }

    fn add(&mut self, role: Role, name: &str, code: &[Tok], attributes: &[&[Tok]], scope: &Scope) {
        let (Some(first), Some(last)) = (code.first(), code.last()) else {
            return;
        };
        let (parameters, body) = parameters_and_body(role, name, code, last);
        let own = attributes.iter().filter(|attribute| {
            !attribute
                .first()
                .is_some_and(|first| first.is_any(&HARMLESS_ATTRIBUTES))
        });
        let start = own
            .clone()
            .filter_map(|attribute| attribute.first())
            .chain([first])
            .map(|tok| tok.lines.0)
            .min();
        let unit = Unit {
            role,
            suite: self.suite.clone(),
            module: scope.module.clone(),
            name: name.to_owned(),
            implements_for: scope.implements_for(),
            is_private: role != Role::Method
                && first.is_any(&["fn", "async", "struct", "enum", "type"]),
            file: scope.file.clone(),
            lines: (start.unwrap_or(first.lines.0), last.lines.1),
            conditions: &scope.conditions | &self.conditions,
            attributes: scope
                .wrapper
                .iter()
                .cloned()
                .chain(own.map(|attribute| normalise(attribute)))
                .collect(),
            parameters,
            body,
        };
        self.catalog.add(unit);
    }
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

fn inner_attribute(item: &[Tok]) -> Option<&[Tok]> {
    match item {
        [hash, bang, group] if hash.is("#") && bang.is("!") => Some(&group.inner),
        _ => None,
    }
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
