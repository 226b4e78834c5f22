//! Puts a row of the table, and the facts behind it, into words.

use super::evidence::{from_experiments, from_reading, list, ruled_out};
use super::experiment::{AGAIN, BASE, COPY, STATEMENT};
use super::facts::{Facts, FailedIn, Guilty};
use super::hint::Hint;
use super::precedent::{doubt, precedent, precedent_of_its_error};
use super::printed::{Comparison, Gap};
use super::table::{self, Row};
use crate::model::{Cause, Diagnosis, Evidence, Flakiness, Layer, Match, Seen, Strength, Tally};
use crate::text::count;

const FIND_WHAT_VARIES: &str =
    "Find what varies between runs, with `cargo failure-classify why-flaky TEST`.";
const MAY_BE_NEW: &str =
    "It may be new with your change, or rare at the base; --reruns 50 tells more.";
const TRY_AGAIN: &str = "Clear what kept the experiments from running, and diagnose again.";

pub fn diagnose(facts: &Facts) -> Diagnosis {
    let row = table::row(facts);
    let caused_by = match row {
        _ if facts.is_upset() => facts.interferers.clone(),
        Row::Cascade => facts.first_failures.clone(),
        _ => Vec::new(),
    };
    let (finding, next_action) = conclusion(row, facts, &list(&caused_by));
    let mut diagnosis = Diagnosis {
        cause: row.cause(),
        finding,
        evidence: [from_experiments(facts), from_reading(row, facts)].concat(),
        ruled_out: ruled_out(row.cause(), facts),
        layer: layer(row, facts),
        owner: owner(row.cause(), facts),
        next_action,
        caused_by,
        flakiness: flakiness(facts),
        stuck: Vec::new(),
        culprit: None,
        changed_lines: Vec::new(),
        reruns: Tally {
            passed: facts.series(&AGAIN).passes(),
            failed: facts.series(&AGAIN).failures().saturating_sub(1),
        },
        precedent: precedent(facts),
        new_line: None,
    };
    if precedent_of_its_error(facts).is_some() {
        object_to_output(facts, &mut diagnosis);
    }
    diagnosis
}

fn flakiness(facts: &Facts) -> Option<Flakiness> {
    if !facts.is_flaky() {
        return None;
    }
    let base = facts.series(&BASE);
    let mut flakiness = Flakiness::default();
    for series in facts.varying() {
        flakiness.failed += series.failures();
        flakiness.runs += series.runs();
    }
    if base.runs() > 1 {
        flakiness.at_base = Some(base.is_mixed());
    }
    Some(flakiness)
}

/// Adds what a search for the source of a flaky test has found. The rate stays that of the diagnosis.
pub fn add_source(diagnosis: &mut Diagnosis, found: Flakiness) {
    let Some(flakiness) = &mut diagnosis.flakiness else {
        return;
    };
    if let Some(source) = found.source {
        diagnosis.finding = format!("depends on {}; {}", source.in_words(), diagnosis.finding);
        // Any other is about what keeps --allow from excusing it.
        if [FIND_WHAT_VARIES, MAY_BE_NEW].contains(&diagnosis.next_action.as_str()) {
            diagnosis.next_action = source.advice().to_owned();
        }
    }
    *flakiness = Flakiness {
        failed: flakiness.failed,
        runs: flakiness.runs,
        at_base: flakiness.at_base,
        ..found
    };
}

/// If what the test printed keeps the base from excusing it, adds that to the diagnosis.
fn object_to_output(facts: &Facts, diagnosis: &mut Diagnosis) {
    let Some(printed) = &facts.printed else {
        return;
    };
    let (objection, action) = match printed.comparison() {
        Comparison::NothingNew => return,
        Comparison::New {
            runs_now,
            runs_at_base,
        } => {
            let (runs, base) = (count(runs_now, "failing run"), &facts.change.base_name);
            diagnosis.evidence.push(Evidence {
                strength: Strength::Experiment,
                source: "output".to_owned(),
                detail: format!(
                    "it printed something more often in each of {runs} than in any of \
                     {runs_at_base} at {base}"
                ),
            });
            diagnosis.new_line = printed.new_line();
            (
                "prints something new",
                "Read its output: your change may have broken another of its cases.",
            )
        }
        Comparison::Incomplete(Gap::Uncaptured) => (
            "its output is not captured, and cannot be compared",
            "For --allow, leave out --nocapture and RUST_TEST_NOCAPTURE. A custom harness needs --runner nextest.",
        ),
        Comparison::Incomplete(Gap::Cut) => (
            "its output is too long to compare",
            "For --allow, have the test print less.",
        ),
        Comparison::NotMade => (
            "did not fail often enough for its output to be compared",
            "Diagnose again, with --reruns 50.",
        ),
    };
    diagnosis.finding = format!("{}, but {objection}", diagnosis.finding);
    diagnosis.next_action = action.to_owned();
}

/// The finding, and the next action.
fn conclusion(row: Row, facts: &Facts, others: &str) -> (String, String) {
    let (base, at_base) = (&facts.change.base_name, facts.series(&BASE));
    let (finding, action) = match row {
        Row::Flaky if at_base.is_mixed() => (format!("flaky at {base} too"), FIND_WHAT_VARIES),
        Row::Flaky if is_a_new_flake(facts) => (format!("not seen to fail at {base}"), MAY_BE_NEW),
        Row::Flaky => ("passes on some runs".to_owned(), FIND_WHAT_VARIES),
        Row::TooFewReruns if facts.series(&COPY).passes() > 0 => copy_differs(),
        Row::TooFewReruns => (
            "not rerun often enough to rule out chance".to_owned(),
            TRY_AGAIN,
        ),
        Row::Cascade => (
            format!("failed on a lock poisoned by {others}"),
            "Fix that failure; this one will follow.",
        ),
        Row::ClauseChanged => {
            let id = facts.change.changed_clause.as_deref().unwrap_or_default();
            (
                format!("{id} changed since {base}, and the test did not"),
                "Bring the test and the code into line with the new clause.",
            )
        }
        Row::EachHalfBreaksIt => (
            format!("passes at {base}; the code's changes and the tests' each break it"),
            "Decide which behaviour is right, then fix both the code and the test.",
        ),
        Row::BothHalvesBreakIt => (
            format!("passes at {base}; only the code's changes and the tests' together break it"),
            "Check that the edited test and the edited code mean the same.",
        ),
        Row::OldTestsFailOnNewCode => (
            format!("passes at {base}"),
            "Fix the changed code. If the new behaviour is meant, change the test and say why.",
        ),
        Row::CulpritInProduct if facts.passes_at_base() => (
            format!("passes at {base}"),
            "Fix the changed code. If the new behaviour is meant, change the test and say why.",
        ),
        Row::CulpritInProduct => (
            "a change to the code broke it".to_owned(),
            "Fix the changed code. If the new behaviour is meant, change the test and say why.",
        ),
        Row::CulpritInTests if facts.may_be_ahead_of_its_code() => (
            "an edit to its expectation broke it".to_owned(),
            "Either the test or the unfinished code may be wrong: correct the expectation, or finish the code.",
        ),
        Row::CulpritInTests => (
            "an edit to the tests broke it".to_owned(),
            "Fix the edited test, helper or fixture.",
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
        Row::NewTestsFailOnOldCode if facts.may_be_ahead_of_its_code() => (
            format!("passes at {base}; the edited expectation fails on the old code too"),
            "Either the test or the unfinished code may be wrong: correct the expectation, or finish the code.",
        ),
        Row::NewTestsFailOnOldCode if !facts.is_upset() => (
            format!("passes at {base}; the edited tests fail on the old code too"),
            "Fix the edited test, helper or fixture.",
        ),
        Row::NewTestsFailOnOldCode | Row::Interference => (
            format!("passes alone, and fails with {others}"),
            "Stop the tests from sharing state. The state may be in the code under test.",
        ),
        Row::Outside => (
            format!("fails in the same way at {base}"),
            "Fix the machine or the service; your change did not cause this.",
        ),
        Row::BrokenLink => (
            "its link to the specification is broken".to_owned(),
            "Link the test to exactly one clause, then check it against that clause.",
        ),
        Row::Undecided => undecided(facts),
    };
    let finding = match &facts.change.cases {
        Some([new, stale]) => format!(
            "for {}: {finding}; {} failed at {base} already",
            list(new),
            list(stale)
        ),
        None => finding,
    };
    match &facts.change.guilty {
        Some(Guilty::Dependencies(packages)) if !packages.is_empty() => (
            format!("broken by {}", list(packages)),
            "Adapt the code to the new version, or go back with `cargo update --precise`."
                .to_owned(),
        ),
        _ => (finding, action.to_owned()),
    }
}

fn undecided(facts: &Facts) -> (String, &'static str) {
    let (base, statement) = (&facts.change.base_name, facts.series(&STATEMENT));
    let altered = "Your change altered this failure. Try an older --base.";
    match (
        facts.series(&COPY).first(),
        facts.series(&BASE).first(),
        doubt(facts),
    ) {
        (Seen::Passed | Seen::Absent | Seen::Failed(Match::Different), ..) => copy_differs(),
        _ if facts.series(&BASE).is_mixed() => (
            format!("flaky at {base}, and now fails every time"),
            "Your change may have made it worse. Fix the flaky test first.",
        ),
        (_, Seen::Failed(Match::Same), _) if statement.alike() < statement.runs() => {
            (format!("fails at {base} too, but at another step"), altered)
        }
        (_, Seen::Failed(Match::Same), Some(doubt)) => (
            format!("fails in a copy of {base} too, which proves nothing: {doubt}"),
            "Remove that doubt and diagnose again, or check out the base and run the test there.",
        ),
        (_, Seen::Failed(Match::Same), None) if facts.may_look_back => (
            format!("fails at {base} too"),
            "Decide whether the code, the test or the machine is wrong.",
        ),
        (_, Seen::Failed(Match::Same), None) => (
            format!("fails at {base} too"),
            "To find where it began, give an older --base, or run --diagnose alone.",
        ),
        (_, Seen::Failed(_), _) => (format!("fails at {base} too, but in another way"), altered),
        _ if facts.passes_at_base() => (
            format!("passes at {base}, but the change's halves could not be tried apart"),
            "Your change did it. Read its code and its tests together.",
        ),
        (_, Seen::Passed, _) => (
            format!("passes at {base}, but in too few runs to rule out chance"),
            TRY_AGAIN,
        ),
        _ => ("not compared with a base".to_owned(), TRY_AGAIN),
    }
}

fn copy_differs() -> (String, &'static str) {
    (
        "a copy of the working tree does not fail as it does".to_owned(),
        "Look for what the test finds only here, such as a file in the temporary folder, or try --reruns 50.",
    )
}

/// A flake that the base never shows is the change's.
fn is_a_new_flake(facts: &Facts) -> bool {
    let base = facts.series(&BASE);
    base.always_passes() && base.runs() > 1 || *base.first() == Seen::Absent
}

fn layer(row: Row, facts: &Facts) -> Option<Layer> {
    let is_asserted = facts.is_asserted();
    let is_a_dependency = facts.change.only_dependencies_changed
        || matches!(facts.change.guilty, Some(Guilty::Dependencies(_)));
    Some(match (row.cause(), &facts.hint) {
        (Cause::Unknown, _) => return None,
        (Cause::ProductBug, _) if is_a_dependency => Layer::Dependency,
        (Cause::ProductBug | Cause::Mixed, _) => Layer::ProductCode,
        (Cause::Infrastructure | Cause::Flaky, Hint::Outside(layer, _)) => *layer,
        (Cause::Infrastructure, _) => Layer::Machine,
        (Cause::Flaky, _) if facts.failed_in == FailedIn::Product => Layer::ProductCode,
        (Cause::SpecMismatch, _) => Layer::TestAssertion,
        (Cause::TestBug, _) if is_asserted && facts.change.is_edited_test => Layer::TestAssertion,
        (Cause::Flaky, _) if is_asserted => Layer::TestAssertion,
        (Cause::TestBug | Cause::Flaky | Cause::NoBug, _) => Layer::TestSetUp,
    })
}

fn owner(cause: Cause, facts: &Facts) -> &'static str {
    match cause {
        Cause::ProductBug | Cause::Mixed => "the author of the change",
        Cause::Flaky if is_a_new_flake(facts) => "the author of the change",
        Cause::TestBug | Cause::Flaky => "the test's maintainer",
        Cause::SpecMismatch => "the specification's owner",
        Cause::Infrastructure => "whoever runs this machine",
        Cause::NoBug => "whoever fixes the first failure",
        Cause::Unknown => "whoever ran the tests",
    }
}
