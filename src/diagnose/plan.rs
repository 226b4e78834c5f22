//! Which experiment to make next, and how often.

use super::precedent::{
    RUNS_TO_EXCUSE, fails_alike_at_base, is_flaky_at_base, precedent_of_its_error,
};
use super::table::{self, Row};
use super::{Experiment, Facts, Hint, Match, Scope, Seen, Series};
use crate::model::Ending;

/// Of a base that fails, to see whether it does so every time.
pub const RUNS_AT_A_RED_BASE: u32 = 5;
/// Of the base of a flaky test, and of a copy that stands in for reruns and passes.
const RUNS_FOR_A_FLAKE: u32 = 10;
/// Of a test that has always failed here, and is seen to vary elsewhere.
const RUNS_OF_A_SUSPECT: u32 = 30;

/// Whether a failure is ready for an experiment.
type IsDue = fn(&Facts) -> bool;

/// Cheapest first. A test that met a poisoned lock is run alone early, which may spare a build.
const ORDER: [(Experiment, IsDue); 13] = [
    (Experiment::Again, |_| true),
    (Experiment::Copy, |facts| facts.tree_has_changed),
    (Experiment::Alone, |facts| facts.hint == Hint::Poisoned),
    (Experiment::Copy, |_| true),
    (Experiment::Base, |_| true),
    (Experiment::OldTestsOnNewCode, |_| true),
    (Experiment::NewTestsOnOldCode, |_| true),
    (Experiment::Alone, |_| true),
    (Experiment::Interference, |_| true),
    (Experiment::Interferers, |_| true),
    (Experiment::WholeBase, |_| true),
    (Experiment::CleanBase, |_| true),
    (Experiment::Statement, |_| true),
];

#[derive(Clone, Copy)]
pub struct Plan {
    /// How many of the reruns are of whole suites.
    pub reruns: u32,
    /// Whether what happens at the base could excuse a failure, and must be known for certain.
    pub may_allow: bool,
}

/// One run of one experiment, for all the failures that need it now.
pub struct Step {
    pub experiment: Experiment,
    pub scope: Scope,
    is_due: IsDue,
    plan: Plan,
}

impl Step {
    pub fn includes(&self, facts: &Facts) -> bool {
        (self.is_due)(facts) && self.plan.scope(self.experiment, facts) == Some(self.scope)
    }
}

impl Plan {
    /// `None` when there is no more to learn.
    pub fn next<'a>(self, all: impl Iterator<Item = &'a Facts> + Clone) -> Option<Step> {
        let mut steps = ORDER.into_iter().flat_map(|(experiment, is_due)| {
            [Scope::Suite, Scope::Narrow].map(|scope| Step {
                experiment,
                scope,
                is_due,
                plan: self,
            })
        });
        steps.find(|step| all.clone().any(|facts| step.includes(facts)))
    }

    /// Of the experiment's next run, if it needs one.
    pub(super) fn scope(self, experiment: Experiment, facts: &Facts) -> Option<Scope> {
        use Experiment::*;
        let series = facts.series(experiment);
        if self.to_compare_output(facts) == Some(experiment) {
            return Some(Scope::Suite);
        }
        let is_wanted = self.wants(experiment, facts);
        let wanted = is_wanted.then(|| self.runs(experiment, series, facts))?;
        let whole = match experiment {
            Alone | Interferers => u32::MAX,
            _ if facts.is_flaky() || !facts.has_a_name => u32::MAX,
            Again => self.reruns + 1,
            Copy if facts.tree_has_changed && series.always_fails() => self.reruns,
            // A narrow run that passes means something only if one fails on the tested files.
            _ if facts.fails_narrowly() => 1,
            _ => u32::MAX,
        };
        series.next(wanted, whole)
    }

    /// The experiment to repeat, where only what the test printed stands in the way of an excuse,
    /// and that may yet turn out to be noise.
    fn to_compare_output(self, facts: &Facts) -> Option<Experiment> {
        let printed = facts.printed.as_ref()?;
        let can_repeat = |experiment| {
            let most = self.reruns.saturating_add(RUNS_OF_A_SUSPECT);
            facts.series(experiment).next(most, u32::MAX).is_some()
        };
        let now = if facts.tree_has_changed {
            Experiment::Copy
        } else {
            Experiment::Again
        };
        let experiment = if printed.needs_a_run_at_base() && can_repeat(Experiment::Base) {
            Experiment::Base
        } else if printed.needs_a_run_now() && can_repeat(now) {
            now
        } else {
            return None;
        };
        precedent_of_its_error(facts)?;
        Some(experiment)
    }

    /// Whether the experiment could change the answer.
    fn wants(self, experiment: Experiment, facts: &Facts) -> bool {
        let change = &facts.change;
        let is_open = facts.is_steady() && table::before_any_build(facts).is_none();
        let needs_base = is_open || self.may_allow && facts.is_steady();
        let is_rerun = !facts.is_flaky() && facts.tree_has_changed;
        let could_be_excused = self.may_allow && fails_alike_at_base(facts, RUNS_TO_EXCUSE);
        match experiment {
            Experiment::Again => facts.ending != Ending::BuildError && !facts.tree_has_changed,
            Experiment::Alone => is_open && facts.can_run_alone && alone_matters(facts),
            Experiment::Copy => needs_base || is_rerun,
            Experiment::Base => facts.is_flaky() || needs_base && facts.copy_is_faithful(),
            Experiment::CleanBase => {
                change.has_ignored_files && (could_be_excused || table::is_outside(facts))
            }
            Experiment::WholeBase => could_be_excused || table::is_outside(facts),
            Experiment::Statement => {
                change.is_ambiguous
                    && (could_be_excused || self.may_allow && is_flaky_at_base(facts))
            }
            Experiment::OldTestsOnNewCode => is_open && facts.passes_at_base(),
            Experiment::NewTestsOnOldCode => {
                is_open && (facts.passes_at_base() || facts.copy_is_faithful() && facts.is_new())
            }
            Experiment::Interference => match table::row(facts) {
                Row::Cascade => facts.first_failures.len() > 1,
                _ => facts.passes_in(&facts.alone),
            },
            Experiment::Interferers => facts.is_steady() && !facts.interferers.is_empty(),
        }
    }

    /// How many results it should have, by what it has shown so far.
    fn runs(self, experiment: Experiment, series: &Series, facts: &Facts) -> u32 {
        use Experiment::*;
        let is_quick = !matches!(facts.ending, Ending::BuildError | Ending::TimedOut);
        let mut others = [Base, OldTestsOnNewCode, NewTestsOnOldCode, Interferers].into_iter();
        let reruns = match others.any(|it| facts.series(it).is_mixed()) {
            _ if facts.is_flaky() || facts.ending == Ending::BuildError => self.reruns,
            true if is_quick => self.reruns.max(RUNS_OF_A_SUSPECT),
            _ => self.reruns.max(facts.failures_needed()),
        };
        match experiment {
            Again => reruns + 1,
            _ if facts.ending == Ending::BuildError => 1,
            Base if is_flaky_at_base(facts) => 0,
            Base if facts.is_flaky() && is_quick => RUNS_FOR_A_FLAKE.max(self.reruns + 1),
            Base if facts.is_flaky() => RUNS_AT_A_RED_BASE,
            WholeBase | CleanBase | Statement | Interference => 1,
            _ if series.is_mixed() => 0,
            Interferers => facts.alone.runs(),
            Copy if facts.tree_has_changed && series.always_passes() => RUNS_FOR_A_FLAKE,
            Copy if facts.tree_has_changed => reruns,
            _ if series.always_passes() => facts.passes_needed(series),
            Base if self.may_allow && *series.first() == Seen::Failed(Match::Same) && is_quick => {
                RUNS_TO_EXCUSE
            }
            Base if is_quick => RUNS_AT_A_RED_BASE,
            _ => 1,
        }
    }
}

/// It costs a process for each test, so it waits until the batched experiments have had their say.
fn alone_matters(facts: &Facts) -> bool {
    if !facts.copy.was_tried() || facts.tree_has_changed && !facts.change.base.was_tried() {
        return facts.hint == Hint::Poisoned;
    }
    match table::by_the_change(facts) {
        // Perhaps it was not this test that was edited, but one that interferes with it.
        Some(Row::NewTestsFailOnOldCode) => !facts.change.is_edited_test,
        Some(_) => false,
        None => true,
    }
}
