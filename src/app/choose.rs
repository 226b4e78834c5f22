//! Finds the one failure or override that a person means by a name, or by a part of one.

use anyhow::{Result, bail, ensure};

use crate::model::{Fit, Report, TestAnalysis, TestId};
use crate::text::escape::printable;

const MAX_LISTED: usize = 20;

pub fn failure<'a>(report: &'a Report, wanted: &str) -> Result<&'a TestAnalysis> {
    let run = report.run.id.as_deref().unwrap_or_default();
    let failures = &report.per_test_analysis;
    ensure!(
        !failures.is_empty(),
        "run {run} has no failures; choose another run with --run"
    );
    let kind = format!("failure of run {run}");
    let found = one_of(
        failures,
        |failure| (&failure.name, &failure.id),
        wanted,
        &kind,
    )?;
    if fit(wanted, found) == Some(Fit::Part)
        && let Some(other) = not_failed(report, wanted)
    {
        bail!(
            "`{}` did not fail in run {run}; if you mean this failure, name it:{}",
            printable(other),
            list([found.name.as_str()].into_iter())
        );
    }
    Ok(found)
}

/// Says which failure was taken for `wanted`, unless that is its name or its id.
pub fn remark(wanted: &str, found: &TestAnalysis) -> Option<String> {
    let how = match fit(wanted, found)? {
        Fit::Name | Fit::Id => return None,
        Fit::WithoutSuite | Fit::EndOfPath => "whose name ends in",
        Fit::DoctestItem => "among the doctests of",
        Fit::Part => "whose name contains",
    };
    Some(format!(
        "`{}`, the one failure {how} `{wanted}`",
        found.name
    ))
}

fn fit(wanted: &str, failure: &TestAnalysis) -> Option<Fit> {
    Fit::between(wanted, &failure.name, &failure.id)
}

/// A test that passed or was ignored, and of whose name `wanted` is more than a part.
fn not_failed<'a>(report: &'a Report, wanted: &str) -> Option<&'a str> {
    let mut tests = Vec::from_iter(report.ignored.iter().map(|it| (&it.suite, &it.name)));
    for suite in &report.suites {
        tests.extend(suite.passed.iter().map(|name| (&suite.name, name)));
    }
    for (suite, name) in tests {
        let fit = Fit::between(wanted, name, &TestId::new(suite, Some(name)));
        if fit.is_some_and(|fit| fit < Fit::Part) {
            return Some(name);
        }
    }
    None
}

/// The one candidate that `wanted` fits best, or an error that lists the choices. `called` gives a
/// candidate's name and id, and `kind` says what a candidate is.
pub fn one_of<'a, T>(
    candidates: &'a [T],
    called: fn(&T) -> (&str, &TestId),
    wanted: &str,
    kind: &str,
) -> Result<&'a T> {
    let shown = printable(wanted);
    let fit = |candidate: &&T| Fit::between(wanted, called(candidate).0, called(candidate).1);
    match Fit::best(candidates, fit)[..] {
        [only] => Ok(only),
        [] => bail!(
            "no {kind} matches `{shown}`; name one of these:{}",
            list(candidates.iter().map(|candidate| called(candidate).0))
        ),
        ref several => bail!(
            "`{shown}` matches more than one {kind}; name one of these:{}",
            list(several.iter().map(|candidate| called(candidate).0))
        ),
    }
}

fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut lines = String::new();
    for name in names.by_ref().take(MAX_LISTED) {
        lines += &format!("\n  {}", printable(name));
    }
    let more = names.count();
    if more > 0 {
        lines += &format!("\n  and {more} more");
    }
    lines
}
