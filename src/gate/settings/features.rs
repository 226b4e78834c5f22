//! Whether a change to a manifest's features leaves the tests as `cargo test` built them.

use std::collections::BTreeSet;

use toml::Value;

use super::Entries;
use crate::gate::Versions;
use crate::gate::code::{binding, is_assertion};
use crate::gate::conditions::Switched;
use crate::source::catalog::WAYS_OUT;
use crate::source::token::{Tok, mentions, render, statements};

impl Versions<'_> {
    /// Whether the edit of this feature's list takes no test or check away, and adds no other step.
    pub(super) fn keeps_features(&self, name: &str, old: &Entries, new: &Entries) -> bool {
        let (was_on, is_on) = (enabled_by("default", old), enabled_by("default", new));
        if !was_on.contains(name) || !is_on.contains(name) {
            return true;
        }
        let switched = Switched {
            off: &enabled_by(name, old) - &is_on,
            on: &enabled_by(name, new) - &was_on,
        };
        self.old.test_code().all(|unit| {
            let may_gain_checks = unit.attribute("should_panic").is_none();
            unit.conditions.iter().all(|it| switched.keeps(it))
                && keeps_code(&switched, &unit.body, may_gain_checks)
        })
    }
}

/// Whether the code asks about the switched features only to make further checks.
fn keeps_code(switched: &Switched<'_>, code: &[Tok], may_gain_checks: bool) -> bool {
    for statement in statements(code) {
        if let Some((condition, guarded)) = guard(statement)
            && may_gain_checks
            && only_checks(guarded)
            && switched.keeps(&format!("#[cfg({})]", render(condition)))
            && keeps_code(switched, guarded, may_gain_checks)
        {
            continue;
        }
        for (at, tok) in statement.iter().enumerate() {
            if let [key, equals, value, ..] = &statement[at..]
                && key.is("feature")
                && equals.is("=")
                && let Some(feature) = value.string()
                && (switched.on.contains(&*feature) || switched.off.contains(&*feature))
            {
                return false;
            }
            if !keeps_code(switched, &tok.inner, may_gain_checks) {
                return false;
            }
        }
    }
    true
}

/// The condition and the code of `#[cfg(…)] code`, or of `if cfg!(…) { code }` without an `else`.
fn guard(statement: &[Tok]) -> Option<(&[Tok], &[Tok])> {
    match statement {
        [hash, attribute, code @ ..] if hash.is("#") => match &attribute.inner[..] {
            [name, condition] if name.is("cfg") => Some((&condition.inner, code)),
            _ => None,
        },
        [word, name, _, condition, _] if word.is("if") && name.is("cfg") => {
            Some((&condition.inner, &statement[4..]))
        }
        _ => None,
    }
}

/// Whether it is an assertion, or a block of assertions and their variables.
fn only_checks(code: &[Tok]) -> bool {
    let is_a_part = |it: &&[Tok]| is_assertion(it) || binding(it).is_some();
    let has_no_step = match code {
        [block] if block.is("{") => statements(&block.inner).iter().all(is_a_part),
        _ => is_assertion(code),
    };
    has_no_step && !mentions(code, WAYS_OUT) && !mentions(code, &["mut"])
}

/// The feature and all that it turns on. Another package's is known by its own name.
fn enabled_by<'a>(feature: &'a str, manifest: &'a Entries) -> BTreeSet<&'a str> {
    let mut enabled = BTreeSet::new();
    let mut pending = vec![feature];
    while let Some(name) = pending.pop() {
        if !enabled.insert(name) {
            continue;
        }
        let list = manifest.get(&["features".to_owned(), name.to_owned()][..]);
        let listed = list.and_then(Value::as_array).into_iter().flatten();
        pending.extend(listed.filter_map(Value::as_str));
        enabled.extend(name.split('/'));
    }
    enabled
}
