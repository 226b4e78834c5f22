//! Reads the JUnit report of a nextest run that we started.

use std::io::{self, BufRead};

use indexmap::IndexMap;

use super::attempt::FailedTry;
use crate::model::{Attempt, Ending, Failure};
use crate::parse::case::Case;
use crate::parse::junit;
use crate::text::BoundedText;

/// What became of one test, or one setup script.
pub struct Reported {
    /// Nextest's id for the binary.
    pub suite: String,
    pub test: String,
    pub attempts: Vec<Attempt>,
    pub seconds: Option<f64>,
    pub stdout: String,
    pub stderr: String,
}

impl Reported {
    pub fn failure(&self) -> Option<&Failure> {
        self.attempts.iter().find_map(Attempt::failure)
    }

    /// Makes its pass on a retry a failure. With `flaky-fail-status = "success"`, the report hides
    /// that nextest does.
    pub fn fail_for_its_retry(&mut self) {
        if let Some(Attempt::Retried(failure)) = self.attempts.first() {
            self.attempts = vec![Attempt::Failed(failure.clone())];
        }
    }

    fn gravity(&self) -> u8 {
        match self.attempts.first() {
            None | Some(Attempt::Ignored(_)) => 0,
            Some(Attempt::Passed) => 1,
            Some(Attempt::Retried(_)) => 2,
            Some(Attempt::Failed(_)) => 3,
        }
    }
}

/// One entry for each test. Of a stress run's rounds, the first of the worst counts.
pub fn read(input: impl BufRead) -> io::Result<Vec<Reported>> {
    let mut tests: IndexMap<_, Reported> = IndexMap::new();
    for test in junit::cases(input)?.into_iter().map(reported) {
        let key = (test.suite.clone(), test.test.clone());
        if (tests.get(&key)).is_none_or(|earlier| earlier.gravity() < test.gravity()) {
            tests.insert(key, test);
        }
    }
    Ok(tests.into_values().collect())
}

fn reported(case: Case) -> Reported {
    let attempts = match (&case.retried, case.problems.is_empty()) {
        _ if case.is_skipped => vec![Attempt::Ignored(None)],
        (None, true) => vec![Attempt::Passed],
        (Some(first), true) => vec![Attempt::Retried(failure(first).into()), Attempt::Passed],
        // `flaky-result = "fail"`
        (Some(first), false) => vec![Attempt::Failed(failure(first).into())],
        (None, false) => vec![Attempt::Failed(failure(&case).into())],
    };
    Reported {
        suite: case.class_name,
        test: case.name,
        attempts,
        seconds: case.seconds,
        stdout: case.stdout,
        stderr: case.stderr,
    }
}

fn failure(case: &Case) -> Failure {
    let problem = case.problems.first();
    let (kind, words) = problem.map_or(("", ""), |it| (&it.kind, &it.message));
    // A test that fails and also leaks has failed for its own reason.
    let kind = kind.trim_end_matches(" (leaked handles)");
    let exit_code = kind
        .rsplit_once("exit code ")
        .and_then(|it| it.1.parse().ok());
    let signal = words
        .rsplit_once("(SIG")
        .map(|it| format!("SIG{}", it.1.trim_end_matches(')')));
    let has_a_verdict = case.stdout.contains("test result: ") || exit_code == Some(101);
    let (ending, label) = match kind {
        _ if kind.contains("timeout") => (Ending::TimedOut, "TIMEOUT".to_owned()),
        _ if kind.contains("abort") => (Ending::Crashed, signal.unwrap_or("ABORT".to_owned())),
        _ if kind.contains("leaked") => (Ending::Failed, "LEAK-FAIL".to_owned()),
        _ if exit_code.is_some() && !has_a_verdict => (Ending::Exited, kind.to_owned()),
        _ => (Ending::Failed, kind.to_owned()),
    };
    let mut output = BoundedText::default();
    // A profile may keep the streams out of its report, and then only the description is left.
    let description = problem.filter(|_| case.stdout.is_empty() && case.stderr.is_empty());
    let texts = [&case.stdout, &case.stderr]
        .into_iter()
        .chain(description.map(|it| &it.body));
    texts
        .flat_map(|text| text.lines())
        .for_each(|line| output.push_line(line));
    let attempt = FailedTry {
        binary: case.class_name.clone(),
        test: Some(case.name.clone()),
        ending,
        label,
        code: None,
        output,
    };
    Failure {
        // Any other code is from something around the test, such as a sanitizer.
        exit_code: exit_code.filter(|&code| code != 101),
        ..attempt.into_failure()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(kind: Option<&str>) -> String {
        let problem = kind.map_or(String::new(), |kind| format!("<failure type='{kind}'/>"));
        format!(
            "<testsuite><testcase name='serves' classname='kiln'>{problem}<system-err>\
             thread 'serves' panicked at src/lib.rs:4:5:\nwrong total\n</system-err></testcase></testsuite>"
        )
    }

    fn report(cases: &[String]) -> Vec<Reported> {
        read(format!("<testsuites>{}</testsuites>", cases.concat()).as_bytes()).unwrap()
    }

    #[test]
    fn a_leak_is_the_error_only_of_a_test_that_passed() {
        let failure = |kind: &str| report(&[case(Some(kind))])[0].failure().unwrap().clone();
        for kind in [
            "test failure with exit code 101",
            "test failure with exit code 3",
            "test abort",
        ] {
            assert_eq!(failure(&format!("{kind} (leaked handles)")), failure(kind));
        }
        let leaky = failure("test failure with exit code 101 (leaked handles)");
        assert_eq!(leaky.error.message, "wrong total");
        let only_leaky =
            failure("test exited with code 0, but leaked handles so was marked failed");
        assert_eq!(only_leaky.error.message, "nextest reported LEAK-FAIL");
    }

    #[test]
    fn the_rounds_of_a_stress_run_are_one_test_that_fails_if_any_does() {
        let failed = case(Some("test failure with exit code 101"));
        let tests = report(&[case(None), failed, case(None)]);
        assert_eq!(tests.len(), 1);
        assert!(tests[0].failure().is_some());
    }
}
