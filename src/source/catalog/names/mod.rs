//! The names that each module and block defines or imports, in the product and in the tests.

mod found;
mod imports;
mod lookup;
mod prelude;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

pub use found::{Found, Meaning};
pub use lookup::Namespace;

use crate::source::outline::{Item, ItemKind, items};
use crate::source::token::{Kind, SpaceId, Tok, flatten, mentions, render, starts_with};

/// The words that start an item which a block may hold.
const ITEM_WORDS: &[&str] = &[
    "const", "enum", "extern", "fn", "mod", "static", "struct", "trait", "type", "use",
];

/// A module, a block or an enum: whatever has names of its own.
#[derive(Default)]
struct Space {
    /// From its crate's name down.
    path: String,
    parent: Option<SpaceId>,
    /// Whether the names of its parent can be used in it.
    is_block: bool,
    /// Whether a macro that cannot be expanded may have defined further names in it.
    is_opaque: bool,
    bindings: HashMap<String, Vec<Binding>>,
    globs: Vec<Glob>,
}

struct Binding {
    target: Target,
    declared: Declared,
}

enum Target {
    Item {
        found: Found,
        /// `None` for a procedural macro, which is written as a function.
        kind: Option<ItemKind>,
    },
    Import(Vec<String>),
}

/// `use path::*`, or `#[macro_use] extern crate path`.
struct Glob {
    path: Vec<String>,
    declared: Declared,
    only_macros: bool,
    /// What the path means. It is filled in once every file has been read.
    targets: Vec<Found>,
}

/// How an item or an import was declared.
#[derive(Clone, Copy, Default)]
struct Declared {
    /// With any `pub`.
    is_public: bool,
    /// With a bare `pub`, so that other crates may use it.
    is_exported: bool,
    is_test_code: bool,
    /// Whether a `cfg` may leave it out, so that the name means something else.
    is_conditional: bool,
    /// Where [`Names::conditions`] has that `cfg`.
    condition: Option<usize>,
}

/// The answers so far, by space, call site and namespace, and then by path.
type Answers = HashMap<(SpaceId, SpaceId, Namespace), HashMap<String, Rc<Meaning>>>;

#[derive(Default)]
pub struct Names {
    spaces: HashMap<SpaceId, Space>,
    crates: HashMap<String, SpaceId>,
    /// The names of the traits that declare each method.
    traits_by_method: HashMap<String, BTreeSet<String>>,
    /// The path of every item.
    defined: BTreeSet<String>,
    /// The product's items by their last name: each one's path, and its [`Found::code`].
    namesakes: HashMap<String, BTreeMap<String, Option<u64>>>,
    /// The text of each `cfg` on an item or an import.
    conditions: Vec<String>,
    answers: RefCell<Answers>,
}

impl Names {
    /// The module at `path` in the crate. It is made if it is not known yet.
    pub fn module(&mut self, crate_name: &str, path: &[String]) -> SpaceId {
        let mut id = match self.crates.get(crate_name) {
            Some(&root) => root,
            None => {
                let root = self.add_space(crate_name.to_owned(), None, false);
                self.crates.insert(crate_name.to_owned(), root);
                root
            }
        };
        for name in path {
            id = self.child_module(id, plain(name));
        }
        id
    }

    fn child_module(&mut self, parent: SpaceId, name: &str) -> SpaceId {
        for binding in self
            .space_mut(parent)
            .bindings
            .get(name)
            .into_iter()
            .flatten()
        {
            if let Target::Item { found, kind } = &binding.target
                && let (Some(ItemKind::Module), Some(members)) = (kind, found.members)
            {
                return members;
            }
        }
        let path = format!("{}::{name}", self.space_mut(parent).path);
        let members = self.add_space(path.clone(), Some(parent), false);
        let found = Found {
            members: Some(members),
            ..Found::defined(path, parent, false)
        };
        self.bind_item(parent, found, Some(ItemKind::Module), Declared::PUBLIC);
        members
    }

    /// Notes the names that an item of the space brings. `owner` replaces the space's path in the
    /// item's own.
    pub fn declare(&mut self, id: SpaceId, item: &Item, is_test_code: bool, owner: Option<&str>) {
        let has_attribute = |word: &str| {
            item.attributes()
                .any(|attribute| flatten(attribute).any(|tok| tok.text.starts_with(word)))
        };
        let is_a_condition = |attribute: &[Tok]| match attribute {
            [name, group] if name.is("cfg") => {
                !matches!(&group.inner[..], [only] if only.is("test"))
            }
            _ => starts_with(attribute, &["cfg_attr"]) && mentions(attribute, &["cfg"]),
        };
        let conditions = Vec::from_iter(
            item.attributes()
                .filter(|it| is_a_condition(it))
                .map(render),
        );
        let mut declared = Declared {
            is_public: starts_with(item.code, &["pub"]),
            is_exported: matches!(item.code, [word, next, ..] if word.is("pub") && !next.is("(")),
            is_test_code,
            is_conditional: !conditions.is_empty(),
            condition: None,
        };
        if declared.is_conditional {
            declared.condition = Some(self.conditions.len());
            self.conditions.push(conditions.join(" "));
        }
        match (item.kind, item.from_keyword) {
            (ItemKind::Use, [_, tree @ ..]) => return self.import(id, tree, &[], declared),
            (ItemKind::Extern, [_, word, tree @ ..]) if word.is("crate") => {
                return self.import_crate(id, tree, declared, has_attribute("macro_use"));
            }
            (ItemKind::Extern | ItemKind::Impl | ItemKind::MacroCall | ItemKind::Unknown, _) => {
                return;
            }
            _ => {}
        }
        let name = plain(item.name());
        let path = format!("{}::{name}", owner.unwrap_or(&self.space_mut(id).path));
        let mut found = Found::defined(path, id, is_test_code);
        found.code = Some(digest_of(item.code));
        found.is_a_type = matches!(item.kind, ItemKind::Type | ItemKind::Trait);
        if starts_with(item.from_keyword, &["enum"]) {
            found.members = Some(self.variants(&found, item));
        } else if item.kind == ItemKind::Trait {
            for method in item.children() {
                let declaring = self.traits_by_method.entry(method.name().to_owned());
                declaring.or_default().insert(name.to_owned());
            }
        }
        let kind = if has_attribute("proc_macro") {
            None
        } else {
            Some(item.kind)
        };
        if item.kind == ItemKind::MacroRules && has_attribute("macro_export") {
            let declared = Declared {
                is_public: true,
                is_exported: true,
                ..declared
            };
            self.bind_item(self.root_of(id), found, kind, declared);
        } else {
            self.bind_item(id, found, kind, declared);
        }
    }

    fn variants(&mut self, owner: &Found, item: &Item) -> SpaceId {
        let id = self.add_space(owner.path.clone(), owner.home, false);
        let code = item.code.last().map(|body| digest_of(&body.inner));
        for variant in item.children() {
            let path = format!("{}::{}", owner.path, plain(variant.name()));
            let mut found = Found::defined(path, id, owner.is_test_code);
            found.is_a_type = true;
            found.code = code;
            self.bind_item(id, found, Some(ItemKind::Member), Declared::PUBLIC);
        }
        id
    }

    pub fn mark_opaque(&mut self, id: SpaceId) {
        self.space_mut(id).is_opaque = true;
    }

    /// The same code, with each token knowing the space that it is written in.
    pub fn placed(&mut self, toks: &[Tok], id: SpaceId) -> Vec<Tok> {
        let mut placed = Vec::with_capacity(toks.len());
        let mut is_in_an_impl_header = false;
        for tok in toks {
            let inner = if tok.is("{") {
                self.placed_block(&tok.inner, id, is_in_an_impl_header)
            } else {
                self.placed(&tok.inner, id)
            };
            if tok.is_any(&["impl", "trait", ";", "{"]) {
                is_in_an_impl_header = tok.kind == Kind::Name;
            }
            placed.push(Tok {
                space: id,
                ..tok.holding(inner)
            });
        }
        placed
    }

    /// As [`Self::placed`], for what is between a block's braces. A method is no name of its block.
    pub fn placed_block(&mut self, toks: &[Tok], around: SpaceId, has_methods: bool) -> Vec<Tok> {
        if !toks.iter().any(|tok| tok.is_any(ITEM_WORDS)) {
            return self.placed(toks, around);
        }
        let id = self.add_space("{block}".to_owned(), Some(around), true);
        for item in items(toks) {
            let is_a_method = has_methods && item.kind == ItemKind::Function;
            if item.is_well_formed() && !is_a_method && item.kind != ItemKind::MacroRules {
                self.declare(id, &item, true, None);
            }
        }
        self.placed(toks, id)
    }

    /// Whether this version defines the item or, if its definition was not seen, has its module.
    pub fn has_a_place_for(&self, found: &Found) -> bool {
        let module = found
            .path
            .rsplit_once("::")
            .map_or("", |(module, _)| module);
        self.defined.contains(&found.path) || found.home.is_none() && self.defined.contains(module)
    }

    /// The product's items of this name that `other` lacks: each one's path, and its [`Found::code`].
    pub fn namesakes_missing_from(&self, other: &Self, name: &str) -> Vec<(&str, Option<u64>)> {
        let mut missing = Vec::new();
        for (path, code) in self.namesakes.get(name).into_iter().flatten() {
            if !other.defined.contains(path) {
                missing.push((path.as_str(), *code));
            }
        }
        missing
    }

    fn add_space(&mut self, path: String, parent: Option<SpaceId>, is_block: bool) -> SpaceId {
        let id = SpaceId(u32::try_from(self.spaces.len() + 1).unwrap_or(u32::MAX));
        let space = Space {
            path,
            parent,
            is_block,
            ..Space::default()
        };
        self.spaces.insert(id, space);
        id
    }

    fn space_mut(&mut self, id: SpaceId) -> &mut Space {
        self.spaces.entry(id).or_default()
    }

    fn bind_item(&mut self, id: SpaceId, found: Found, kind: Option<ItemKind>, declared: Declared) {
        self.defined.insert(found.path.clone());
        let name = found.name().to_owned();
        if !found.is_test_code {
            let paths = self.namesakes.entry(name.clone()).or_default();
            paths.insert(found.path.clone(), found.code);
        }
        self.bind(id, &name, Target::Item { found, kind }, declared);
    }

    fn bind(&mut self, id: SpaceId, name: &str, target: Target, declared: Declared) {
        let namesakes = self.space_mut(id).bindings.entry(name.to_owned());
        namesakes.or_default().push(Binding { target, declared });
    }
}

impl Declared {
    const PUBLIC: Self = Self {
        is_public: true,
        is_exported: true,
        is_test_code: false,
        is_conditional: false,
        condition: None,
    };

    /// Whether it is the product's, public or not. The product is free to point it elsewhere.
    fn is_the_products(self) -> bool {
        !self.is_test_code
    }
}

fn digest_of(code: &[Tok]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for tok in flatten(code) {
        tok.text.hash(&mut hasher);
    }
    hasher.finish()
}

fn plain(name: &str) -> &str {
    name.trim_start_matches("r#")
}
