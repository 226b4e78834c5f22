use crate::model::Ending::{self, Crashed, Exited, Failed, TimedOut};
use crate::model::SuiteRun;
use crate::runner::fake::{Fake, Silent, suite};
use crate::runner::{Output, RunOptions, Runner, Selection};

/// Also returns the tests of each process.
fn run(tests: &str, select: &Selection) -> (SuiteRun, Vec<String>) {
    let fake = Fake::default();
    let runner = Runner {
        backend: &fake,
        options: &RunOptions::default(),
        reporter: &Silent,
    };
    let mut runs = runner.run(&[suite("api", tests.split(", "))], select, Output::AsGiven);
    (runs.remove(0), fake.calls("run"))
}

fn endings(run: &SuiteRun) -> Vec<(Option<&str>, Ending)> {
    let failures = run.failures();
    failures.map(|it| (it.test.as_deref(), it.ending)).collect()
}

#[test]
fn a_suite_that_ends_in_good_order_runs_once() {
    let (run, processes) = run("a passes, b fails badly", &Selection::All);
    assert_eq!(endings(&run), [(Some("b"), Failed)]);
    assert_eq!(processes, ["a b"]);
}

#[test]
fn each_death_is_named_and_every_test_gets_a_result() {
    let tests = "a passes, b crashes, c passes, d exits, e hangs, f fails badly";
    let (run, _) = run(tests, &Selection::All);
    let expected = [
        ("b", Crashed),
        ("d", Exited),
        ("e", TimedOut),
        ("f", Failed),
    ];
    assert_eq!(endings(&run), expected.map(|(test, it)| (Some(test), it)));
    assert_eq!(run.counts.passed, 2);
}

#[test]
fn a_message_that_died_with_the_process_is_fetched_again() {
    let (run, _) = run("a fails badly, b crashes", &Selection::All);
    assert_eq!(run.failures().next().unwrap().error.message, "fails badly");
}

#[test]
fn a_death_that_no_test_repeats_alone_keeps_the_run_red() {
    let (run, _) = run("a passes, b after a: exits", &Selection::All);
    assert_eq!(endings(&run), [(None, Exited)]);
    assert_eq!(run.failures().next().unwrap().exit_code, Some(0));
}

#[test]
fn recovery_runs_nothing_that_was_not_selected() {
    let only = Selection::Only(["kiln::api a".into(), "kiln::api c".into()].into());
    let (run, processes) = run("a crashes, b passes, c passes", &only);
    assert_eq!(endings(&run), [(Some("a"), Crashed)]);
    assert_eq!(processes, ["a c", "a", "c"]);
}
