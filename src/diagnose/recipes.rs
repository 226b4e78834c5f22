//! Every experiment that a diagnosis may make: when it is wanted, and how often it is repeated.
//!
//! A new experiment is one more entry of [`RECIPES`]. The plan, the lab and the evidence follow. To
//! decide a cause, it also needs a row of the table.
//!
//! `again` reruns the suite where it failed. If a test has written to a file that git does not
//! ignore, reruns move to a copy. `copy` runs the working tree as it was before the run. If the
//! test does not fail at the same place there, results from copies are not used. `flaky-source`
//! also runs the tests beside a flaky one. An experiment counts only if it shows the test's own
//! result.

use std::sync::LazyLock;

use super::effort::{
    Effort, RUNS_AT_A_RED_BASE, RUNS_FOR_A_FLAKE, RUNS_OF_A_SUSPECT, RUNS_TO_EXCUSE,
};
use super::experiment::*;
use super::facts::{Facts, Guilty};
use super::hint::Hint;
use super::precedent::{fails_alike_at_base, is_flaky_at_base};
use super::series::Series;
use super::table::{self, Row};
use crate::model::{Ending, HALVES, Match, Seen};

pub struct Recipe {
    pub experiment: Experiment,
    /// Its name in reports.
    pub id: &'static str,
    /// The name of its repeats, if they have another.
    pub id_of_repeats: Option<&'static str>,
    /// Whether it could change the answer.
    pub is_wanted: fn(Effort, &Facts) -> bool,
    /// Whether it goes before every experiment that is not urgent.
    pub is_urgent: fn(&Facts) -> bool,
    /// How many results it needs, given those that it has.
    pub runs: fn(Effort, &Facts, &Series) -> u32,
    /// Whether its results would tell the reader something.
    pub is_evidence: fn(&Facts) -> bool,
}

/// Cheapest first.
pub static RECIPES: LazyLock<Vec<Recipe>> = LazyLock::new(|| {
    vec![
        Recipe {
            is_wanted: |_, facts| facts.ending != Ending::BuildError && !facts.tree_has_changed,
            is_urgent: |_| true,
            // The run that is being explained is its first result.
            runs: |effort, facts, _| reruns(effort, facts) + 1,
            is_evidence: |facts| facts.series(&AGAIN).runs() > 1,
            ..Recipe::new(AGAIN, "again")
        },
        Recipe {
            is_wanted: |effort, facts| {
                needs_the_base(effort, facts) || facts.tree_has_changed && !facts.is_flaky()
            },
            // Once the tested files have been written to, the reruns are made in the copy.
            is_urgent: |facts| facts.tree_has_changed,
            runs: runs_of_the_copy,
            is_evidence: |facts| {
                facts.series(&COPY).runs() > 1 || !facts.series(&BASE).always_passes()
            },
            ..Recipe::new(COPY, "copy")
        },
        Recipe {
            id_of_repeats: Some("base-again"),
            is_wanted: |effort, facts| {
                // A test that the base is seen to lack is tried on the old code instead.
                let may_be_there = effort.may_allow || !facts.change.is_new_test;
                facts.is_flaky()
                    || needs_the_base(effort, facts) && facts.copy_is_faithful() && may_be_there
            },
            runs: runs_of_the_base,
            ..Recipe::new(BASE, "base")
        },
        Recipe {
            is_wanted: |_, facts| is_open(facts) && facts.passes_at_base() && halves_matter(facts),
            is_evidence: |facts| facts.change.product_changed,
            ..Recipe::new(OLD_TESTS_ON_NEW_CODE, HALVES[0])
        },
        Recipe {
            is_wanted: |_, facts| {
                let is_a_new_test = facts.copy_is_faithful() && facts.is_new();
                is_open(facts) && (facts.passes_at_base() || is_a_new_test) && halves_matter(facts)
            },
            is_evidence: |facts| facts.change.tests_changed,
            ..Recipe::new(NEW_TESTS_ON_OLD_CODE, HALVES[1])
        },
        Recipe {
            is_wanted: |_, facts| is_open(facts) && alone_matters(facts),
            // If a test that met a poisoned lock passes alone, no copy has to be built for it.
            is_urgent: |facts| facts.hint == Hint::Poisoned,
            ..Recipe::new(ALONE, "alone")
        },
        Recipe {
            is_wanted: |_, facts| match table::row(facts) {
                Row::Cascade => facts.first_failures.len() > 1,
                _ => facts.passes_in(&ALONE),
            },
            runs: once,
            is_evidence: |_| false,
            ..Recipe::new(INTERFERENCE, "interference")
        },
        Recipe {
            is_wanted: |_, facts| facts.is_steady() && !facts.interferers.is_empty(),
            runs: |_, facts, series| {
                if series.is_mixed() {
                    return 0;
                }
                facts.series(&ALONE).runs()
            },
            ..Recipe::new(INTERFERERS, "interference")
        },
        Recipe {
            is_wanted: rests_on_a_red_base,
            runs: once,
            is_evidence: |facts| facts.series(&WHOLE_BASE).alike() == 0,
            ..Recipe::new(WHOLE_BASE, "base-with-all-targets")
        },
        Recipe {
            is_wanted: |effort, facts| {
                facts.change.has_ignored_files && rests_on_a_red_base(effort, facts)
            },
            runs: once,
            is_evidence: |facts| facts.series(&CLEAN_BASE).runs() > 0,
            ..Recipe::new(CLEAN_BASE, "base-without-ignored-files")
        },
        Recipe {
            is_wanted: |effort, facts| {
                facts.change.is_ambiguous
                    && effort.may_allow
                    && (fails_alike_at_base(facts, RUNS_TO_EXCUSE) || is_flaky_at_base(facts))
            },
            runs: once,
            is_evidence: |_| false,
            ..Recipe::new(STATEMENT, "statement")
        },
        Recipe {
            is_wanted: |_, facts| needs_a_last_failure(facts) && !facts.tree_has_changed,
            runs: one_more,
            is_evidence: |_| false,
            ..Recipe::new(AGAIN, "again")
        },
        Recipe {
            is_wanted: |_, facts| needs_a_last_failure(facts) && facts.tree_has_changed,
            runs: one_more,
            is_evidence: |_| false,
            ..Recipe::new(COPY, "copy")
        },
    ]
});

impl Recipe {
    fn new(experiment: Experiment, id: &'static str) -> Self {
        Self {
            experiment,
            id,
            id_of_repeats: None,
            is_wanted: |_, facts| is_open(facts),
            is_urgent: |_| false,
            runs: until_a_pass_is_proof,
            is_evidence: |_| true,
        }
    }

    pub fn name(&self, is_a_repeat: bool) -> &'static str {
        match self.id_of_repeats {
            Some(id) if is_a_repeat => id,
            _ => self.id,
        }
    }
}

/// Whether it fails steadily, and the rows that need no copy have not explained it.
fn is_open(facts: &Facts) -> bool {
    facts.is_steady() && table::before_any_build(facts).is_none()
}

fn needs_the_base(effort: Effort, facts: &Facts) -> bool {
    is_open(facts) || effort.may_allow && facts.is_steady()
}

/// Whether its failure at the base is about to excuse it, or to blame the machine.
fn rests_on_a_red_base(effort: Effort, facts: &Facts) -> bool {
    effort.may_allow && fails_alike_at_base(facts, RUNS_TO_EXCUSE) || table::is_outside(facts)
}

/// Whether the change's halves could tell more than the culprit. If the tests' half is beside the test,
/// they wait for the search, and a culprit in the product spares their builds.
fn halves_matter(facts: &Facts) -> bool {
    let change = &facts.change;
    if !(change.test_edits_are_beside_it && facts.passes_at_base() && facts.fails_narrowly()) {
        return true;
    }
    facts.is_searched
        && !matches!(
            change.guilty,
            Some(Guilty::Product | Guilty::Dependencies(_))
        )
}

/// A diagnosis ends on the failing side. A hang does so only once, after its search.
fn needs_a_last_failure(facts: &Facts) -> bool {
    facts.awaits_a_failure
        && facts.is_steady()
        && (is_quick(facts) || facts.is_searched && facts.ending == Ending::TimedOut)
}

/// Running alone costs a process for each test, so it waits for the experiments that share one.
fn alone_matters(facts: &Facts) -> bool {
    let awaits_the_base = facts.tree_has_changed && !facts.series(&BASE).was_tried();
    if !facts.series(&COPY).was_tried() || awaits_the_base {
        return facts.hint == Hint::Poisoned;
    }
    if !halves_matter(facts) {
        return false;
    }
    match table::by_the_change(facts) {
        // Perhaps it was not this test that was edited, but one that interferes with it.
        Some(Row::NewTestsFailOnOldCode) => !facts.change.is_edited_test,
        Some(_) => false,
        None => true,
    }
}

/// Whether a repeat costs neither a build nor a time-out.
fn is_quick(facts: &Facts) -> bool {
    !matches!(facts.ending, Ending::BuildError | Ending::TimedOut)
}

/// How often it is run again on the tested files.
fn reruns(effort: Effort, facts: &Facts) -> u32 {
    if facts.is_flaky() {
        return effort.reruns;
    }
    let others = [
        BASE,
        OLD_TESTS_ON_NEW_CODE,
        NEW_TESTS_ON_OLD_CODE,
        INTERFERERS,
    ];
    let varies_elsewhere = others.iter().any(|other| facts.series(other).is_mixed());
    if varies_elsewhere && is_quick(facts) {
        effort.reruns.max(RUNS_OF_A_SUSPECT)
    } else {
        effort.reruns.max(facts.failures_needed())
    }
}

fn once(_: Effort, _: &Facts, _: &Series) -> u32 {
    1
}

fn one_more(_: Effort, _: &Facts, series: &Series) -> u32 {
    series.runs() + 1
}

/// A failure needs no repeat, and a pass needs enough of them to rule out chance.
fn until_a_pass_is_proof(_: Effort, facts: &Facts, series: &Series) -> u32 {
    if series.always_passes() {
        facts.passes_needed(series)
    } else {
        1
    }
}

fn runs_of_the_copy(effort: Effort, facts: &Facts, series: &Series) -> u32 {
    if !facts.tree_has_changed || series.is_mixed() {
        until_a_pass_is_proof(effort, facts, series)
    } else if series.always_passes() {
        RUNS_FOR_A_FLAKE
    } else {
        reruns(effort, facts)
    }
}

fn runs_of_the_base(effort: Effort, facts: &Facts, series: &Series) -> u32 {
    let could_excuse = effort.may_allow && *series.first() == Seen::Failed(Match::Same);
    if is_flaky_at_base(facts) {
        0
    } else if facts.is_flaky() && is_quick(facts) {
        RUNS_FOR_A_FLAKE.max(effort.reruns + 1)
    } else if facts.is_flaky() {
        RUNS_AT_A_RED_BASE
    } else if series.passes() > 0 || !is_quick(facts) {
        until_a_pass_is_proof(effort, facts, series)
    } else if could_excuse {
        RUNS_TO_EXCUSE
    } else {
        RUNS_AT_A_RED_BASE
    }
}
