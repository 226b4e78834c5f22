//! Puts a row of the table, and the facts behind it, into words.

use super::precedent::precedent;
use super::table::{self, Row};
use super::{Experiment, Facts, FailedIn, Hint, Match, Seen};
use crate::model::{
    Cause, Diagnosis, ErrorKind, Evidence, Flakiness, Layer, RuledOut, SpecStatus, Strength, Tally,
};

const FIND_WHAT_VARIES: &str =
    "Find what varies between runs: time, order, threads, leftover files.";

pub fn diagnose(facts: &Facts) -> Diagnosis {
    let row = table::row(facts);
    let caused_by = match row {
        Row::Cascade if facts.interferers.is_empty() => facts.first_failures.clone(),
        _ => facts.interferers.clone(),
    };
    let flakiness = facts.is_flaky().then(|| Flakiness {
        failed: facts.again.failed + 1,
        runs: facts.again.runs() + 1,
        at_base: (facts.at_base.runs() > 1).then(|| facts.at_base.is_mixed()),
    });
    let (finding, next_action) = conclusion(row, facts, &list(&caused_by), flakiness);
    Diagnosis {
        cause: row.cause(),
        finding,
        evidence: [from_experiments(facts), from_reading(row, facts)].concat(),
        ruled_out: ruled_out(row.cause(), facts),
        layer: layer(row, facts),
        owner: owner(row.cause()),
        next_action,
        caused_by,
        flakiness,
        changed_lines: Vec::new(),
        reruns: Tally {
            passed: facts.again.passed,
            failed: facts.again.failed,
        },
        precedent: precedent(facts),
    }
}

fn list(names: &[String]) -> String {
    match names {
        [] => "another test".to_owned(),
        [_, _, _, _, ..] => format!("{} and {} more", names[..2].join(", "), names.len() - 2),
        _ => names.join(", "),
    }
}

/// The finding, and the next action.
fn conclusion(
    row: Row,
    facts: &Facts,
    others: &str,
    flakiness: Option<Flakiness>,
) -> (String, String) {
    let base = &facts.base_name;
    let (finding, action) = match row {
        Row::Flaky => match flakiness.and_then(|flakiness| flakiness.at_base) {
            Some(true) => (format!("flaky at {base} too"), FIND_WHAT_VARIES),
            Some(false) => (
                format!("not seen to be flaky at {base}"),
                "Look for a race in your change; --reruns 20 tells more.",
            ),
            None => ("passes on some runs".to_owned(), FIND_WHAT_VARIES),
        },
        Row::Cascade => (
            format!("met a lock poisoned by {others}"),
            "Fix that failure; this one will follow.",
        ),
        Row::ClauseChanged => {
            let id = facts.changed_clause.as_deref().unwrap_or_default();
            (
                format!("{id} changed since {base}, and the test did not"),
                "Bring the test and the code into line with the new clause.",
            )
        }
        Row::EachHalfBreaksIt => (
            format!("passes at {base}; the code's changes and the tests' each break it"),
            "Decide which behaviour is right, then mend both the code and the test.",
        ),
        Row::BothHalvesBreakIt => (
            format!("passes at {base}; only the code's changes and the tests' together break it"),
            "Check that the edited test and the edited code mean the same.",
        ),
        Row::OldTestsFailOnNewCode => (
            format!("passes at {base}"),
            "Fix the changed code. If the new behaviour is meant, change the test and say why.",
        ),
        Row::NewCheckPassesOnOldCode => (
            format!("a new check that passes on the code of {base}"),
            "Fix the changed code.",
        ),
        Row::NewCheckPanicsInProduct => (
            "a new check that panics in the product".to_owned(),
            "Fix the code at the place of the panic.",
        ),
        Row::NewCheckFailsInSetUp => (
            "a new check that fails in its own set-up".to_owned(),
            "Repair the test's set-up.",
        ),
        Row::NewCheckFails => (
            "a new check, which may have found an old bug or be ahead of its code".to_owned(),
            "Decide whether the code or the check is right.",
        ),
        Row::NewTestsFailOnOldCode if facts.interferers.is_empty() => (
            format!("passes at {base}; the edited tests fail on the old code too"),
            "Mend the edited test, helper or fixture.",
        ),
        Row::NewTestsFailOnOldCode | Row::Interference => (
            format!("passes alone, and fails with {others}"),
            "Stop the tests from sharing state. It may be the product that keeps it.",
        ),
        Row::Outside => (
            format!("fails alike at {base}"),
            "Mend the machine or the service; your change did not cause this.",
        ),
        Row::BrokenLink => (
            "its link to the specification is broken".to_owned(),
            "Link the test to exactly one clause, then check it against that clause.",
        ),
        Row::Undecided => undecided(facts),
    };
    (finding, action.to_owned())
}

fn undecided(facts: &Facts) -> (String, &'static str) {
    let base = &facts.base_name;
    match (&facts.copy, &facts.base) {
        (Seen::Passed | Seen::Absent | Seen::Failed(Match::Different), _) => (
            "a copy of the working tree does not fail as it does".to_owned(),
            "Look for an ignored file or a path that the test depends on, or try --reruns 20.",
        ),
        (_, Seen::Failed(Match::Same)) => (
            format!("fails at {base} too"),
            "Find where it began, with an older --base or git bisect.",
        ),
        (_, Seen::Failed(_)) => (
            format!("fails at {base} too, but in another way"),
            "Your change altered this failure. Try an older --base.",
        ),
        (_, Seen::Passed) => (
            format!("passes at {base}, but the change's halves could not be tried apart"),
            "Your change did it. Read its code and its tests together.",
        ),
        _ => (
            "not compared with a base".to_owned(),
            "Clear what kept the experiments from running, and diagnose again.",
        ),
    }
}

fn from_experiments(facts: &Facts) -> Vec<Evidence> {
    let base = &facts.base_name;
    let mut found = Vec::new();
    if facts.again.runs() > 0 {
        let (failed, runs) = (facts.again.failed + 1, facts.again.runs() + 1);
        found.push((
            Experiment::Again,
            format!("it failed {failed} of {runs} runs under identical conditions"),
        ));
    }
    if facts.at_base.runs() > 1 {
        let (failed, runs) = (facts.at_base.failed, facts.at_base.runs());
        found.push((
            Experiment::BaseAgain,
            format!("it failed {failed} of {runs} runs at {base}"),
        ));
    }
    // Where one half of the change is empty, a graft is a tree that was tried already.
    let old_tests = match facts.tests_changed {
        true => "with the old tests on the new code".to_owned(),
        false => "with only the product changed".to_owned(),
    };
    let new_tests = match facts.product_changed {
        true => "with the new tests on the old code".to_owned(),
        false => "with only the tests changed".to_owned(),
    };
    for (experiment, seen, how, adds_something) in [
        (Experiment::Alone, &facts.alone, "alone".to_owned(), true),
        (
            Experiment::Copy,
            &facts.copy,
            "in a copy of the working tree".to_owned(),
            !facts.base.passed(),
        ),
        (
            Experiment::Base,
            &facts.base,
            format!("at {base}"),
            facts.at_base.runs() <= 1,
        ),
        (
            Experiment::OldTestsOnNewCode,
            &facts.old_tests_on_new_code,
            old_tests,
            facts.product_changed,
        ),
        (
            Experiment::NewTestsOnOldCode,
            &facts.new_tests_on_old_code,
            new_tests,
            facts.tests_changed,
        ),
    ] {
        let verb = match seen {
            Seen::Passed => "passes",
            Seen::Failed(Match::Same) => "fails in the same way",
            Seen::Failed(_) => "fails in another way",
            Seen::Absent => "does not run",
            Seen::NotTried | Seen::NoResult(_) => continue,
        };
        found.extend(adds_something.then(|| (experiment, format!("it {verb} {how}"))));
    }
    if !facts.interferers.is_empty() {
        found.push((
            Experiment::Interference,
            format!("it fails when run with only {}", list(&facts.interferers)),
        ));
    }
    let evidence = |(experiment, detail): (Experiment, _)| Evidence {
        strength: Strength::Experiment,
        source: experiment.id().to_owned(),
        detail,
    };
    found.into_iter().map(evidence).collect()
}

/// What the row rests on besides experiments.
fn from_reading(row: Row, facts: &Facts) -> Vec<Evidence> {
    let mut found = Vec::new();
    if facts.is_new() {
        found.push((
            "change",
            "the test, or the assertion that failed, is new".to_owned(),
        ));
    }
    match (row, &facts.hint) {
        (Row::Flaky, _) => found.push(("again", "it passed with nothing changed".to_owned())),
        (Row::Cascade, _) => found.push((
            "error",
            "its error is a poisoned lock, and its suite has an earlier panic".to_owned(),
        )),
        (Row::ClauseChanged, _) => {
            let id = facts.changed_clause.as_deref().unwrap_or_default();
            found.push((
                "specification",
                format!("{id} is worded differently at {}", facts.base_name),
            ));
            found.push(("change", "the test itself is unchanged".to_owned()));
        }
        (Row::NewCheckPanicsInProduct, _) => {
            found.push(("error", "the panic is in product code".to_owned()))
        }
        (Row::NewCheckFailsInSetUp, Hint::SetUp(detail))
        | (Row::Outside, Hint::Outside(_, detail)) => {
            found.push(("error", detail.clone()));
        }
        _ => {}
    }
    for link in &facts.spec {
        match link.status {
            SpecStatus::Missing => {
                found.push(("specification", format!("no clause has the id {}", link.id)))
            }
            SpecStatus::DefinedTwice => found.push((
                "specification",
                format!("several clauses have the id {}", link.id),
            )),
            SpecStatus::Found | SpecStatus::Unchecked => {}
        }
    }
    if matches!(
        row,
        Row::Outside | Row::Undecided | Row::NewCheckFails | Row::NewCheckFailsInSetUp
    ) {
        found.extend(
            facts
                .lacking
                .iter()
                .map(|finding| ("probe", finding.clone())),
        );
    }
    let evidence = |(source, detail): (&str, _)| Evidence {
        strength: Strength::Output,
        source: source.to_owned(),
        detail,
    };
    found.into_iter().map(evidence).collect()
}

fn ruled_out(cause: Cause, facts: &Facts) -> Vec<RuledOut> {
    let base = &facts.base_name;
    let (old_tests, new_tests) = (&facts.old_tests_on_new_code, &facts.new_tests_on_old_code);
    let passes_at_base = facts.passes_at_base();
    let reasons = [
        (
            Cause::Flaky,
            !facts.is_flaky() && facts.again.failed > 0,
            "it failed on every rerun".to_owned(),
        ),
        (
            Cause::Infrastructure,
            passes_at_base,
            format!("it passes at {base} on this machine"),
        ),
        (
            Cause::Infrastructure,
            facts.alone.passed(),
            "it passes alone on this machine".to_owned(),
        ),
        (
            Cause::ProductBug,
            passes_at_base && old_tests.passed() && new_tests.failed(),
            "the old tests pass on the new code".to_owned(),
        ),
        (
            Cause::ProductBug,
            cause == Cause::Infrastructure,
            "it fails alike without your change".to_owned(),
        ),
        (
            Cause::TestBug,
            passes_at_base && old_tests.failed() && !new_tests.failed(),
            "it fails without any edit to the tests".to_owned(),
        ),
        (
            Cause::NoBug,
            facts.alone.failed(),
            "it fails alone too".to_owned(),
        ),
        (
            Cause::Mixed,
            facts.is_flaky(),
            "its result varies with nothing changed".to_owned(),
        ),
    ];
    let holding = reasons
        .into_iter()
        .filter(|(other, holds, _)| *holds && *other != cause);
    let mut ruled_out: Vec<_> = holding
        .map(|(cause, _, because)| RuledOut { cause, because })
        .collect();
    ruled_out.dedup_by_key(|ruled_out| ruled_out.cause);
    ruled_out
}

fn layer(row: Row, facts: &Facts) -> Option<Layer> {
    let is_asserted = matches!(facts.error, ErrorKind::Comparison | ErrorKind::Assertion);
    Some(match (row.cause(), &facts.hint) {
        (Cause::Unknown, _) => return None,
        (Cause::ProductBug, _) if facts.only_dependencies_changed => Layer::Dependency,
        (Cause::ProductBug | Cause::Mixed, _) => Layer::ProductCode,
        (Cause::Infrastructure | Cause::Flaky, Hint::Outside(layer, _)) => *layer,
        (Cause::Infrastructure, _) => Layer::Machine,
        (Cause::Flaky, _) if facts.failed_in == FailedIn::Product => Layer::ProductCode,
        (Cause::SpecMismatch, _) => Layer::TestAssertion,
        (Cause::TestBug, _) if is_asserted && facts.is_edited_test => Layer::TestAssertion,
        (Cause::Flaky, _) if is_asserted => Layer::TestAssertion,
        (Cause::TestBug | Cause::Flaky | Cause::NoBug, _) => Layer::TestSetUp,
    })
}

fn owner(cause: Cause) -> &'static str {
    match cause {
        Cause::ProductBug | Cause::Mixed => "the author of the change",
        Cause::TestBug | Cause::Flaky => "the test's maintainer",
        Cause::SpecMismatch => "the specification's owner",
        Cause::Infrastructure => "whoever runs this machine",
        Cause::NoBug => "whoever fixes the first failure",
        Cause::Unknown => "whoever ran the tests",
    }
}
