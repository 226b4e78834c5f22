//! Whether a statement that is put among the old ones leaves them to do what they did.

use super::Rule;
use super::code::{self, binding, bound_by, is_assertion, is_loop};
use super::matcher::{MUST_FAIL, Match, Matcher, Mismatch};
use crate::source::catalog::{WAYS_OUT, is_inert};
use crate::source::token::{
    Kind, Tok, flatten, mentions, starts_with, statements, without_attributes,
};

/// Calls that change what the rest of the process sees.
const GLOBAL_EFFECTS: &[&str] = &[
    "set_var",
    "remove_var",
    "set_current_dir",
    "set_hook",
    "write",
    "copy",
    "rename",
];
const ITEM_WORDS: &[&str] = &[
    "fn",
    "const",
    "static",
    "struct",
    "enum",
    "type",
    "macro_rules",
];

impl Matcher<'_, '_> {
    /// `later` are the old statements that run after it.
    pub fn harmless(&self, added: &[Tok], later: &[&[Tok]], is_last: bool) -> Match {
        let catalog = self.versions.new;
        let refuse = |rule| Err(Some(Mismatch::new(rule, &[], added)));
        let leaves = mentions(added, &["return", "prop_assume", "discard"])
            || !is_loop(added) && mentions(added, WAYS_OUT)
            || code::calls_a_guard(catalog, self.new, added);
        // In a test that must fail, any new statement may be the one that does.
        let must_fail = MUST_FAIL
            .iter()
            .any(|name| self.old.attribute(name).is_some());
        if must_fail {
            refuse(Rule::AssertionLoosened)
        } else if code::can_exit(catalog, self.new, added) || leaves && !is_last {
            refuse(Rule::AssertionUnreachable)
        } else if is_last || self.only_checks(added, later) && !self.disturbs(added, later) {
            Ok(())
        } else {
            refuse(Rule::SetUpChanged)
        }
    }

    /// Whether it is a check, or makes a value for one. Any other statement is there for its effect.
    fn only_checks(&self, added: &[Tok], later: &[&[Tok]]) -> bool {
        if is_assertion(added) {
            return true;
        }
        if mentions(added, GLOBAL_EFFECTS) {
            return false;
        }
        if let [word, rest @ ..] = without_attributes(added)
            && word.is_any(ITEM_WORDS)
        {
            let name = rest
                .iter()
                .find(|tok| tok.kind == Kind::Name && !tok.is_any(&["fn", "mut"]));
            return name.is_some_and(|name| !self.is_read(&name.text, later));
        }
        if let Some((pattern, value)) = binding(added) {
            // A value that nothing reads is made for its effect, as a guard is.
            let is_used = |name| flatten(&self.new.body).filter(|tok| tok.is(name)).count() > 1;
            return (is_inert(value) || bound_by(pattern).any(is_used))
                && !bound_by(pattern).any(|name| self.is_read(name, later));
        }
        if starts_with(added, &["for", "if", "{"]) {
            let mut blocks = added.iter().filter(|tok| tok.is("{"));
            return blocks.all(|block| {
                let mut inner = statements(&block.inner).into_iter();
                inner.all(|it| {
                    starts_with(it, &["break", "continue"]) || self.only_checks(it, later)
                })
            });
        }
        self.sets_up_a_new_value(added) || code::only_looks(self.versions.new, self.new, added)
    }

    /// Whether it works on a variable that only the new version has, and that shares nothing with
    /// the old ones.
    fn sets_up_a_new_value(&self, added: &[Tok]) -> bool {
        let is_old =
            |name: &str| self.old_variables.contains(name) || self.old_name(name).is_some();
        let [variable, sign, ..] = added else {
            return false;
        };
        let mut values = Vec::new();
        let blocks = flatten(&self.new.body).filter(|tok| tok.is("{"));
        for block in blocks.map(|tok| &tok.inner).chain([&self.new.body]) {
            for (pattern, value) in statements(block).into_iter().filter_map(binding) {
                if mentions(pattern, &[&variable.text]) {
                    values.push(value);
                }
            }
        }
        let is_apart = |toks: &[Tok]| !bound_by(toks).any(is_old) && !mentions(toks, &["self"]);
        sign.kind == Kind::Sign
            && !sign.is("!")
            && !values.is_empty()
            && values.into_iter().chain([added]).all(is_apart)
    }

    /// Whether the statements read what has this name in the new version.
    fn is_read(&self, new_name: &str, later: &[&[Tok]]) -> bool {
        let name = self.old_name(new_name).unwrap_or(new_name);
        let first_use = later.iter().find(|statement| mentions(statement, &[name]));
        let is_rebound =
            |statement| binding(statement).is_some_and(|(_, value)| !mentions(value, &[name]));
        first_use.is_some_and(|statement| !is_rebound(statement))
    }

    /// Whether it may change a variable that the later statements read.
    fn disturbs(&self, added: &[Tok], later: &[&[Tok]]) -> bool {
        let evaluated = binding(added).map_or(added, |(_, value)| value);
        let is_read = |name: &str| self.is_read(name, later);
        let lends = binding(added).is_some() && mentions(evaluated, &["mut"]);
        code::mutated(self.versions.new, self.new, evaluated)
            .into_iter()
            .any(is_read)
            || lends && bound_by(evaluated).any(is_read)
    }
}
