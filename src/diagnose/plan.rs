//! Chooses the next run for one failure.
//!
//! The cheapest experiments run first, and each runs only if it could change the answer. Only the
//! suites that failed are built and run, unless a test turns out to need another target. Most
//! experiments start with the whole suite and the original arguments.

use super::effort::{Effort, RUNS_OF_A_SUSPECT};
use super::experiment::{AGAIN, BASE, COPY, Company, Experiment};
use super::facts::Facts;
use super::precedent::precedent_of_its_error;
use super::recipes::{RECIPES, Recipe};
use super::series::{EVERY_RUN, Scope};
use crate::model::Ending;

/// One run of one experiment. The least of all failures' steps is made first, once for all that
/// have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    urgency: Urgency,
    /// Its index in [`RECIPES`].
    recipe: usize,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Urgent,
    Routine,
}

impl Urgency {
    fn of(recipe: &Recipe, facts: &Facts) -> Self {
        if (recipe.is_urgent)(facts) {
            Self::Urgent
        } else {
            Self::Routine
        }
    }
}

impl Step {
    pub fn experiment(self) -> &'static Experiment {
        &RECIPES[self.recipe].experiment
    }

    /// Its name in reports.
    pub fn name(self, is_a_repeat: bool) -> &'static str {
        RECIPES[self.recipe].name(is_a_repeat)
    }
}

/// `None` when there is no more to learn.
pub fn next_step(effort: Effort, facts: &Facts) -> Option<Step> {
    let for_its_output = repeat_to_compare_output(effort, facts);
    for urgency in [Urgency::Urgent, Urgency::Routine] {
        for (index, recipe) in RECIPES.iter().enumerate() {
            if Urgency::of(recipe, facts) != urgency {
                continue;
            }
            let scope = if for_its_output.as_ref() == Some(&recipe.experiment) {
                Some(Scope::Suite)
            } else {
                next_scope(recipe, effort, facts)
            };
            if let Some(scope) = scope {
                return Some(Step {
                    urgency,
                    recipe: index,
                    scope,
                });
            }
        }
    }
    None
}

/// Of the experiment's next run, if it needs one.
fn next_scope(recipe: &Recipe, effort: Effort, facts: &Facts) -> Option<Scope> {
    let needs_a_choice_of_tests = !matches!(
        recipe.experiment.company,
        Company::Suite | Company::AllTargets
    );
    if needs_a_choice_of_tests && !facts.can_run_alone || !(recipe.is_wanted)(effort, facts) {
        return None;
    }
    let series = facts.series(&recipe.experiment);
    // A build gives the same result each time.
    let wanted = match facts.ending {
        Ending::BuildError => 1,
        _ => (recipe.runs)(effort, facts, series),
    };
    series.next(wanted, runs_of_the_suite(&recipe.experiment, effort, facts))
}

/// How many of the experiment's runs must be whole, before narrow ones may stand for them.
fn runs_of_the_suite(experiment: &Experiment, effort: Effort, facts: &Facts) -> u32 {
    let is_a_rerun_in_the_copy =
        *experiment == COPY && facts.tree_has_changed && facts.series(&COPY).always_fails();
    if experiment.company != Company::Suite || facts.is_flaky() || !facts.has_a_name {
        EVERY_RUN
    } else if *experiment == AGAIN {
        effort.reruns + 1
    } else if is_a_rerun_in_the_copy {
        effort.reruns
    } else if facts.fails_narrowly() {
        // A narrow run that passes means something only if one fails on the tested files.
        1
    } else {
        EVERY_RUN
    }
}

/// The experiment to repeat if only what the test printed stands in the way of an excuse, and that
/// may yet turn out to be noise.
fn repeat_to_compare_output(effort: Effort, facts: &Facts) -> Option<Experiment> {
    let printed = facts.printed.as_ref()?;
    let most_runs = effort.reruns.saturating_add(RUNS_OF_A_SUSPECT);
    let can_repeat = |experiment: &Experiment| {
        let series = facts.series(experiment);
        // What the rounds of `--repeat` printed was not gathered.
        let rounds = if *experiment == AGAIN {
            facts.rounds
        } else {
            0
        };
        series
            .next(most_runs.saturating_add(rounds), EVERY_RUN)
            .is_some()
    };
    let todays = facts.rerun();
    let experiment = if printed.needs_a_run_at_base() && can_repeat(&BASE) {
        BASE
    } else if printed.needs_a_run_now() && can_repeat(&todays) {
        todays
    } else {
        return None;
    };
    precedent_of_its_error(facts)?;
    Some(experiment)
}
