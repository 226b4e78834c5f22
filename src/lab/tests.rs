//! The lab on a fake backend, in a real repository.

use std::cell::RefCell;
use std::path::Path;

use regex::Regex;
use tempfile::TempDir;

use super::*;
use crate::cargo::{CargoArgs, Workspace};
use crate::classify::Classifier;
use crate::diagnose::Effort;
use crate::git::Tree;
use crate::model::{
    Cause, Edits, Match, ReproOutcome, ReproVerdict, Seen, Snapshot, Target, TargetKind,
};
use crate::report::tests::analysed;
use crate::repro::Bug;
use crate::runner::Selection;
use crate::runner::fake::{Fake, PACKAGE, Silent};

struct Fixture {
    dir: TempDir,
    repo: Repo,
    fake: Fake,
}

impl Fixture {
    /// `committed` is the base's `tests.txt`, and `working` the working tree's.
    fn new(committed: &str, working: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let root = dir.path().join("kiln");
        std::fs::create_dir(&root).unwrap();
        std::fs::write(root.join("tests.txt"), committed).unwrap();
        let repo = Repo::with_one_commit(&root);
        std::fs::write(root.join("tests.txt"), working).unwrap();
        let fake = Fake::default();
        Self { dir, repo, fake }
    }

    fn lab(&self) -> Lab<'_> {
        let root = self.repo.root();
        let project = Project::new(
            CargoArgs::default(),
            Workspace::assumed_at(root),
            root.into(),
        );
        let mut lab = Lab::new(&self.fake, &Silent, project, Some(&self.repo));
        lab.cache = Some(self.dir.path().join("cache"));
        lab
    }

    fn tree(&self, tests: &str) -> Tree {
        let edits = Edits::from([(Path::new("tests.txt").into(), Some(tests.into()))]);
        self.repo.working_tree().unwrap().edited(&edits)
    }
}

fn in_sandbox<'a>(tree: &'a Tree, targets: &[&str]) -> Scenario<'a> {
    let target = |name: &&str| Target::new(PACKAGE, TargetKind::Test, name);
    Scenario {
        place: Place::sandbox(Slot::Work, tree),
        targets: targets.iter().map(target).collect(),
        ..Scenario::default()
    }
}

#[test]
fn a_repeat_builds_nothing_and_another_tree_is_built_afresh() {
    let fixture = Fixture::new("", "");
    let (red, green) = (fixture.tree("api a fails"), fixture.tree("api a passes"));
    let mut lab = fixture.lab();
    let failures = [&red, &red, &green].map(|tree| {
        let observation = lab.run(&in_sandbox(tree, &["api"])).unwrap();
        observation.failures().count()
    });
    assert_eq!(failures, [1, 1, 0]);
    assert_eq!(fixture.fake.calls("build"), ["api", "api"]);
}

#[test]
fn a_broken_or_missing_target_costs_only_its_own_results() {
    let fixture = Fixture::new(
        "",
        "a t fails one\nb t fails one\nc t fails one\nd t fails one",
    );
    let tree = fixture.tree("a t fails one\nb broken\nd t fails two");
    let mut lab = fixture.lab();
    let known = lab.run(&Scenario::default()).unwrap();
    let other = lab.run(&in_sandbox(&tree, &["a", "b", "c", "d"])).unwrap();
    let seen = Vec::from_iter(known.failures().map(|it| compare::seen(it, &other)));
    use {Match::*, Seen::*};
    assert!(
        matches!(
            seen[..],
            [Failed(Same), NoResult(_), Absent, Failed(SamePlace)]
        ),
        "{seen:?}"
    );
}

#[test]
fn conditions_hold_for_one_scenario_and_cost_no_build() {
    let fixture = Fixture::new("", "");
    let tree = fixture.tree("api a GLAZE=matt: fails\napi b --test-threads=3: fails");
    let mut lab = fixture.lab();
    let mut failing = |variables: &[(&str, &str)], threads| {
        let mut scenario = in_sandbox(&tree, &["api"]);
        scenario.conditions.threads = threads;
        for &(name, value) in variables {
            scenario
                .conditions
                .variables
                .insert(name.into(), value.into());
        }
        let observation = lab.run(&scenario).unwrap();
        Vec::from_iter(observation.failures().flat_map(|it| it.test.clone()))
    };
    assert_eq!(failing(&[("GLAZE", "matt")], None), ["a"]);
    assert_eq!(failing(&[], Some(3)), ["b"]);
    assert!(failing(&[], None).is_empty());
    assert_eq!(fixture.fake.calls("build"), ["api"]);
}

#[test]
fn a_test_that_our_own_limit_stops_is_named_once_and_only_in_the_working_tree() {
    #[derive(Default)]
    struct Warnings(RefCell<Vec<String>>);
    impl Reporter for Warnings {
        fn report(&self, event: Event<'_>) {
            if let Event::Warning(warning) = event {
                self.0.borrow_mut().push(warning.to_string());
            }
        }
    }
    let (fixture, warnings) = (Fixture::new("", "api a hangs"), Warnings::default());
    let tree = fixture.tree("api b hangs");
    let mut lab = fixture.lab();
    (lab.reporter, lab.stops) = (&warnings, Some(Stops::default()));
    for scenario in [
        in_sandbox(&tree, &[]),
        Scenario::default(),
        Scenario::default(),
    ] {
        assert_eq!(lab.run(&scenario).unwrap().failures().count(), 1);
    }
    let warnings = warnings.0.take();
    assert!(
        matches!(&warnings[..], [only] if only.starts_with("a run of `kiln::api a` was stopped")),
        "{warnings:?}"
    );
}

#[test]
fn a_diagnosis_tells_a_regression_from_a_flake_and_from_interference() {
    let others = "api b once: fails\napi c passes\napi d after c: fails";
    let fixture = Fixture::new(
        &format!("api a passes\n{others}"),
        &format!("api a fails\n{others}"),
    );
    let (repo, mut lab) = (&fixture.repo, fixture.lab());
    let observation = lab.run(&Scenario::default()).unwrap();
    let mut analysis = analysed(observation.results(), &[]);
    let tested = Tested {
        place: Place::WorkingTree,
        select: &Selection::All,
        observation: &observation,
        origin: Ok(Origin {
            head: None,
            repo,
            tree: repo.working_tree().unwrap(),
            base: repo.base(Some("HEAD")).unwrap().into(),
            earlier_base: None,
        }),
        is_unchanged: &|| true,
    };
    let options = DiagnoseOptions {
        keep_reproducer: &|_, _, _| None,
        may_look_back: false,
        effort: Effort {
            reruns: 2,
            may_allow: false,
        },
        budget: None,
        spec: &Default::default(),
        passed_before: &|_, _| false,
        classifier: &Classifier::new(Vec::new(), false),
    };
    diagnose(&mut lab, tested, &options, &mut analysis).unwrap();
    let found = Vec::from_iter(analysis.cases.into_iter().flat_map(|case| case.diagnosis));
    let causes = Vec::from_iter(found.iter().map(|it| it.cause));
    assert_eq!(causes, [Cause::ProductBug, Cause::Flaky, Cause::TestBug]);
    assert_eq!(found[2].caused_by, ["c"]);
}

#[test]
fn an_old_test_counts_against_a_patch_only_if_the_patch_makes_it_fail() {
    let tests = |a: &str, b: &str| format!("api a {a}\napi b {b}\napi c in a copy: fails");
    let fixture = Fixture::new("", &tests("passes", "passes"));
    let mut lab = fixture.lab();
    let (own, patched) = (Observation::default(), fixture.repo.working_tree().unwrap());
    let graft = fixture.tree(&tests("fails", "once: fails"));
    let old = run_base_tests(&mut lab, &own, &patched, &graft).unwrap();
    let blamed = Vec::from_iter(old.failures.iter().map(|it| it.id().to_string()));
    assert_eq!(blamed, ["kiln::api a"]);
    assert_eq!(old.warnings.len(), 2, "{:?}", old.warnings);
}

#[test]
fn a_reproducer_is_judged_with_and_without_its_fix() {
    use {ReproOutcome::*, ReproVerdict::*};
    let symptom = Regex::new("glaze").ok();
    for (unfixed, fixed, expected) in [
        (
            "a fails glaze",
            Some("a passes"),
            (Reproduced, RelatedRuntimeError),
        ),
        ("a fails glaze", None, (Reproduced, RelatedRuntimeError)),
        (
            "a fails glaze",
            Some("a fails glaze"),
            (NotReproduced, UnrelatedRuntimeError),
        ),
        (
            "a fails glaze",
            Some("a fails clay"),
            (Candidate, RelatedRuntimeError),
        ),
        (
            "a fails glaze",
            Some("broken"),
            (Candidate, RelatedRuntimeError),
        ),
        ("a fails clay", None, (NotReproduced, UnrelatedRuntimeError)),
        (
            "a once: fails glaze",
            None,
            (Candidate, FlakyOrNondeterministic),
        ),
        ("a passes", None, (NotReproduced, Pass)),
        ("b passes", None, (NotReproduced, TestDiscoveryError)),
        ("broken", None, (NotReproduced, CompileError)),
    ] {
        let fixture = Fixture::new("", &format!("api {unfixed}"));
        let fix = fixed.map(|fixed| Fix {
            unfixed: fixture.repo.working_tree().unwrap(),
            fixed: fixture.tree(&format!("api {fixed}")),
        });
        let reproducer = Reproducer {
            test: "a",
            bug: &Bug {
                expect: symptom.clone(),
                through: None,
                expect_hang: false,
                has_fix: fix.is_some(),
            },
            runs: 3,
            classifier: &Classifier::new(Vec::new(), false),
            catalog: None,
        };
        let record = reproducer.run(&mut fixture.lab(), fix.as_ref()).unwrap();
        let found = (record.verdict, record.outcome);
        assert_eq!(found, expected, "{unfixed} {fixed:?}: {}", record.reason);
    }
}
