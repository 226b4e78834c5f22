//! The one way from results to a stored report: analyse, conclude, keep.
//!
//! A command adds what is its own between the steps: experiments, or the gate's findings.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::StoreLocation;
use super::history::{self, Provenance};
use super::namesakes::drop_shared_prefixes;
use super::recorder::Recorder;
use super::session::Session;
use crate::classify::Classifier;
use crate::config::Config;
use crate::lab::{Lab, Place};
use crate::model::{
    Analysis, Observation, Report, Results, Run, SuiteRecord, SuiteState, TestDuration,
};
use crate::parse::FailureText;
use crate::policy::Policy;
use crate::process::{Folder, files_below, interrupted, masker};
use crate::report::{self, Mask};
use crate::runner::{Reporter, Selection};
use crate::source::{Specification, StatementFiles, add_excerpts};
use crate::store::Store;
use crate::tracker;

const MAX_UNCAPTURED_LINES: usize = 200;

pub struct Pipeline {
    pub config: Config,
    pub classifier: Classifier,
    /// The workspace that was tested. A log has none.
    pub root: PathBuf,
}

impl Pipeline {
    pub fn new(config: Config, root: &Path, names_only: bool) -> Self {
        Self {
            classifier: Classifier::new(config.rules.clone(), names_only),
            config,
            root: root.to_owned(),
        }
    }

    /// A pipeline with the configuration of the files that are tested, which may be a copy's.
    pub fn of_place(
        session: &Session<'_>,
        lab: &mut Lab<'_>,
        place: Place<'_>,
        names_only: bool,
    ) -> Result<Self> {
        let root = &lab.project(place)?.workspace.root;
        let config = match place {
            Place::WorkingTree => session.config.clone(),
            Place::Sandbox(..) => super::locate::load_config(root)?,
        };
        Ok(Self::new(config, root, names_only))
    }

    /// Classifies the failures, and applies people's corrections.
    pub fn analyse(&self, results: Results, run: Run) -> Analysis {
        let overrides = &self.config.overrides;
        let mut analysis = report::analyse(results, run, &self.classifier, overrides, masker());
        if (analysis.cases.iter()).all(|case| case.failure.spec_ids.is_empty()) {
            return analysis;
        }
        let root = &self.root;
        match Specification::read(&Folder(root), root, &self.config.spec, files_below) {
            Ok(specification) => {
                for case in &mut analysis.cases {
                    let ids = case.failure.spec_ids.iter();
                    case.spec = ids.map(|id| specification.link(id)).collect();
                }
            }
            Err(error) => analysis.run.warnings.push(format!("{error:#}")),
        }
        analysis
    }

    /// As [`Self::analyse`], for tests that were run here: it adds the machine, the suites and
    /// excerpts of the source. `results` are the observation's, and maybe more.
    pub fn analyse_run(
        &self,
        session: &Session<'_>,
        run: &Observation,
        select: &Selection,
        results: Results,
    ) -> Analysis {
        let mut analysis = self.analyse(results, session.run());
        analysis.machine = session.machine();
        analysis.run.complete &= !run.was_abandoned();
        for run in &run.suites {
            if run.state == SuiteState::NotReached {
                continue;
            }
            analysis.run.warnings.extend(run.warnings.iter().cloned());
            let mut test_durations = Vec::new();
            for (name, &duration_seconds) in &run.seconds {
                let name = name.clone();
                test_durations.push(TestDuration {
                    name,
                    duration_seconds,
                });
            }
            analysis.suites.push(SuiteRecord {
                name: run.suite.to_string(),
                passed: run.passed().map(|(_, name)| name.clone()).collect(),
                duration_seconds: run.duration.as_secs_f64(),
                test_durations,
                uncaptured: last_lines(&run.uncaptured),
            });
        }
        let is_whole = *select == Selection::All && !session.project.args.chooses_tests();
        drop_shared_prefixes(&mut analysis.cases, run, is_whole);
        add_excerpts(&mut analysis.cases, &Folder(&self.root));
        add_excerpts(&mut analysis.retried, &Folder(&self.root));
        analysis
    }

    /// Asks the policy about each case, and publishes the report. With no policy, nothing is
    /// excused.
    pub fn conclude(&self, mut analysis: Analysis, policy: Option<&Policy<'_>>) -> Report {
        if let Some(policy) = policy {
            let files = Folder(&self.root);
            let mut statements = StatementFiles::new(&files, Path::new(""));
            for case in &mut analysis.cases {
                if let Some(placement) = policy.inventory.get(&case.id) {
                    case.plane.get_or_insert(placement.plane);
                    // A doctest's panic is placed in the program that rustdoc wrote, which is gone.
                    if placement.freeze.is_some()
                        && !case.failure.is_doctest()
                        && let Some(site) = case.failure.site()
                    {
                        case.statement = statements.name_at(site);
                    }
                }
                case.ruling = policy.excuse(case);
            }
        }
        let mut report = report::publish(analysis, masker());
        tracker::link_known_issues(&mut report, &self.config);
        // Only a diagnosis is worth the wait for the network.
        if let Some(settings) = &self.config.tracker
            && report.investigation.is_some()
        {
            tracker::correlate(&mut report, Some(settings), &|_| true);
            if let Some(reason) = &report.jira_correlation.reason {
                let warning = format!("the search for tickets is incomplete: {reason}");
                report.run.warnings.push(warning);
            }
            report.run.complete &= !interrupted();
            report.mask(masker());
        }
        report
    }
}

fn last_lines(output: &str) -> String {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty() && !FailureText::is_a_librarys_notice(line))
        .collect();
    lines[lines.len().saturating_sub(MAX_UNCAPTURED_LINES)..].join("\n")
}

/// Adds the report to the history, if its provenance is given, and stores it.
pub fn keep(
    mut report: Report,
    provenance: Option<&Provenance>,
    store: Option<&Store>,
    recorder: &Recorder<'_>,
) -> Report {
    if let Some(store) = store
        && let Some(provenance) = provenance
        && recorder.is_storing()
    {
        history::record(store, &mut report, provenance, recorder);
    }
    recorder.finish(&mut report);
    report
}

/// As [`keep`], for tests that ran elsewhere. Outside a workspace the report is not stored.
pub fn keep_imported(report: Report, store: &StoreLocation, reporter: &dyn Reporter) -> Report {
    let (store, recorder) = (store.find().ok(), Recorder::new(reporter));
    recorder.begin(store.as_ref());
    let provenance = Provenance::default();
    keep(report, Some(&provenance), store.as_ref(), &recorder)
}
