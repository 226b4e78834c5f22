//! Runs the user's own tests under observation, for the record of passes; and with `--changed`,
//! skips the suites that the record vouches for. No experiment comes here.

mod identity;
mod machine;
mod precedents;
mod survey;
mod tree;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Scenario;
use crate::cargo::uses_variable;
use crate::changed::{Inputs, Pass, Passes, Precedent, Reads, Variables};
use crate::model::{FileRoles, Narrowing, SincePass, SuiteRun, SuiteState, TestId};
use crate::process::{Digests, masker, must_stop};
use crate::runner::{Opens, Runner, Sighting, Suite};
pub(super) use identity::Identity;
pub(super) use survey::Scope;
use survey::{MAX_FILES, Survey};
use tree::{Named, Surveyed, Unsteady};

/// The variable that names a folder in which suites may hand each other files.
const SCRATCH_VARIABLE: &str = "CARGO_TARGET_TMPDIR";

/// The record as it was before this run, and what the run has to add to it.
pub struct PassBook {
    pub passes: Passes,
    pub digests: RefCell<Digests>,
    pub roles: FileRoles,
    pub store: PathBuf,
    /// With `--changed`, what was skipped and why the rest ran.
    pub narrowing: Option<Narrowing>,
    /// The tests that have failed in this run, and had passed before the project was changed.
    pub since_passes: HashMap<TestId, SincePass>,
    /// Git's digest of the files that are tested, if that is known.
    pub version: Option<String>,
    began: SystemTime,
    variables: Variables,
    news: Vec<News>,
}

/// Something to add to the record, under a suite's name.
enum News {
    Passed(String, Pass, Reads),
    Precedent(String, Precedent, Reads),
    /// A suite, and the digest of its code.
    Failed(String, String),
    /// It failed in a round of `--repeat`, which may not have been watched.
    Withdrawn(String),
}

impl PassBook {
    /// A book for one run. With `skips`, suites that have passed are not run again.
    pub fn new(record: (Passes, Digests), roles: FileRoles, store: PathBuf, skips: bool) -> Self {
        Self {
            passes: record.0,
            digests: RefCell::new(record.1),
            roles,
            store,
            narrowing: if skips {
                Some(Narrowing::default())
            } else {
                None
            },
            since_passes: HashMap::new(),
            version: None,
            began: SystemTime::now(),
            variables: Variables::new(&std::env::vars_os().collect(), masker()),
            news: Vec::new(),
        }
    }

    /// Takes back the passes of each suite that failed in any round, those of this run too.
    pub fn withdraw_failed(&mut self, merged: &[SuiteRun]) {
        for run in merged {
            if run.failures().chain(run.retried()).next().is_none() {
                continue;
            }
            self.news.retain(
                |news| !matches!(news, News::Precedent(suite, ..) if suite == run.suite.as_str()),
            );
            self.news.push(News::Withdrawn(run.suite.to_string()));
        }
    }

    /// Adds what this run has shown to the record as it is now.
    pub fn add_news_to(&mut self, passes: &mut Passes) {
        for news in self.news.drain(..) {
            match news {
                News::Passed(suite, pass, reads) => {
                    passes.add(&suite, pass, reads, &self.variables)
                }
                News::Precedent(suite, precedent, reads) => {
                    passes.add_precedent(&suite, precedent, reads)
                }
                News::Failed(suite, code) => passes.forget(&suite, &code),
                News::Withdrawn(suite) => passes.forget_all(&suite),
            }
        }
    }
}

/// One run of the user's own tests.
pub(super) struct Sitting<'a> {
    pub book: &'a PassBook,
    pub scope: &'a Scope<'a>,
    pub runner: Runner<'a>,
    pub scenario: &'a Scenario<'a>,
    pub suites: &'a [Suite],
    /// One for each of the suites, in their order.
    pub identities: &'a [Identity],
}

/// What a [`Sitting`] has found, for [`PassBook::enter`].
#[derive(Default)]
pub(super) struct Findings {
    narrowing: Narrowing,
    since_passes: HashMap<TestId, SincePass>,
    news: Vec<News>,
}

impl PassBook {
    pub(super) fn enter(&mut self, findings: Findings) {
        self.news.extend(findings.news);
        self.since_passes.extend(findings.since_passes);
        if let Some(narrowing) = &mut self.narrowing {
            *narrowing = findings.narrowing;
        }
    }
}

impl Sitting<'_> {
    /// Returns one run for each suite, in their order.
    pub fn run(&self) -> (Vec<SuiteRun>, Findings) {
        let mut findings = Findings::default();
        let skipped = |suite: &Suite| SuiteRun::new(&suite.name, SuiteState::Skipped);
        let mut runs: Vec<SuiteRun> = self.suites.iter().map(skipped).collect();
        let all: Vec<usize> = (0..self.suites.len()).collect();
        let Some(before) = Surveyed::now(self.scope, &self.book.digests) else {
            findings.narrowing.doubt = Some(format!(
                "there are over {MAX_FILES} files; list large folders under `harmless` in [changed]"
            ));
            self.run_some(&all, &Opens::default(), &mut runs);
            return (runs, findings);
        };

        let reasons = &mut findings.narrowing.reasons;
        let due = if self.book.narrowing.is_some() {
            self.due(&all, &before, reasons)
        } else {
            all
        };
        if !due.is_empty() {
            let opens = self.watch(&before.survey);
            self.run_some(&due, &opens, &mut runs);
            let sightings = opens.finish();
            let after = Surveyed::now(self.scope, &self.book.digests);
            if let Some(after) = &after {
                self.record(&runs, &sightings, &before, &after.survey, &mut findings);
            }
            self.run_what_the_tests_reached(after.as_ref(), &mut runs, &mut findings.narrowing);
        }
        self.forget_failures(&runs, &mut findings.news);
        self.look_up_failures(&runs, &before, &mut findings);
        let left_out = runs.iter().filter(|run| run.state == SuiteState::Skipped);
        findings.narrowing.left_out = left_out.map(|run| run.suite.to_string()).collect();
        (runs, findings)
    }

    /// Starts to note which files are opened in the surveyed folders and in `.git`.
    fn watch(&self, survey: &Survey) -> Opens {
        let git = self.scope.root.join(".git");
        let mut folders: Vec<&Path> = survey.folders.keys().map(PathBuf::as_path).collect();
        if git.is_dir() {
            folders.push(&git);
        }
        Opens::in_folders(folders)
    }

    /// Runs the suites at these indices, and puts their results in `runs`.
    fn run_some(&self, chosen: &[usize], opens: &Opens, runs: &mut [SuiteRun]) {
        let suites: Vec<Suite> = chosen.iter().map(|&at| self.suites[at].clone()).collect();
        let (select, output) = (&self.scenario.select, self.scenario.output);
        let results = self.runner.run_watched(&suites, select, output, opens);
        for (&at, run) in chosen.iter().zip(results) {
            runs[at] = run;
        }
    }

    /// Those of the `candidates` that must run. Why they must is added to `reasons`.
    fn due(
        &self,
        candidates: &[usize],
        tree: &Surveyed<'_>,
        reasons: &mut BTreeMap<String, String>,
    ) -> Vec<usize> {
        for &at in candidates {
            if let Some(reason) = self.reason_to_run(at, tree) {
                reasons.insert(self.suites[at].name.to_string(), reason);
            }
        }
        let mut sharing: Vec<&Suite> = Vec::new();
        for suite in self.suites {
            if let Some(binary) = &suite.executable
                && uses_variable(binary, SCRATCH_VARIABLE)
            {
                sharing.push(suite);
            }
        }
        if let Some(first) = sharing
            .iter()
            .find(|suite| reasons.contains_key(suite.name.as_str()))
        {
            let reason = format!("it shares {SCRATCH_VARIABLE} with {}", first.name);
            for suite in &sharing {
                reasons
                    .entry(suite.name.to_string())
                    .or_insert(reason.clone());
            }
        }
        let mut due = candidates.to_vec();
        due.retain(|&at| reasons.contains_key(self.suites[at].name.as_str()));
        due
    }

    fn reason_to_run(&self, at: usize, tree: &Surveyed<'_>) -> Option<String> {
        let (suite, identity) = (&self.suites[at], &self.identities[at]);
        // Without a pass to compare it with, the binary need not be read yet.
        let mut code = None;
        if self.book.passes.has_any_of(&suite.name) {
            code = identity.code(&self.book.digests);
        }
        let inputs = Inputs {
            suite: &suite.name,
            code: code.as_deref().unwrap_or_default(),
            command: &identity.command,
            variables: &self.book.variables,
            timeout: self.runner.options.timeout,
            declared: &tree.declared_for(suite),
        };
        self.book.passes.reason_to_run(&inputs, tree)
    }

    /// Runs the skipped suites that are due after all, since those that ran wrote what they read.
    /// With no survey of the files as they are `now`, it runs them all.
    fn run_what_the_tests_reached(
        &self,
        now: Option<&Surveyed<'_>>,
        runs: &mut [SuiteRun],
        narrowing: &mut Narrowing,
    ) {
        let mut skipped: Vec<usize> = (0..runs.len()).collect();
        skipped.retain(|&at| runs[at].state == SuiteState::Skipped);
        if skipped.is_empty() || must_stop() {
            return;
        }
        let due = match now {
            Some(tree) => self.due(&skipped, tree, &mut narrowing.reasons),
            None => skipped,
        };
        self.run_some(&due, &Opens::default(), runs);
    }

    /// Adds to the findings the tests that passed, and each suite that passed whole on steady
    /// files.
    fn record(
        &self,
        runs: &[SuiteRun],
        sightings: &BTreeMap<String, Sighting>,
        before: &Surveyed<'_>,
        after: &Survey,
        findings: &mut Findings,
    ) {
        let mut named = None;
        for ((suite, identity), run) in self.suites.iter().zip(self.identities).zip(runs) {
            let Some(sighting) = sightings.get(suite.name.as_str()) else {
                continue;
            };
            let named = named.get_or_insert_with(|| Named::new(before)).by(suite);
            let (reads, unsteady) = before.reads_of(suite, sighting.opened.as_ref(), named, after);
            if let Some(news) = self.precedent(identity, run, sighting.is_whole, before, &reads) {
                findings.news.push(news);
            }
            if !sighting.is_whole || !has_passed(run) {
                continue;
            }
            if let Some(unsteady) = unsteady {
                if let Some(reason) = findings.narrowing.reasons.get_mut(suite.name.as_str()) {
                    *reason += &describe(&unsteady);
                }
                continue;
            }
            if let Some(code) = identity.code(&self.book.digests) {
                let limit = self.runner.options.timeout.unwrap_or(run.duration);
                let (command, names) = (identity.command.clone(), after.names.clone());
                let pass = Pass::new(code, command, names, run.duration.min(limit));
                findings
                    .news
                    .push(News::Passed(suite.name.to_string(), pass, reads));
            }
        }
    }

    /// Withdraws the recorded passes of each suite that has now failed with the same code.
    fn forget_failures(&self, runs: &[SuiteRun], news: &mut Vec<News>) {
        for (identity, run) in self.identities.iter().zip(runs) {
            let has_failed = run.failures().chain(run.retried()).next().is_some();
            if has_failed
                && self.book.passes.has_any_of(&run.suite)
                && let Some(code) = identity.code(&self.book.digests)
            {
                news.push(News::Failed(run.suite.to_string(), code));
            }
        }
    }
}

/// Whether the suite ran to its end, with no failure and no retry.
fn has_passed(run: &SuiteRun) -> bool {
    run.state == SuiteState::Complete && run.failures().chain(run.retried()).next().is_none()
}

fn describe(unsteady: &Unsteady) -> String {
    match unsteady {
        Unsteady::File(file) => {
            format!("; this pass is not recorded, since {file} changed during the run")
        }
        Unsteady::Git => "; this pass is not recorded, since it read .git".to_owned(),
    }
}
