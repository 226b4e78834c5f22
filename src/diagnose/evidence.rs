//! The reasons for a cause, and against the others.

use super::table::Row;
use super::wording::list;
use super::{Experiment, Facts, Hint, Match, Seen};
use crate::model::{Cause, Evidence, RuledOut, SpecStatus, Strength};

pub fn from_experiments(facts: &Facts) -> Vec<Evidence> {
    use Experiment::*;
    let change = &facts.change;
    let base = &change.base_name;
    // Where one half of the change is empty, a graft is a tree that was tried already.
    let old_tests = match change.tests_changed {
        true => "with the old tests on the new code",
        false => "with only the product changed",
    };
    let new_tests = match change.product_changed {
        true => "with the new tests on the old code",
        false => "with only the tests changed",
    };
    let copy_matters = facts.copy.runs() > 1 || !change.base.always_passes();
    let experiments = [
        (
            Again,
            "under identical conditions".to_owned(),
            facts.again.runs() > 1,
        ),
        (Alone, "alone".to_owned(), true),
        (
            Copy,
            "in a copy of the working tree".to_owned(),
            copy_matters,
        ),
        (Base, format!("at {base}"), true),
        (
            WholeBase,
            format!("at {base} with every target"),
            change.whole_base.alike() == 0,
        ),
        (
            CleanBase,
            format!("at {base} without the ignored files"),
            change.clean_base.runs() > 0,
        ),
        (
            OldTestsOnNewCode,
            old_tests.to_owned(),
            change.product_changed,
        ),
        (
            NewTestsOnOldCode,
            new_tests.to_owned(),
            change.tests_changed,
        ),
        (
            Interferers,
            format!("with only {}", list(&facts.interferers)),
            true,
        ),
    ];
    let evidence = |(experiment, how, adds_something): (Experiment, String, bool)| {
        let series = Some(facts.series(experiment)).filter(|_| adds_something)?;
        let (failed, runs) = (series.failures(), series.runs());
        let detail = match series.first() {
            _ if runs > 1 && failed == 0 => format!("it passed all {runs} runs {how}"),
            _ if runs > 1 => format!("it failed {failed} of {runs} runs {how}"),
            Seen::Passed => format!("it passes {how}"),
            Seen::Failed(Match::Same) => format!("it fails in the same way {how}"),
            Seen::Failed(_) => format!("it fails in another way {how}"),
            Seen::Absent => format!("it does not run {how}"),
            Seen::NotTried | Seen::NoResult(_) => return None,
        };
        Some(Evidence {
            strength: Strength::Experiment,
            source: experiment.id(failed > 0 && runs > 1).to_owned(),
            detail,
        })
    };
    experiments.into_iter().filter_map(evidence).collect()
}

/// What the row rests on besides experiments.
pub fn from_reading(row: Row, facts: &Facts) -> Vec<Evidence> {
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
            let id = facts.change.changed_clause.as_deref().unwrap_or_default();
            found.push((
                "specification",
                format!("{id} is worded differently at {}", facts.change.base_name),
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
    if row == Row::Undecided {
        let reasons = facts.change.not_isolated.iter();
        found.extend(reasons.map(|reason| ("copy", reason.clone())));
    }
    let evidence = |(source, detail): (&str, _)| Evidence {
        strength: Strength::Output,
        source: source.to_owned(),
        detail,
    };
    found.into_iter().map(evidence).collect()
}

pub fn ruled_out(cause: Cause, facts: &Facts) -> Vec<RuledOut> {
    let change = &facts.change;
    let (old_tests, new_tests) = (&change.old_tests_on_new_code, &change.new_tests_on_old_code);
    let (passes_at_base, base) = (facts.passes_at_base(), &change.base_name);
    let reasons = [
        (
            Cause::Flaky,
            facts.is_steady() && facts.failures() > 0 && facts.copy.passes() == 0,
            "it failed on every rerun".to_owned(),
        ),
        (
            Cause::Infrastructure,
            passes_at_base,
            format!("it passes at {base} on this machine"),
        ),
        (
            Cause::Infrastructure,
            facts.passes_in(&facts.alone),
            "it passes alone on this machine".to_owned(),
        ),
        (
            Cause::ProductBug,
            passes_at_base
                && facts.passes_in(old_tests)
                && new_tests.always_fails()
                && !facts.may_be_ahead_of_its_code(),
            "the old tests pass on the new code".to_owned(),
        ),
        (
            Cause::ProductBug,
            cause == Cause::Infrastructure,
            "it fails in the same way without your change".to_owned(),
        ),
        (
            Cause::TestBug,
            passes_at_base && old_tests.always_fails() && new_tests.failures() == 0,
            "it fails without any edit to the tests".to_owned(),
        ),
        (
            Cause::NoBug,
            facts.alone.always_fails(),
            "it fails alone too".to_owned(),
        ),
        (
            Cause::Mixed,
            facts.is_flaky(),
            "its result varies with nothing changed".to_owned(),
        ),
    ];
    let holding = (reasons.into_iter()).filter(|(other, holds, _)| *holds && *other != cause);
    let mut ruled_out =
        Vec::from_iter(holding.map(|(cause, _, because)| RuledOut { cause, because }));
    ruled_out.dedup_by_key(|ruled_out| ruled_out.cause);
    ruled_out
}
