//! What every command that runs tests needs first.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::locate::{StoreLocation, current_dir, load_config};
use super::recorder::Recorder;
use crate::cargo::{CargoArgs, Project, TestRunner, Workspace};
use crate::config::Config;
use crate::git::Repo;
use crate::lab::Lab;
pub use crate::lab::RequiredFilter;
use crate::model::{Machine, Origin, Run};
use crate::process;
use crate::runner::{Backend, Reporter};
use crate::store::Store;

/// A backend for each [`TestRunner`]. The options and the configuration choose between them.
#[derive(Clone, Copy)]
pub struct Backends<'a> {
    pub cargo: &'a dyn Backend,
    pub nextest: &'a dyn Backend,
}

/// What all the commands that run tests are given.
#[derive(Clone)]
pub struct SessionOptions<'a> {
    pub cargo: CargoArgs,
    pub required_filters: Vec<RequiredFilter>,
    pub runner: Option<TestRunner>,
    pub timeout: Option<Duration>,
    pub store: StoreLocation,
    pub backends: Backends<'a>,
    pub reporter: &'a dyn Reporter,
}

pub struct Session<'a> {
    pub project: Project,
    pub config: Config,
    /// `None` if cargo cannot read the workspace, and no store was named.
    pub store: Option<Store>,
    pub recorder: Recorder<'a>,
    backends: Backends<'a>,
    required_filters: Vec<RequiredFilter>,
    /// `None` if neither the command line nor the configuration chose one.
    pub runner: Option<TestRunner>,
    pub timeout: Option<Duration>,
    /// The repository, without the folders that cargo and we write to. The error says why there is
    /// none.
    repo: Result<Repo, String>,
    started: (Timestamp, Instant),
}

impl<'a> Session<'a> {
    pub fn open(options: SessionOptions<'a>) -> Result<Self> {
        let mut session = Self::unconfigured(options)?;
        session.configure(load_config(&session.project.workspace.root)?);
        Ok(session)
    }

    /// Fills in from the configuration what the options left open. Call it once, before anything
    /// else.
    pub fn configure(&mut self, config: Config) {
        self.runner = self.runner.or(config.run.runner);
        let args = self.project.args.clone().with_runner(self.runner);
        self.project.args = args.with_nextests_variables();
        self.timeout = self.timeout.or(config.run.timeout);
        self.config = config;
    }

    /// A session with no configuration yet, for a command that takes it from elsewhere than the
    /// working tree.
    pub fn unconfigured(options: SessionOptions<'a>) -> Result<Self> {
        let started = (Timestamp::now(), Instant::now());
        let args = options.cargo;
        ensure!(
            Workspace::has_manifest(&args),
            "there is no Cargo.toml in this folder or above it; go to a workspace, name one with \
             --manifest-path, or classify saved output with `cargo failure-classify log FILE`"
        );
        let directory = current_dir()?;
        // A workspace that cargo cannot read will fail to build, and is reported then.
        let backend = options.backends.cargo;
        let workspace = thread::scope(|scope| {
            // To ask rustc for its version takes as long as to ask cargo, so one wait serves both.
            scope.spawn(|| backend.toolchain());
            Workspace::locate(&args).ok()
        });
        let store = options.store.of_workspace(workspace.as_ref(), &args);
        let workspace = workspace.unwrap_or_else(|| Workspace::assumed_at(&directory));
        let mut written = Vec::new();
        if let Some(store) = &store {
            written.push(directory.join(store.dir()));
        }
        written.push(workspace.target_dir.clone());
        let repo = Repo::discover(&workspace.root).map(|repo| repo.excluding(&written));
        process::watch_for_interrupts();
        Ok(Self {
            project: Project::new(args, workspace, directory),
            required_filters: options.required_filters,
            runner: options.runner,
            timeout: options.timeout,
            config: Config::default(),
            store,
            recorder: Recorder::new(options.reporter),
            backends: options.backends,
            repo: repo.map_err(|error| format!("{error:#}")),
            started,
        })
    }

    pub fn repo(&self) -> Result<&Repo> {
        self.repo.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    fn backend(&self) -> &'a dyn Backend {
        if self.project.args.uses_nextest() {
            self.backends.nextest
        } else {
            self.backends.cargo
        }
    }

    pub fn lab(&self) -> Lab<'_> {
        let (project, repo) = (self.project.clone(), self.repo.as_ref().ok());
        let mut lab = Lab::new(self.backend(), &self.recorder, project, repo);
        lab.options.timeout = self.timeout;
        lab.required_filters = &self.required_filters;
        lab.leaks.setting = self.config.run.leave_processes;
        lab.shared = self.config.run.shared.clone();
        lab
    }

    /// The run so far.
    pub fn run(&self) -> Run {
        let words = self.project.args.words();
        Run {
            origin: Origin::Run,
            timeout: self.timeout,
            arguments: words
                .iter()
                .map(|word| word.display().to_string())
                .collect(),
            workspace_root: Some(self.project.workspace.root.display().to_string()),
            started: self.started.0,
            duration_seconds: self.started.1.elapsed().as_secs_f64(),
            complete: !process::interrupted(),
            ..Run::default()
        }
    }

    pub fn machine(&self) -> Machine {
        let toolchain = self.backend().toolchain();
        Machine {
            toolchain: toolchain.map(|toolchain| toolchain.version.clone()),
            system: toolchain.and_then(|toolchain| toolchain.host.clone()),
            ..Machine::default()
        }
    }
}

/// Today's date in UTC, so that a freeze ends at one moment for a whole team.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}
