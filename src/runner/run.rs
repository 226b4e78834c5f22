//! Applies a selection to suites, and has a backend run what is left.

use super::selection::Part;
use super::{Backend, Job, Opens, Output, Reporter, RunOptions, Selection, Share, Suite};
use crate::model::{SuiteRun, SuiteState};

#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub backend: &'a dyn Backend,
    pub options: &'a RunOptions,
    pub reporter: &'a dyn Reporter,
}

impl Runner<'_> {
    /// The suite is asked only once.
    pub fn list<'s>(&self, suite: &'s Suite) -> &'s [String] {
        suite.list(|| {
            self.backend
                .list(suite, self.options.timeout, self.reporter)
        })
    }

    /// Returns one run for each suite, in their order.
    pub fn run(&self, suites: &[Suite], selection: &Selection, output: Output) -> Vec<SuiteRun> {
        self.run_watched(suites, selection, output, &Opens::default())
    }

    /// As [`Self::run`], and notes in `opens` what each suite opened.
    pub fn run_watched(
        &self,
        suites: &[Suite],
        selection: &Selection,
        output: Output,
        opens: &Opens,
    ) -> Vec<SuiteRun> {
        let mut parts: Vec<Part<'_>> = Vec::new();
        for suite in suites {
            parts.push(selection.part(suite, &|| self.list(suite)));
        }
        let mut runs: Vec<SuiteRun> = suites.iter().map(not_selected).collect();
        let mut chosen: Vec<usize> = Vec::new();
        let mut shares: Vec<Share<'_>> = Vec::new();
        for (index, (suite, part)) in suites.iter().zip(&parts).enumerate() {
            let tests = match part {
                Part::Tests(tests) => Some(tests.as_slice()),
                Part::Whole => None,
                Part::Nothing => continue,
            };
            runs[index].state = SuiteState::NotReached;
            chosen.push(index);
            shares.push(Share { suite, tests });
        }
        let job = Job {
            output,
            options: self.options,
            reporter: self.reporter,
            opens,
        };
        for (index, mut run) in chosen.into_iter().zip(self.backend.run(&shares, job)) {
            let reported = run.counts.filtered_out;
            run.counts.filtered_out =
                selection.filtered_out(&suites[index], &parts[index], reported);
            runs[index] = run;
        }
        runs
    }
}

fn not_selected(suite: &Suite) -> SuiteRun {
    let mut run = SuiteRun::new(&suite.name, SuiteState::NotSelected);
    run.listed = suite.listed().map(Vec::from);
    run
}
