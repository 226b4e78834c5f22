//! One test binary, or one package's doctests, built and ready to run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tempfile::TempPath;

use super::arguments;
use super::nextest::Batch;
use crate::cargo::{CargoArgs, LibtestArgs};
use crate::model::{Conditions, SuiteName, Target, TestId, number_doctests};
use crate::process::Invocation;

/// What runs a suite's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    Libtest,
    Rustdoc,
    /// It need not know libtest's options, and may answer `--list` by running.
    Custom,
    /// A process for each test, and all suites at once.
    Nextest,
}

impl Harness {
    /// Any other code is from something around the tests, such as valgrind or a sanitizer.
    pub(super) fn is_own_exit_code(self, code: i32) -> bool {
        matches!(
            (self, code),
            (_, 0 | 101) | (Self::Custom | Self::Rustdoc, 1)
        )
    }
}

/// The tests of one suite that are to run.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub suite: &'a Suite,
    /// The runner's names for them. With `None`, all that the user's filters leave.
    pub tests: Option<&'a [&'a str]>,
}

#[derive(Clone)]
pub struct Suite {
    /// The target's, with the platform behind it if the build is for several.
    pub name: SuiteName,
    pub target: Target,
    pub harness: Harness,
    /// The target's root source file.
    pub source: Option<PathBuf>,
    /// The test binary. Doctests have none, and nor has a suite that cargo did not build here.
    pub executable: Option<PathBuf>,
    /// Cargo's command, without the tests' own arguments.
    pub launcher: Invocation,
    pub test_args: Vec<OsString>,
    /// The variables of `launcher` that a sandbox or an experiment has changed. Nextest is given these.
    pub changed_variables: BTreeMap<OsString, OsString>,
    /// How many tests an experiment runs at once.
    pub(super) threads: Option<u32>,
    /// The suites that nextest runs together with this one.
    pub(super) batch: Option<Arc<Batch>>,
    /// The runner's names for its tests, once they have been asked for.
    pub(super) listing: Arc<OnceLock<Vec<String>>>,
    /// Holds the launcher's arguments, if they are too long for a command line.
    pub(super) _argfile: Option<Arc<TempPath>>,
}

impl Suite {
    pub fn impose(&mut self, conditions: &Conditions) {
        for (name, value) in &conditions.variables {
            self.launcher.environment.insert(name.into(), value.into());
            self.changed_variables.insert(name.into(), value.into());
        }
        if let Some(threads) = conditions.threads {
            self.test_args = self.libtest_args().with_threads(threads);
            self.threads = Some(threads);
        }
    }

    /// Whether its binary does the same if it is started without its runner.
    pub fn runs_by_itself(&self) -> bool {
        self.executable.is_some() && !self.batch.as_ref().is_some_and(|batch| batch.has_scripts())
    }

    /// Whether any two of its tests may run at the same time in the user's own run.
    pub fn may_overlap(&self) -> bool {
        match &self.batch {
            Some(batch) => !batch.keeps_tests_apart(),
            None => self.libtest_threads() > 1,
        }
    }

    /// How many tests libtest runs at once.
    pub(super) fn libtest_threads(&self) -> usize {
        let given = self.libtest_args().value_of("--test-threads");
        let given = given.or_else(|| self.launcher.variable("RUST_TEST_THREADS").map(Into::into));
        let given = given.and_then(|threads| threads.to_str()?.parse().ok());
        given.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// The runner's names for its tests. `ask` is called only the first time.
    pub(super) fn list(&self, ask: impl FnOnce() -> Vec<String>) -> &[String] {
        self.listing.get_or_init(ask)
    }

    pub fn listed(&self) -> Option<&[String]> {
        self.listing.get().map(Vec::as_slice)
    }

    /// Each listed test, with the runner's name for it.
    pub fn tests(&self) -> Vec<(TestId, &str)> {
        let names = self.listed().unwrap_or_default();
        let numbered = number_doctests(&self.name, names);
        let id = |name| TestId::new(&self.name, Some(numbered.get(name).unwrap_or(name)));
        names.iter().map(|name| (id(name), &**name)).collect()
    }

    pub(super) fn libtest_args(&self) -> LibtestArgs {
        LibtestArgs::parse(self.test_args.iter().cloned())
    }

    /// The arguments that run `wanted`. Doctests are told from the others in `all`.
    pub(super) fn select(&self, wanted: &[&str], all: &[String]) -> Vec<OsString> {
        match self.harness {
            Harness::Rustdoc => arguments::doctests(wanted, all, &self.libtest_args().filters),
            Harness::Libtest | Harness::Custom | Harness::Nextest => arguments::exact(wanted),
        }
    }

    /// The arguments behind which names choose exactly those tests, if the harness is known to obey.
    pub(super) fn rerun_prefix(&self, args: &CargoArgs) -> Option<CargoArgs> {
        let args = match self.harness {
            Harness::Nextest => args.clone(),
            Harness::Libtest => args.for_cargo(),
            Harness::Rustdoc | Harness::Custom => return None,
        };
        Some(args.rerun(&self.target, Some(arguments::exact(&[]))))
    }

    /// The arguments that run these tests again, or with none the whole suite. `args` are the user's.
    pub fn rerun(&self, tests: &[&str], all: &[String], args: &CargoArgs) -> CargoArgs {
        let args = match self.harness {
            Harness::Nextest => args.clone(),
            _ => args.for_cargo(),
        };
        args.rerun(
            &self.target,
            (!tests.is_empty()).then(|| self.select(tests, all)),
        )
    }
}
