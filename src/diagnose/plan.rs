//! Which experiment to make next.

use super::table::{self, Row};
use super::{Experiment, Facts, Hint, Match, Seen};
use crate::model::Ending;

/// Fewer would too often miss that the base is flaky.
const MIN_RUNS_AT_BASE: u32 = 5;

/// Whether a failure is ready for an experiment.
type IsDue = fn(&Facts) -> bool;

/// Cheapest first. A test that met a poisoned lock is run alone early, which may spare a build.
const ORDER: [(Experiment, IsDue); 9] = [
    (Experiment::Again, |_| true),
    (Experiment::Alone, |facts| facts.copy == Seen::NotTried),
    (Experiment::Copy, |_| true),
    (Experiment::Base, |_| true),
    (Experiment::BaseAgain, |_| true),
    (Experiment::OldTestsOnNewCode, |_| true),
    (Experiment::NewTestsOnOldCode, |_| true),
    (Experiment::Alone, |_| true),
    (Experiment::Interference, |_| true),
];

#[derive(Clone, Copy)]
pub struct Plan {
    pub reruns: u32,
    /// Whether what happens at the base could excuse a failure.
    pub may_allow: bool,
}

/// One experiment, for all the failures that need it now.
pub struct Step {
    pub experiment: Experiment,
    is_due: IsDue,
    plan: Plan,
}

impl Plan {
    /// `None` when there is no more to learn.
    pub fn next<'a>(self, all: impl Iterator<Item = &'a Facts> + Clone) -> Option<Step> {
        let mut steps = ORDER.into_iter().map(|(experiment, is_due)| Step {
            experiment,
            is_due,
            plan: self,
        });
        steps.find(|step| all.clone().any(|facts| step.includes(facts)))
    }
}

impl Step {
    pub fn includes(&self, facts: &Facts) -> bool {
        let Plan { reruns, may_allow } = self.plan;
        let limit = match self.experiment {
            Experiment::Again => reruns,
            Experiment::BaseAgain => reruns.max(MIN_RUNS_AT_BASE - 1),
            _ => 1,
        };
        facts.tries.get(&self.experiment).is_none_or(|&n| n < limit)
            && (self.is_due)(facts)
            && wants(self.experiment, facts, may_allow)
    }
}

/// Whether the experiment could change the answer. `may_allow` says that the failure could be
/// excused by what happens at the base, which must then be known for certain.
pub fn wants(experiment: Experiment, facts: &Facts, may_allow: bool) -> bool {
    let is_open = table::before_any_build(facts).is_none();
    let needs_base = is_open || may_allow && !facts.is_flaky();
    match experiment {
        Experiment::Again => facts.ending != Ending::BuildError,
        Experiment::Alone => {
            is_open && facts.can_run_alone && facts.alone == Seen::NotTried && alone_matters(facts)
        }
        Experiment::Copy => needs_base,
        Experiment::Base => facts.is_flaky() || needs_base && facts.copy_is_faithful(),
        Experiment::BaseAgain => {
            let could_be_excused = may_allow && facts.base == Seen::Failed(Match::Same);
            let is_settled = facts.at_base.passed > 0 && facts.at_base.alike > 0;
            facts.at_base.runs() > 0 && !is_settled && (facts.is_flaky() || could_be_excused)
        }
        Experiment::OldTestsOnNewCode => is_open && facts.passes_at_base(),
        Experiment::NewTestsOnOldCode => {
            is_open && (facts.passes_at_base() || facts.copy_is_faithful() && facts.is_new())
        }
        Experiment::Interference => match table::row(facts) {
            Row::Cascade => facts.first_failures.len() > 1,
            _ => facts.depends_on_its_suite() && !facts.is_flaky(),
        },
    }
}

/// It costs a process for each test, so it waits until the batched experiments have had their say.
fn alone_matters(facts: &Facts) -> bool {
    if facts.copy == Seen::NotTried {
        return facts.hint == Hint::Poisoned;
    }
    match table::by_the_change(facts) {
        // Perhaps it was not this test that was edited, but one that interferes with it.
        Some(Row::NewTestsFailOnOldCode) => !facts.is_edited_test,
        Some(_) => false,
        None => true,
    }
}
