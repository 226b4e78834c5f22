//! Whole commands, on the fake backend.

use std::fs;

use tempfile::TempDir;

use super::test::{Request, Tests};
use super::{Backends, SessionOptions, StoreLocation};
use crate::cargo::{CargoArgs, TestRunner};
use crate::model::{Report, Shard};
use crate::runner::fake::{Fake, Silent};

struct Workspace(TempDir);

impl Workspace {
    fn new(tests: &str) -> Self {
        let workspace = Self(TempDir::new().unwrap());
        let manifest =
            "[package]\nname = \"kiln\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n[workspace]";
        fs::write(workspace.0.path().join("Cargo.toml"), manifest).unwrap();
        workspace.set(tests);
        workspace
    }

    fn set(&self, tests: &str) {
        fs::write(self.0.path().join("tests.txt"), tests.replace(", ", "\n")).unwrap();
    }

    fn run_on(&self, backends: Backends<'_>, runner: TestRunner, request: &Request) -> Report {
        let mut cargo = CargoArgs::default();
        let manifest = self.0.path().join("Cargo.toml");
        cargo.push("--manifest-path", Some(manifest.into()));
        let options = SessionOptions {
            cargo,
            required_filters: Vec::new(),
            runner: Some(runner),
            timeout: None,
            store: StoreLocation(Some(self.0.path().join("store"))),
            backends,
            reporter: &Silent,
        };
        super::test::run(request, options).unwrap().report
    }

    /// Also returns the tests of each process.
    fn run(&self, request: &Request) -> (Report, Vec<String>) {
        let fake = Fake::default();
        let backends = Backends {
            cargo: &fake,
            nextest: &fake,
        };
        let report = self.run_on(backends, TestRunner::Cargo, request);
        (report, fake.calls("run"))
    }
}

fn only(tests: Tests) -> Request {
    Request {
        tests,
        ..Request::default()
    }
}

#[test]
fn the_runner_chooses_the_backend() {
    let workspace = Workspace::new("api a passes");
    for (runner, expected) in [(TestRunner::Cargo, [1, 0]), (TestRunner::Nextest, [0, 1])] {
        let (cargo, nextest) = (&Fake::default(), &Fake::default());
        workspace.run_on(Backends { cargo, nextest }, runner, &Request::default());
        assert_eq!([cargo, nextest].map(|it| it.calls("run").len()), expected);
    }
}

#[test]
fn failed_runs_a_failure_until_it_passes() {
    let workspace = Workspace::new("api a passes, api b fails badly, cli c passes");
    let (report, processes) = workspace.run(&Request::default());
    assert!(report.is_red());
    assert_eq!(processes, ["a b", "c"]);

    let (report, processes) = workspace.run(&only(Tests::Failed));
    assert_eq!((report.is_red(), processes), (true, vec!["b".to_owned()]));

    workspace.set("api a passes, api b passes, cli c passes");
    assert!(!workspace.run(&only(Tests::Failed)).0.is_red());
    assert_eq!(workspace.run(&only(Tests::Failed)).1, [""; 0]);
}

#[test]
fn what_fail_fast_left_out_is_run_by_failed() {
    let workspace = Workspace::new("api a fails badly, cli c fails too");
    let hasty = Request {
        fail_fast: true,
        ..Request::default()
    };
    let (report, processes) = workspace.run(&hasty);
    assert_eq!(processes, ["a"]);
    assert_eq!(report.run.warnings, ["--fail-fast skipped 1 of 2 suites"]);
    assert_eq!(workspace.run(&only(Tests::Failed)).1, ["a", "c"]);
}

#[test]
fn the_shards_together_run_each_test_once() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let workspace = Workspace::new(&names.map(|it| format!("api {it} passes")).join(", "));
    let mut ran = Vec::new();
    for index in 1..=3 {
        let (_, processes) = workspace.run(&only(Tests::Shard(Shard { index, count: 3 })));
        let tests = processes.iter().flat_map(|it| it.split(' '));
        ran.extend(tests.map(str::to_owned));
    }
    ran.sort();
    assert_eq!(ran, names);
}
