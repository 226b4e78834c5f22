//! Whether a test still runs wherever it did.

use std::collections::BTreeSet;

use crate::source::token::{Tok, arguments, lex, render};

/// Each way to set this many options is tried.
const MAX_OPTIONS: usize = 12;

/// A condition of the new version that may keep the test from running where it ran before.
pub fn added<'a>(
    old: &'a BTreeSet<String>,
    new: &'a BTreeSet<String>,
    is_doctest: bool,
) -> Option<&'a String> {
    let mut known = Vec::from_iter(old.iter().filter_map(|it| Predicate::of_attribute(it)));
    // Rustdoc collects doctests without it.
    known.extend((!is_doctest).then(|| Predicate::Option("test".to_owned())));
    let is_implied = |condition: &String| {
        Predicate::of_attribute(condition).is_some_and(|it| it.follows_from(&known))
    };
    new.difference(old).find(|it| !is_implied(it))
}

/// The features that a patch turns off and on.
pub struct Switched<'a> {
    pub off: BTreeSet<&'a str>,
    pub on: BTreeSet<&'a str>,
}

impl Switched<'_> {
    /// Whether code under this condition is still compiled and run wherever it was.
    pub fn keeps(&self, condition: &str) -> bool {
        let names = |features: &BTreeSet<&str>| {
            let mut quoted = features.iter().map(|it| format!("\"{it}\""));
            quoted.any(|it| condition.contains(&it))
        };
        if !names(&self.off) && !names(&self.on) {
            return true;
        }
        let Some(predicate) = Predicate::of_attribute(condition) else {
            return condition.starts_with("required-features") && !names(&self.off);
        };
        let before = predicate.given(&self.off, &self.on);
        predicate.given(&self.on, &self.off).follows_from(&[before])
    }
}

enum Predicate {
    Option(String),
    All(Vec<Self>),
    Not(Box<Self>),
}

impl Predicate {
    /// When a test with this attribute runs.
    fn of_attribute(attribute: &str) -> Option<Self> {
        let toks = lex(attribute
            .strip_prefix("#[")?
            .strip_suffix(']')?
            .parse()
            .ok()?);
        let [name, group] = &toks[..] else {
            return None;
        };
        match (name.text.as_str(), &arguments(&group.inner)[..]) {
            ("cfg", [condition]) => Some(Self::read(condition)),
            ("cfg_attr", [condition, [ignore, ..]]) if ignore.is("ignore") => {
                Some(Self::read(condition).negated())
            }
            _ => None,
        }
    }

    fn read(toks: &[Tok]) -> Self {
        let parts =
            |group: &Tok| Vec::from_iter(arguments(&group.inner).into_iter().map(Self::read));
        match toks {
            [name, group] if name.is("all") => Self::All(parts(group)),
            [name, group] if name.is("not") => Self::All(parts(group)).negated(),
            [name, group] if name.is("any") => {
                Self::All(parts(group).into_iter().map(Self::negated).collect()).negated()
            }
            _ => Self::Option(render(toks)),
        }
    }

    fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// What is left of it when these features are known to be on, and those off.
    fn given(&self, on: &BTreeSet<&str>, off: &BTreeSet<&str>) -> Self {
        match self {
            Self::Option(name) => {
                let feature = name.strip_prefix("feature = ").unwrap_or_default();
                let always = Self::All(Vec::new());
                match feature.trim_matches('"') {
                    feature if on.contains(feature) => always,
                    feature if off.contains(feature) => always.negated(),
                    _ => Self::Option(name.clone()),
                }
            }
            Self::All(parts) => Self::All(parts.iter().map(|it| it.given(on, off)).collect()),
            Self::Not(inner) => inner.given(on, off).negated(),
        }
    }

    fn options(&self) -> Vec<&str> {
        match self {
            Self::Option(name) => vec![name],
            Self::All(parts) => parts.iter().flat_map(Self::options).collect(),
            Self::Not(inner) => inner.options(),
        }
    }

    fn holds(&self, is_set: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Option(name) => is_set(name),
            Self::All(parts) => parts.iter().all(|it| it.holds(is_set)),
            Self::Not(inner) => !inner.holds(is_set),
        }
    }

    fn follows_from(&self, known: &[Self]) -> bool {
        let options = Vec::from_iter(BTreeSet::from_iter(
            known.iter().chain([self]).flat_map(Self::options),
        ));
        options.len() <= MAX_OPTIONS
            && (0..1_u32 << options.len()).all(|bits| {
                let is_set = |name: &str| {
                    options
                        .binary_search(&name)
                        .is_ok_and(|at| bits >> at & 1 == 1)
                };
                self.holds(&is_set) || !known.iter().all(|it| it.holds(&is_set))
            })
    }
}
