//! The module, conditions and macro that an item stands in.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::normal::normalise;
use crate::source::modules::SourceFile;
use crate::source::test_code::{makes_a_test, marks_test_code};
use crate::source::token::{SpaceId, Tok, mentions, render, starts_with};

/// What surrounds an item.
#[derive(Clone, Default)]
pub struct Scope {
    pub file: PathBuf,
    pub module: Vec<String>,
    pub space: SpaceId,
    pub conditions: BTreeSet<String>,
    pub is_test_code: bool,
    /// The type that an `impl` is for, and whether it implements a trait.
    pub owner: Option<(String, bool)>,
    /// The macro around it, and that macro's inner attributes.
    pub wrapper: Vec<Vec<Tok>>,
    /// How many macro calls it is inside.
    pub depth: usize,
}

impl Scope {
    pub fn new(file: &SourceFile, is_test_code: bool) -> Self {
        let scope = Self {
            file: file.path.clone(),
            module: file.module.path.clone(),
            is_test_code,
            ..Self::default()
        };
        let attributes = file.module.attributes.iter().map(Vec::as_slice);
        scope.under(&Vec::from_iter(attributes), false)
    }

    /// A trait's methods are called without being named, so they go with their type.
    pub fn implements_for(&self) -> Option<String> {
        let (owner, _) = self.owner.clone().filter(|(_, is_trait)| *is_trait)?;
        Some(owner)
    }

    pub fn under(&self, attributes: &[&[Tok]], is_function: bool) -> Self {
        let mut scope = self.clone();
        let is_always_a_test = attributes
            .iter()
            .any(|it| makes_a_test(it) && !starts_with(it, &["cfg_attr"]));
        for attribute in attributes {
            let text = render(&normalise(attribute));
            scope.is_test_code |= marks_test_code(attribute, is_function);
            let is_condition = match attribute {
                [name, _] if name.is("cfg") => text != "cfg(test)",
                [name, _] if name.is("cfg_attr") => {
                    mentions(attribute, &["ignore", "should_panic", "cfg"])
                        || makes_a_test(attribute) && !is_always_a_test
                }
                _ => false,
            };
            if starts_with(attribute, &["ignore"]) {
                scope.conditions.insert("#[ignore]".to_owned());
            } else if is_condition || mentions(attribute, &["test_with"]) {
                scope.conditions.insert(format!("#[{text}]"));
            }
        }
        scope
    }
}
