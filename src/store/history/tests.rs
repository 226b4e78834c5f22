use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::file::HISTORY;
use super::*;
use crate::model::Mark::{Failed, Flaky, Passed};
use crate::model::{Failure, Results, Standing};
use crate::store::Store;

/// A store, and runs of its one suite, `cart`.
struct Fixture(TempDir, Store);

/// A failure is written `NAME:MESSAGE`.
fn report<'a>(failures: impl IntoIterator<Item = &'a str>) -> Report {
    let mut results = Results::default();
    for (name, message) in failures.into_iter().filter_map(|f| f.split_once(':')) {
        let mut failure = Failure {
            suite: "cart".into(),
            test: Some(name.into()),
            ..Failure::default()
        };
        failure.error.message = message.into();
        results.failures.push(failure);
    }
    let mut report = crate::report::tests::assembled(results);
    report.run.started = "2026-03-04T05:06:07Z".parse().unwrap();
    report
}

fn entry(report: &Report) -> Entry<'_> {
    static NO_RERUNS: std::sync::LazyLock<HashMap<TestId, Tally>> =
        std::sync::LazyLock::new(HashMap::new);
    Entry {
        report,
        conditions: None,
        ran: &[],
        reruns: &NO_RERUNS,
    }
}

impl Store {
    fn record(&self, entry: Entry<'_>) -> anyhow::Result<History> {
        let unsaved = self.add_to_history(entry)?;
        let history = unsaved.history.clone();
        unsaved.save().map(|()| history)
    }
}

impl Fixture {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::at(dir.path().into());
        Self(dir, store)
    }

    /// An empty `tree` is unknown. The tests without a message pass.
    fn run(&self, tree: &str, tests: &str) -> History {
        let passed = tests.split(',').filter(|test| !test.contains(':'));
        let passed: Vec<_> = passed.map(str::to_owned).collect();
        let (mut report, conditions) = (report(tests.split(',')), [format!("tree {tree}")]);
        report.run.commit = Some(tree.to_owned());
        let suite = SuiteRecord {
            test_durations: Vec::new(),
            uncaptured: String::new(),
            name: "cart".into(),
            passed,
            duration_seconds: 1.0,
        };
        let entry = Entry {
            conditions: (!tree.is_empty()).then_some(&conditions),
            ran: &[&suite],
            ..entry(&report)
        };
        self.1.record(entry).unwrap()
    }

    fn past(&self, tree: &str, tests: &str) -> Past {
        self.run(tree, tests).past(&"cart a".into()).unwrap()
    }

    fn text(&self) -> String {
        fs::read_to_string(self.0.path().join(HISTORY)).unwrap()
    }
}

fn tally(past: &Past) -> (u32, u32) {
    (
        past.under_same_conditions.passed,
        past.under_same_conditions.failed,
    )
}

#[test]
fn passes_before_the_first_failure_count_under_the_same_conditions() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run("one", "a,b").past(&"cart a".into()), None);
    fixture.run("one", "b:no,a");
    let past = fixture.past("one", "a:no,b");
    assert_eq!((tally(&past), past.was_flaky), ((2, 0), false));
    assert_eq!(past.recent, [Passed, Passed, Failed]);
    let past = fixture.past("one", "a:no,b");
    assert_eq!((tally(&past), past.was_flaky), ((2, 1), true));
    assert_eq!(tally(&fixture.past("two", "a:no,b")), (0, 0));
}

#[test]
fn a_pass_elsewhere_or_a_run_cut_short_proves_nothing() {
    for (tree, tests, next) in [
        ("two", "a,b", "one"),
        ("", "a,b", ""),
        ("one", "b", "one"),
        ("one", "b,c", "one"),
    ] {
        let fixture = Fixture::new();
        fixture.run(tree, tests);
        let history = fixture.run(next, "a:no,b");
        assert_eq!(tally(&history.past(&"cart a".into()).unwrap()), (0, 0));
        assert_eq!(history.trends()[0].flaky_since, None);
    }
}

#[test]
fn a_streak_keeps_its_start_and_notices_a_new_way_to_fail() {
    let fixture = Fixture::new();
    let status = |tree, tests| fixture.run(tree, tests).trends()[0].status;
    assert_eq!(status("one", "a:no"), Standing::New);
    assert_eq!(status("two", "b"), Standing::New);
    assert_eq!(status("two", "a:no"), Standing::Ongoing);
    let past = fixture.past("three", "a:worse");
    assert!(past.is_new_signature);
    assert_eq!(past.failing_since.unwrap().commit.as_deref(), Some("one"));
    assert_eq!(status("four", "a"), Standing::Passing);
    let past = fixture.past("five", "a:no");
    assert!(!past.is_new_signature && !past.was_flaky);
    assert_eq!(past.failing_since.unwrap().commit.as_deref(), Some("five"));
}

#[test]
fn a_rerun_that_passes_makes_a_test_flaky() {
    let (fixture, report) = (Fixture::new(), report(["a:no"]));
    let reruns = &[(
        "cart a".into(),
        Tally {
            passed: 3,
            failed: 1,
        },
    )]
    .into();
    let history = fixture.1.record(Entry {
        reruns,
        ..entry(&report)
    });
    let trend = &history.unwrap().trends()[0];
    assert_eq!((trend.passed, trend.failed), (3, 2));
    assert_eq!(trend.recent, [Flaky]);
    assert!(fixture.past("one", "a:no").was_flaky);
}

#[test]
fn a_doctest_is_followed_to_another_line() {
    let fixture = Fixture::new();
    fixture.run("one", "lib.rs - sum (line 3):no");
    let history = fixture.run("two", "lib.rs - sum (line 9)");
    assert_eq!(history.trends()[0].recent, [Failed, Passed]);
}

#[test]
fn interrupted_runs_and_build_errors_leave_no_record() {
    let (fixture, mut report) = (Fixture::new(), report(["a:no"]));
    report.run.complete = false;
    assert_eq!(fixture.1.record(entry(&report)).unwrap().runs(), 0);
    report.run.complete = true;
    report.per_test_analysis[0].ending = Ending::BuildError;
    assert_eq!(fixture.1.record(entry(&report)).unwrap().trends(), []);
}

#[test]
fn the_file_stays_small_and_keeps_no_conditions_or_passing_names() {
    let fixture = Fixture::new();
    fixture.run("first", "a:no,steady");
    for tree in 0..30 {
        assert!(fixture.text().contains("cart a"));
        fixture.run(&tree.to_string(), "a,steady");
    }
    let text = fixture.text();
    assert!(text.len() < 1_500, "{text}");
    assert!(!["cart", "steady", "tree"].iter().any(|s| text.contains(s)));
    let digest = |fixture: Fixture| fixture.run("one", "a").conditions.remove(0).digest;
    assert_ne!(digest(fixture), digest(Fixture::new()));
}

#[test]
fn a_failure_that_did_not_fit_is_never_taken_for_a_pass() {
    let fixture = Fixture::new();
    let tests: Vec<_> = (0..=MAX_RECORDS).map(|n| format!("t{n}:no")).collect();
    fixture.run("one", &tests.join(","));
    let trends = fixture.run("one", &tests.join(",")).trends();
    assert_eq!(trends.len(), MAX_RECORDS + 1);
    assert!(trends.iter().all(|trend| trend.passed == 0));
    assert_eq!(fixture.1.history().unwrap().tests.len(), MAX_RECORDS);
}

#[test]
fn a_test_that_no_longer_runs_is_forgotten() {
    let (fixture, mut later) = (Fixture::new(), report([]));
    fixture.run("one", "a:no");
    later.run.started = "2026-07-01T00:00:00Z".parse().unwrap();
    fixture.1.record(entry(&later)).unwrap();
    assert_eq!(fixture.1.history().unwrap().trends(), []);
}

#[test]
fn runs_at_once_are_all_counted() {
    let fixture = Fixture::new();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| fixture.run("one", "a:no"));
        }
    });
    assert_eq!(tally(&fixture.past("one", "a:no")), (0, 8));
}

#[test]
fn a_history_of_version_1_goes_on() {
    let fixture = Fixture::new();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stores/v1");
    fs::copy(sample.join(HISTORY), fixture.0.path().join(HISTORY)).unwrap();
    let history = fixture.run("5d41402abc4b", "a:no,rounds_up:off by one,lists_orders:no");
    let past = |id: &str| history.past(&id.into()).unwrap();
    assert_eq!(past("cart a").recent, [Passed, Failed, Passed, Failed]);
    assert!(past("cart a").was_flaky && !past("cart rounds_up").is_new_signature);
    assert_eq!(tally(&past("cart rounds_up")), (0, 3));
    assert_eq!(tally(&past("cart lists_orders")), (3, 0));
}
