//! Finds a test's place and markers by the name that libtest gives it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::attributes::{self, Conditional};
use super::guards::guards;
use super::modules::{self, Module, SourceFile};
use super::outline::{Item, ItemKind, Outline};
use super::spec::linked_ids;
use super::spelling::spell;
use super::test_code::{adds_test_attribute, may_make_a_test};
use super::token::Tok;

use crate::model::Files;

/// Where a test is written, and what its source says about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestSource {
    /// Relative or absolute, as the crate's root was given.
    pub file: PathBuf,
    /// The line of the function's name, from 1.
    pub line: u32,
    /// Attributes and guards, each on one line: `#[ignore = "needs x"]`, `require_env!("X")`.
    pub markers: Vec<String>,
    /// The clauses that its `/// Spec:` lines name.
    pub spec_ids: Vec<String>,
}

/// The tests of one cargo target.
#[derive(Debug, Default)]
pub struct TestIndex {
    /// By full name. `f::*` stands for every test that is generated under the function `f`.
    tests: HashMap<String, TestSource>,
    linked: Vec<(String, TestSource)>,
}

impl TestIndex {
    /// Reads the target whose root file is given. What cannot be read or parsed is absent.
    pub fn read(files: &dyn Files, crate_root: &Path) -> Self {
        Self::read_only(files, crate_root, |_| true)
    }

    /// Reads only the files on the way to these tests, which in a large crate is far quicker.
    pub fn read_towards<'a>(
        files: &dyn Files,
        crate_root: &Path,
        tests: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut on_the_way = HashSet::from([String::new()]);
        for name in tests.map(|name| name.replace("r#", "")) {
            on_the_way.extend(
                name.match_indices("::")
                    .map(|(at, _)| name[..at].to_owned()),
            );
        }
        let is_wanted = |module: &Module| on_the_way.contains(&module.path.join("::"));
        Self::read_only(files, crate_root, is_wanted)
    }

    fn read_only(files: &dyn Files, root: &Path, is_wanted: impl Fn(&Module) -> bool) -> Self {
        let mut index = Self::default();
        let open = |path: &Path, module: &Module| {
            let text = is_wanted(module).then(|| files.text(path));
            Ok(text.flatten().and_then(Outline::skim).map(Into::into))
        };
        // What could not be read is absent.
        let _ = modules::walk(root, open, &|_| Vec::new(), |file| {
            file.outline
                .visit(|item, around| _ = index.add(item, around, &file));
        });
        index
    }

    /// The test named `a::b::c`, or the function that it was generated from.
    pub fn find(&self, test_name: &str) -> Option<&TestSource> {
        let name = test_name.replace("r#", "");
        self.tests.get(&name).or_else(|| {
            name.rmatch_indices("::").find_map(|(at, separator)| {
                let (function, case) = (&name[..at], &name[at + separator.len()..]);
                case_number(case)
                    .and_then(|number| self.tests.get(&case_name(function, number)))
                    .or_else(|| self.tests.get(&any_case_name(function)))
            })
        })
    }

    /// Each test function that links to a clause, with its name, under every `cfg`.
    pub fn linked(&self) -> &[(String, TestSource)] {
        &self.linked
    }

    /// `None` if the item is no test.
    fn add(&mut self, item: &Item, around: &[Item], file: &SourceFile) -> Option<()> {
        let body = item.body().filter(|_| item.kind == ItemKind::Function)?;
        let module = file.module.descend(around);
        let own = attributes::expand(item.attributes());
        let makers = Vec::from_iter(
            own.iter()
                .map(Conditional::name)
                .filter(|it| may_make_a_test(it)),
        );
        // Among test code, any macro may add the `#[test]` itself.
        let mut macros = around.iter().filter(|it| it.kind == ItemKind::MacroCall);
        let is_implied = macros.any(|it| adds_test_attribute(it.name()) || module.is_test_only());
        if makers.is_empty() && !is_implied {
            return None;
        }
        let name = [&module.path[..], &[item.name().replace("r#", "")]]
            .concat()
            .join("::");
        let source = &file.outline.text;
        let marker = |attribute| marker(attribute, source);

        // rstest gives the attributes above a `#[case]` to that case alone.
        let mut cases: Vec<&[Conditional]> = own.split(|it| it.starts_with("case")).collect();
        let shared = cases.pop().unwrap_or_default();
        let inherited = attributes::expand(module.attributes.iter().map(Vec::as_slice));
        let inherited = inherited
            .iter()
            .filter(|attribute| attribute.starts_with("test_with"));
        let mut markers: Vec<String> = inherited.chain(shared).filter_map(marker).collect();
        markers.extend(guards(&body.inner).map(|call| spell(call, source)));
        let test = TestSource {
            file: file.path.clone(),
            line: item.name_token()?.lines.0,
            markers,
            spec_ids: spec_ids(&own),
        };
        if !test.spec_ids.is_empty() {
            self.linked.push((name.clone(), test.clone()));
        }

        for (number, attributes) in (1..).zip(cases) {
            let mut case = test.clone();
            case.markers
                .splice(..0, attributes.iter().filter_map(marker));
            self.insert(case_name(&name, number), case);
        }
        if makers.iter().any(|&maker| maker != "test") {
            self.insert(any_case_name(&name), test.clone());
        }
        self.insert(name, test);
        Some(())
    }

    /// Of two functions with one name under different `cfg`s, either may be the one that ran.
    fn insert(&mut self, name: String, test: TestSource) {
        self.tests
            .entry(name)
            .and_modify(|first| {
                first.markers.retain(|marker| test.markers.contains(marker));
                first.spec_ids.retain(|id| test.spec_ids.contains(id));
            })
            .or_insert(test);
    }
}

fn spec_ids(attributes: &[Conditional]) -> Vec<String> {
    let lines = Vec::from_iter(
        attributes
            .iter()
            .filter_map(|it| attributes::text(it.meta, "doc")),
    );
    linked_ids(&lines.join("\n"))
}

/// The 2 in rstest's `case_2` and `case_02_described`.
fn case_number(segment: &str) -> Option<usize> {
    segment
        .strip_prefix("case_")?
        .split(['_', ':'])
        .next()?
        .parse()
        .ok()
}

fn case_name(function: &str, number: usize) -> String {
    format!("{function}::case_{number}")
}

fn any_case_name(function: &str) -> String {
    format!("{function}::*")
}

fn marker(attribute: &Conditional, source: &str) -> Option<String> {
    if !(attribute.is("should_panic")
        || attribute.is("ignore")
        || attribute.starts_with("test_with"))
    {
        return None;
    }
    let spell = |toks: &&[Tok]| spell(toks, source);
    let meta = spell(&attribute.meta);
    let conditions: Vec<String> = attribute.conditions.iter().map(spell).collect();
    Some(match &conditions[..] {
        [] => format!("#[{meta}]"),
        [condition] => format!("#[cfg_attr({condition}, {meta})]"),
        several => format!("#[cfg_attr(all({}), {meta})]", several.join(", ")),
    })
}
