//! The reasons for a cause, and against the others.

use super::experiment::{
    ALONE, COPY, Company, Experiment, NEW_TESTS_ON_OLD_CODE, OLD_TESTS_ON_NEW_CODE, Version,
};
use super::facts::Facts;
use super::hint::Hint;
use super::recipes::{RECIPES, Recipe};
use super::table::Row;
use crate::model::{Cause, Evidence, Match, RuledOut, Seen, SpecStatus, Strength};

/// What each experiment showed, from the nearest to the tested files to the farthest.
pub fn from_experiments(facts: &Facts) -> Vec<Evidence> {
    let mut recipes: Vec<&Recipe> = RECIPES.iter().collect();
    recipes.sort_by_key(|recipe| &recipe.experiment);
    let mut evidence = Vec::new();
    for recipe in recipes {
        if !(recipe.is_evidence)(facts) {
            continue;
        }
        let series = facts.series(&recipe.experiment);
        let (failed, runs) = (series.failures(), series.runs());
        let how = in_words(&recipe.experiment, facts);
        let detail = match series.first() {
            _ if runs > 1 && failed == 0 => format!("it passed all {runs} runs {how}"),
            _ if runs > 1 => format!("it failed {failed} of {runs} runs {how}"),
            Seen::Passed => format!("it passes {how}"),
            Seen::Failed(Match::Same) => format!("it fails in the same way {how}"),
            Seen::Failed(_) => format!("it fails in another way {how}"),
            Seen::Absent => format!("it does not run {how}"),
            Seen::NotTried | Seen::NoResult(_) => continue,
        };
        evidence.push(Evidence {
            strength: Strength::Experiment,
            source: recipe.name(failed > 0 && runs > 1).to_owned(),
            detail,
        });
    }
    evidence
}

/// What follows "it passes" or "it fails", such as "at main with every target".
fn in_words(experiment: &Experiment, facts: &Facts) -> String {
    let change = &facts.change;
    let base = &change.base_name;
    let mut phrases: Vec<String> = Vec::new();
    match experiment.version {
        Version::Tested | Version::BothMarked => {}
        Version::Copy => phrases.push("in a copy of the working tree".into()),
        Version::Base => phrases.push(format!("at {base}")),
        Version::CleanBase => phrases.push(format!("at {base} without the ignored files")),
        Version::OldTestsOnNewCode if change.tests_changed => {
            phrases.push("with the old tests on the new code".into());
        }
        Version::OldTestsOnNewCode => phrases.push("with only the product changed".into()),
        Version::NewTestsOnOldCode if change.product_changed => {
            phrases.push("with the new tests on the old code".into());
        }
        Version::NewTestsOnOldCode => phrases.push("with only the tests changed".into()),
    }
    match experiment.company {
        Company::Suite | Company::FewerAndFewer => {}
        Company::AllTargets => phrases.push("with every target".into()),
        Company::Nobody => phrases.push("alone".into()),
        Company::Interferers => phrases.push(format!("with only {}", list(&facts.interferers))),
    }
    phrases.extend(experiment.conditions.phrases());
    if phrases.is_empty() {
        return "under identical conditions".to_owned();
    }
    phrases.join(" ")
}

/// Up to three names, or two and how many more there are.
pub fn list(names: &[String]) -> String {
    match names {
        [] => "another test".to_owned(),
        [first, second, _, _, ..] => format!("{first}, {second} and {} more", names.len() - 2),
        _ => names.join(", "),
    }
}

/// What the row rests on besides experiments.
pub fn from_reading(row: Row, facts: &Facts) -> Vec<Evidence> {
    let mut evidence = Vec::new();
    let mut add = |source: &str, detail: &str| {
        evidence.push(Evidence {
            strength: Strength::Output,
            source: source.to_owned(),
            detail: detail.to_owned(),
        });
    };
    if facts.is_new() {
        add("change", "the test, or the assertion that failed, is new");
    }
    match (row, &facts.hint) {
        (Row::Flaky, _) => add("again", "it passed with nothing changed"),
        (Row::Cascade, _) => add(
            "error",
            "its error is a poisoned lock, and its suite has an earlier panic",
        ),
        (Row::ClauseChanged, _) => {
            let id = facts.change.changed_clause.as_deref().unwrap_or_default();
            let base = &facts.change.base_name;
            add(
                "specification",
                &format!("{id} is worded differently at {base}"),
            );
            add("change", "the test itself is unchanged");
        }
        (Row::NewCheckPanicsInProduct, _) => add("error", "the panic is in product code"),
        (Row::NewCheckFailsInSetUp, Hint::SetUp(detail))
        | (Row::Outside, Hint::Outside(_, detail)) => add("error", detail),
        _ => {}
    }
    for link in &facts.spec {
        let problem = match link.status {
            SpecStatus::Missing => "no clause has",
            SpecStatus::DefinedTwice => "several clauses have",
            SpecStatus::Found | SpecStatus::Unchecked => continue,
        };
        add("specification", &format!("{problem} the id {}", link.id));
    }
    let may_be_the_machine = matches!(
        row,
        Row::Outside | Row::Undecided | Row::NewCheckFails | Row::NewCheckFailsInSetUp
    );
    if may_be_the_machine {
        for finding in &facts.lacking {
            add("probe", finding);
        }
    }
    if row == Row::Undecided {
        for reason in &facts.change.not_isolated {
            add("copy", reason);
        }
    }
    evidence
}

/// The causes other than `cause` that it cannot be, each with the first reason that holds.
pub fn ruled_out(cause: Cause, facts: &Facts) -> Vec<RuledOut> {
    let mut ruled_out: Vec<RuledOut> = Vec::new();
    let mut rule_out = |other: Cause, because: &str| {
        if other != cause && ruled_out.iter().all(|known| known.cause != other) {
            ruled_out.push(RuledOut {
                cause: other,
                because: because.to_owned(),
            });
        }
    };
    let old_tests = facts.series(&OLD_TESTS_ON_NEW_CODE);
    let new_tests = facts.series(&NEW_TESTS_ON_OLD_CODE);
    let passes_at_base = facts.passes_at_base();

    if facts.is_steady() && facts.failures() > 0 && facts.series(&COPY).passes() == 0 {
        rule_out(Cause::Flaky, "it failed on every rerun");
    }
    if passes_at_base {
        let because = format!("it passes at {} on this machine", facts.change.base_name);
        rule_out(Cause::Infrastructure, &because);
    }
    if facts.passes_in(&ALONE) {
        rule_out(Cause::Infrastructure, "it passes alone on this machine");
    }
    let is_product_cleared =
        passes_at_base && facts.passes_in(&OLD_TESTS_ON_NEW_CODE) && new_tests.always_fails();
    if is_product_cleared && !facts.may_be_ahead_of_its_code() {
        rule_out(Cause::ProductBug, "the old tests pass on the new code");
    }
    if cause == Cause::Infrastructure {
        rule_out(
            Cause::ProductBug,
            "it fails in the same way without your change",
        );
    }
    if passes_at_base && old_tests.always_fails() && new_tests.failures() == 0 {
        rule_out(Cause::TestBug, "it fails without any edit to the tests");
    }
    if facts.series(&ALONE).always_fails() {
        rule_out(Cause::NoBug, "it fails alone too");
    }
    if facts.is_flaky() {
        rule_out(Cause::Mixed, "its result varies with nothing changed");
    }
    ruled_out
}
