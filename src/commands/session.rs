//! What every command that runs tests needs first.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::console::{self, Voice};
use super::place::StoreOption;
use super::witness::Witness;
use crate::checkout::Repo;
use crate::classify::Classifier;
use crate::config::Config;
use crate::model::{Failure, Language, Machine, Origin, Report, Run};
use crate::report::{self, Detail};
use crate::run::{CargoArgs, NoTests, Outcome, Parallel, Settings, Toolchain, Workspace};
use crate::store::{RunWriter, Store};
use crate::text::Masker;
use crate::tracker;
use crate::{parse, process};

pub struct Session {
    pub settings: Settings,
    pub config: Config,
    pub masker: Masker,
    pub detail: Detail,
    /// None if cargo cannot read the workspace, and no store was named.
    pub store: Option<Store>,
    started: (Timestamp, Instant),
}

impl Session {
    pub fn open(cargo: &CargoArgs, timeout: Option<Duration>, store: &StoreOption) -> Result<Self> {
        let started = (Timestamp::now(), Instant::now());
        let detail = Voice::of_cargo(cargo).adopt();
        ensure!(
            Workspace::has_manifest(cargo),
            "there is no Cargo.toml in this folder or above it; go to a workspace, name one with \
             --manifest-path, or classify saved output with `cargo failure-classify log FILE`"
        );
        let directory = std::env::current_dir().context("cannot find the current folder")?;
        let toolchain = Toolchain::detect();
        // A workspace that cargo cannot read will fail to build, and is reported then.
        let workspace = Workspace::locate(cargo).ok();
        let store = store.of_workspace(workspace.as_ref(), cargo);
        let workspace = workspace.unwrap_or_else(|| Workspace::assumed_at(&directory));
        let config = Config::load(&workspace.root)?;
        if config.run.leave_processes {
            process::leave_strays_alone();
        }
        let settings = Settings {
            args: cargo.clone(),
            toolchain,
            workspace,
            directory,
            timeout,
            fail_fast: false,
            no_tests: NoTests::Warn,
            shard: None,
            parallel: None,
            only: None,
            hides_git: false,
            original: None,
            in_colour: console::is_in_colour(),
        };
        process::watch_for_interrupts();
        Ok(Self {
            settings,
            config,
            masker: Masker::from_env(),
            detail,
            store,
            started,
        })
    }

    /// Lets suites overlap, in the order that their last durations suggest.
    pub fn run_in_parallel(&mut self) {
        let expected = self
            .store
            .as_ref()
            .map(Store::durations)
            .unwrap_or_default();
        self.settings.parallel = Some(Parallel {
            apart: self.config.run.apart.clone(),
            expected,
        });
    }

    /// The repository around the workspace, without what cargo and we write into it.
    pub fn repo(&self) -> Result<Repo> {
        let settings = self.settings.original();
        let workspace = &settings.workspace;
        let store = self
            .store
            .as_ref()
            .map(|store| settings.directory.join(store.dir()));
        let written: Vec<_> = [workspace.target_dir.clone()]
            .into_iter()
            .chain(store)
            .collect();
        Ok(Repo::discover(&workspace.root)?.excluding(&written))
    }

    pub fn witness<'a>(&'a self, stored: Option<&'a mut RunWriter>) -> Witness<'a> {
        let shows_output = self.detail == Detail::Verbose || self.settings.args.shows_output();
        Witness::new(stored, &self.masker, self.detail, shows_output)
    }

    /// Loads now what is otherwise loaded on first use.
    pub fn prepare_to_report(&self, classifier: &Classifier) {
        // Until then, rustc and cargo each keep a core busy.
        let _ = self.settings.toolchain.identity();
        self.masker.mask("\n");
        let sample = "thread 't' panicked at t.rs:1:1:\nassertion `left == right` failed";
        classifier.classify(&Failure {
            test: Some("t".to_owned()),
            language: Some(Language::Rust),
            error: parse::error_in(Some("t"), sample),
            ..Failure::default()
        });
        if let Some(store) = &self.store {
            store.read_history_ahead();
        }
    }

    /// Classifies what the run found.
    pub fn report(&self, outcome: &Outcome, classifier: &Classifier) -> Report {
        let run = self.run(outcome.warnings.clone());
        let mut report = report::assemble(
            &outcome.results,
            run,
            self.machine(),
            classifier,
            &self.masker,
        );
        report.suites = outcome
            .suites
            .iter()
            .map(|ran| ran.record(&self.masker))
            .collect();
        report::apply_overrides(&mut report, &self.config.overrides);
        tracker::link_known_issues(&mut report, &self.config);
        report
    }

    fn run(&self, warnings: Vec<String>) -> Run {
        let words = self.settings.original().args.words();
        Run {
            origin: Origin::Run,
            arguments: words
                .iter()
                .map(|word| word.display().to_string())
                .collect(),
            shard: self.settings.shard,
            workspace_root: Some(
                self.settings
                    .original()
                    .workspace
                    .root
                    .display()
                    .to_string(),
            ),
            started: self.started.0,
            duration_seconds: self.seconds_elapsed(),
            complete: !process::interrupted(),
            warnings,
            ..Run::default()
        }
    }

    pub fn seconds_elapsed(&self) -> f64 {
        self.started.1.elapsed().as_secs_f64()
    }

    fn machine(&self) -> Machine {
        let toolchain = self.settings.toolchain.identity().ok();
        Machine {
            toolchain: toolchain.map(|it| it.version.clone()),
            system: toolchain.and_then(|it| it.host.clone()),
            ..Machine::default()
        }
    }
}

/// In UTC, so that a freeze ends at one moment for a whole team.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}

/// A bare number counts seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text
            .parse::<SignedDuration>()
            .ok()
            .and_then(|it| it.try_into().ok()),
    };
    let positive = duration.filter(|duration| !duration.is_zero());
    positive.ok_or_else(|| "give a time above zero, such as 500ms, 30s or 5m".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, millis) in [
            ("2", 2000),
            ("0.5", 500),
            ("500ms", 500),
            ("1m 30s", 90_000),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
        }
        for text in ["0", "-1s", "soon", "1e99", "nan"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
