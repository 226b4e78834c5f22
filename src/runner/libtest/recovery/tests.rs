use crate::model::Ending::{self, Crashed, Exited, Failed, TimedOut};
use crate::model::{Failure, SuiteRun};
use crate::runner::fake::{Fake, Silent, suite};
use crate::runner::libtest::lost_errors;
use crate::runner::{Job, Opens, Output, RunOptions, Runner, Selection};

/// Also returns the tests of each process.
fn run(tests: &str, select: &Selection) -> (SuiteRun, Vec<String>) {
    run_with(tests, select, &[])
}

fn run_with(tests: &str, select: &Selection, args: &[&str]) -> (SuiteRun, Vec<String>) {
    let mut suite = suite("api", tests.split(", "));
    suite.test_args = args.iter().map(Into::into).collect();
    let fake = Fake::default();
    let runner = Runner {
        backend: &fake,
        options: &RunOptions::default(),
        reporter: &Silent,
    };
    let mut runs = runner.run(&[suite], select, Output::AsGiven);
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

fn on_two_threads(tests: &str) -> (SuiteRun, Vec<String>) {
    run_with(tests, &Selection::All, &["--test-threads=2"])
}

#[test]
fn tests_that_hang_together_share_one_wait() {
    let (run, mut processes) = on_two_threads("a hangs, b hangs, c hangs, d passes, e hangs");
    let hung = ["a", "b", "c", "e"].map(|test| (Some(test), TimedOut));
    assert_eq!(endings(&run), hung);
    assert_eq!(run.counts.passed, 1);
    assert!(
        run.failures()
            .all(|it| it.error.message.contains("may only be waiting"))
    );
    processes.sort();
    assert_eq!(processes, ["a b c d e", "c d e"]);
}

#[test]
fn the_rerun_of_tests_that_hang_together_has_their_company() {
    let (run, _) = on_two_threads("a passes, b after a: hangs, c after a: hangs");
    assert_eq!(
        endings(&run),
        [(Some("b"), TimedOut), (Some("c"), TimedOut)]
    );
    assert!(run.failures().all(|it| it.needs_company));
}

#[test]
fn an_error_that_a_second_try_does_not_give_is_said_to_be_lost() {
    let suite = suite("api", ["a fails badly", "b passes", "c hangs"]);
    let mut failures = ["a", "b", "c"].map(|test| Failure {
        test: Some(test.to_owned()),
        ..Failure::default()
    });
    let job = Job {
        output: Output::AsGiven,
        options: &RunOptions::default(),
        reporter: &Silent,
        opens: &Opens::default(),
    };
    let warnings = lost_errors::fetch(&Fake::default(), &suite, failures.iter_mut().collect(), job);
    assert_eq!(failures[0].error.message, "fails badly");
    assert!(warnings[0].ends_with("of b, which failed, and a second try passed"));
    assert!(warnings[1].ends_with("of c, which failed, and a second try gave no result"));
}

#[test]
fn the_only_test_that_is_stuck_is_named_even_if_it_ends_alone() {
    let (run, _) = on_two_threads("a passes, b after a: hangs");
    assert_eq!(endings(&run), [(Some("b"), TimedOut)]);
    assert_eq!(run.counts.passed, 1);
}
