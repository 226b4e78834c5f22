//! Finds the one failure or override that a person means by a name, or by a part of one.

use anyhow::{Result, bail, ensure};

use crate::model::{Report, TestAnalysis};
use crate::text::escape::printable;

const MOST_LISTED: usize = 20;

/// What a person can name.
pub struct Candidate<'a, T> {
    pub name: &'a str,
    pub id: &'a str,
    pub value: T,
}

impl<T> Candidate<'_, T> {
    /// `None` if it does not match at all.
    fn looseness(&self, wanted: &str) -> Option<usize> {
        let before = self.name.strip_suffix(wanted).unwrap_or_default();
        let ways = [
            self.name == wanted,
            self.id == wanted,
            before.ends_with(' '),
            before.ends_with(':'),
            // People copy names from the summary, where they are escaped.
            !wanted.is_empty() && printable(self.name).contains(&*printable(wanted)),
        ];
        ways.iter().position(|&matches| matches)
    }
}

pub fn failure<'a>(report: &'a Report, wanted: &str) -> Result<&'a TestAnalysis> {
    let run = report.run.id.as_deref().unwrap_or_default();
    let candidate = |failure: &'a TestAnalysis| Candidate {
        name: &failure.name,
        id: &failure.id,
        value: failure,
    };
    let failures: Vec<_> = report.per_test_analysis.iter().map(candidate).collect();
    ensure!(
        !failures.is_empty(),
        "run {run} has no failures; choose another run with --run"
    );
    one_of(&failures, wanted, &format!("failure of run {run}"))
}

/// The strictest way of matching that finds anything decides. `kind` says what a candidate is.
pub fn one_of<T: Copy>(candidates: &[Candidate<'_, T>], wanted: &str, kind: &str) -> Result<T> {
    let shown = printable(wanted);
    let strictest = candidates
        .iter()
        .filter_map(|it| it.looseness(wanted))
        .min();
    let Some(strictest) = strictest else {
        bail!(
            "no {kind} matches `{shown}`; name one of these:{}",
            list(candidates.iter().map(|it| it.name))
        );
    };
    let found = candidates
        .iter()
        .filter(|it| it.looseness(wanted) == Some(strictest));
    match &found.collect::<Vec<_>>()[..] {
        [only] => Ok(only.value),
        several => bail!(
            "`{shown}` matches more than one {kind}; name one of these:{}",
            list(several.iter().map(|it| it.name))
        ),
    }
}

fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first = names.by_ref().take(MOST_LISTED);
    let lines: String = first
        .map(|name| format!("\n  {}", printable(name)))
        .collect();
    match names.count() {
        0 => lines,
        more => format!("{lines}\n  and {more} more"),
    }
}
