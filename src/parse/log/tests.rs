use super::read_log;
use crate::model::{Ending, Failure};

const LOGS: [&str; 6] = [
    include_str!("../../../testdata/logs/pretty.log"),
    include_str!("../../../testdata/logs/nocapture.log"),
    include_str!("../../../testdata/logs/quoted-suite.log"),
    include_str!("../../../testdata/logs/segfault.log"),
    include_str!("../../../testdata/logs/json.log"),
    include_str!("../../../testdata/logs/test-build-errors.log"),
];

fn failures(log: &str) -> Vec<Failure> {
    read_log(log.as_bytes(), None).unwrap().unwrap().failures
}

#[test]
fn prose_is_not_recognised() {
    let prose = b"error: no such file\nRunning late\nthe test ... ok\n";
    assert_eq!(read_log(&prose[..], None).unwrap(), None);
}

#[test]
fn a_rerun_command_is_quoted_for_the_shell() {
    let log = LOGS[0].replace("fires", "$(fires) twice");
    let rerun = failures(&log).remove(0).rerun;
    assert_eq!(
        rerun.unwrap(),
        "cargo test --lib -- --exact '$(fires) twice'"
    );
}

#[test]
fn each_unit_gets_the_errors_in_its_own_file() {
    let failures = failures(LOGS[5]);
    assert_eq!(failures[0].suite, "kiln (test soak)");
    assert_eq!(
        failures[0].error.location.as_ref().unwrap().file,
        "tests/soak.rs"
    );
    assert_eq!(failures[0].markers, ["test code"]);
}

#[test]
fn a_librarys_test_build_alone_is_not_called_test_code() {
    let log = "error[E0308]: mismatched types\n --> src/lib.rs:2:5\n\
               error: could not compile `kiln` (lib test) due to 1 previous error\n";
    assert!(failures(log)[0].markers.is_empty());
}

#[test]
fn a_build_script_fails_with_its_own_panic() {
    let log = "error: failed to run custom build command for `kiln-sys v1.0.0`\n\nCaused by:\n  \
               process didn't exit successfully: `build-script-build` (exit status: 101)\n  \
               --- stderr\n  thread 'main' panicked at build.rs:2:5:\n  no thermocouple\n";
    let failure = failures(log).remove(0);
    assert_eq!(
        (&*failure.suite, failure.ending),
        ("kiln-sys (build script)", Ending::BuildError)
    );
    assert!(failure.error.trusted.ends_with("\nno thermocouple"));
}

#[test]
fn services_are_kept_apart() {
    let interleaved =
        |line| format!("tests-1  | {line}\ndb-1     | test result: ok. 0 passed; 0 failed\n");
    assert_eq!(
        failures(&LOGS[0].lines().map(interleaved).collect::<String>()),
        failures(LOGS[0])
    );
}

#[test]
fn the_lines_that_buildx_repeats_count_once() {
    let with = |prefix: &str| {
        LOGS[0]
            .lines()
            .map(|line| format!("{prefix}{line}\n"))
            .collect::<String>()
    };
    assert_eq!(
        failures(&(with("#4 0.512 ") + "------\n" + &with("0.512 "))),
        failures(LOGS[0])
    );
    assert_eq!(failures(&with("0.512 ")), failures(LOGS[0]));
}

#[test]
fn a_test_that_fails_in_two_ways_is_listed_for_each_job() {
    let job = |name: &str, message: &str| {
        let log = format!(
            "running 1 test\ntest a ... FAILED\n\nfailures:\n\n---- a stdout ----\nError: {message}"
        );
        log.lines()
            .map(|line| format!("{name}\tTest\t2025-01-02T03:04:05.6Z {line}\n"))
            .collect::<String>()
    };
    let suites = |log: String| {
        failures(&log)
            .into_iter()
            .map(|failure| failure.suite)
            .collect::<Vec<_>>()
    };
    assert_eq!(suites(job("linux", "1") + &job("mac", "1")), [""]);
    assert_eq!(
        suites(job("linux", "1") + &job("mac", "2")),
        ["linux", "mac"]
    );
}

#[test]
fn prose_around_a_paste_is_not_log() {
    let fenced = format!(
        "Last week it was:\n\ntest old ... FAILED\n\n```text\n{}```\n",
        LOGS[0]
    );
    assert_eq!(failures(&fenced), failures(LOGS[0]));
    let indented: String = LOGS[0]
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    assert_eq!(
        failures(&format!("I get:\n\n{indented}")),
        failures(LOGS[0])
    );
}

#[test]
fn a_fence_in_a_log_hides_nothing() {
    assert_eq!(
        failures(&format!("```\ntest a ... ok\n```\n{}", LOGS[0])),
        failures(LOGS[0])
    );
}

fn names(log: &str) -> Vec<String> {
    let names = failures(log).into_iter().map(|failure| failure.test);
    names.map(Option::unwrap_or_default).collect()
}

const GO: &str = "--- FAIL: TestFan (0.00s)\nFAIL\nFAIL\tkiln\t0.1s\n";

#[test]
fn another_runner_is_read_after_a_cut_but_not_inside_a_tests_output() {
    let (cut, rest) = LOGS[0].split_once("---- reads_probe").unwrap();
    assert_eq!(
        names(&format!("{cut}{GO}")),
        ["fires", "reads_probe", "TestFan"]
    );
    assert_eq!(
        names(&format!("{cut}{GO}---- reads_probe{rest}")),
        ["fires", "reads_probe"]
    );

    let cut = "        FAIL [   0.004s] kiln fires\n--- STDERR:              kiln fires ---\n";
    assert_eq!(names(&format!("{cut}{GO}")), ["fires", "TestFan"]);
    assert_eq!(
        names(&format!("{cut}{GO}error: test run failed\n")),
        ["fires"]
    );
}

#[test]
fn nextests_json_after_cargo_test_is_read_once() {
    let json = r#"{"type":"suite","event":"started","test_count":1}
{"type":"test","event":"failed","name":"kiln::kiln$soaks"}
{"type":"suite","event":"failed","passed":0,"failed":1}"#;
    assert_eq!(
        names(&format!("{}{json}", LOGS[0])),
        ["soaks", "fires", "reads_probe"]
    );
}

#[test]
fn spaces_at_the_ends_of_lines_change_nothing() {
    for log in [LOGS[4], include_str!("../../../testdata/logs/go-plain.log")] {
        assert_eq!(names(&log.replace('\n', "  \n")), names(log));
    }
}

#[test]
fn events_are_read_however_a_script_spaced_them() {
    assert_eq!(names(&LOGS[4].replace("{ ", "{")), names(LOGS[4]));
}

#[test]
fn xcodebuilds_closing_list_adds_only_new_tests() {
    let list = "Failing tests:\n\tTide.testEbb()\n\t-[Tide testFlow]\n\n** TEST FAILED **\n";
    let earlier = "Test Case '-[App.Tide testEbb]' failed (0.002 seconds).\n";
    for log in [list, &format!("{earlier}{list}")] {
        assert_eq!(names(log), ["Tide.testEbb", "Tide.testFlow"]);
    }
    let display_name = "✘ Test \"Tides turn\" failed after 0.1 seconds with 1 issue.\n";
    assert_eq!(
        names(&format!("{display_name}Failing tests:\n\tTide.turns()\n")),
        ["Tides turn"]
    );
}

#[test]
fn gotestsums_summary_names_each_failure_once() {
    let done = "DONE 3 tests, 2 failures in 0.4s\n";
    let summary = format!(
        "=== Failed\n=== FAIL: . TestFan/fast (0.00s)\n    fan_test.go:3: got 1\n\n\
         === FAIL: . TestFan (0.00s)\n\n{done}"
    );
    let verbose =
        "--- FAIL: TestFan (0.00s)\n    --- FAIL: TestFan/fast (0.00s)\nFAIL\tkiln\t0.1s\n";
    assert_eq!(names(&summary), ["TestFan/fast"]);
    assert_eq!(names(&format!("{verbose}{summary}")), ["TestFan/fast"]);
    assert_eq!(failures(done)[0].ending, Ending::Unnamed);
}

#[test]
fn ignored_tests_beyond_the_limit_are_only_counted() {
    let all = crate::parse::ignored::MAX_NAMED + 1;
    for line in [
        "test t@ ... ignored\n",
        "--- SKIP: Test@ (0.00s)\n",
        "t.py::test_@ SKIPPED (no) [ 50%]\n",
    ] {
        let log: String = (0..all)
            .map(|n| line.replace('@', &n.to_string()))
            .collect();
        let results = read_log(log.as_bytes(), None).unwrap().unwrap();
        assert_eq!(
            (results.ignored.len(), results.counts.ignored),
            (all - 1, all as u64)
        );
    }
}

#[test]
fn a_log_that_starts_inside_nextests_quotation_lists_the_test_once() {
    let log = include_str!("../../../testdata/logs/nextest-old-final-output.log");
    assert_eq!(
        names(&log[log.find("running 1 test").unwrap()..]),
        ["reports"]
    );
}

#[test]
fn a_jenkins_report_counts_the_skips_that_it_does_not_name() {
    let all = crate::parse::ignored::MAX_NAMED + 1;
    let skips = r#"{"name":"a","status":"SKIPPED"},"#.repeat(all);
    let log = format!(r#"{{"suites":[{{"cases":[{skips}{{"name":"b","status":"FAILED"}}]}}]}}"#);
    let results = read_log(log.as_bytes(), None).unwrap().unwrap();
    assert_eq!(
        (results.counts.ignored, results.failures.len()),
        (all as u64, 1)
    );
}

#[test]
fn memory_does_not_follow_the_counts_that_a_log_claims() {
    let result = "test result: FAILED. 0 passed; 9999 failed\n";
    let suite = format!("running 9999 tests\n{result}");
    for (start, claim) in [
        ("", result),
        ("", &suite),
        ("running 1 test\n", &suite),
        ("", "=== 9999 failed in 1s ===\n"),
        ("", "FAILED (failures=9999)\n"),
        ("", "Summary [ 1s] 9999 tests run: 9999 failed\n"),
    ] {
        let listed = failures(&format!("{start}{}", claim.repeat(20))).len();
        assert!((1000..2100).contains(&listed), "{listed} for {claim}");
    }
}

#[test]
fn a_broken_go_package_is_not_copied_without_end() {
    let mut log = "# kiln\nkiln.go:1:1: undefined: oven\n".to_owned();
    log.extend((0..1100).map(|number| format!("FAIL\tuser{number} [build failed]\n")));
    let failures = failures(&log);
    let copies = failures.iter().filter(|it| it.output.contains("oven"));
    assert_eq!((failures.len(), copies.count()), (1100, 1000));
}

/// Reading the whole line again for each prefix would take minutes.
#[test]
fn a_line_of_nothing_but_prefixes_is_read_in_one_pass() {
    let line = "> ".repeat(450_000);
    for end in ["\n", "a\rb\n"] {
        assert_eq!(
            read_log(format!("{line}{end}\n.").as_bytes(), None).unwrap(),
            None
        );
    }
}

#[test]
fn a_line_of_json_before_a_log_is_no_jenkins_report() {
    for start in [
        r#"{"level":"info","suites":3}"#,
        r#"{"level":"info","suites":["unit"]}"#,
        "{\n  \"childReports\": true\n}",
        "{\"level\":\"info\"}\n{\"suites\":3}",
        r#"{worker 1} runs "suites""#,
        "```json\n{\"suites\":3}\n```",
    ] {
        for log in [LOGS[0], LOGS[4]] {
            assert_eq!(names(&format!("{start}\n{log}")), names(log), "{start}");
        }
    }
}

#[test]
fn a_broken_jenkins_report_is_not_read_for_the_output_that_it_quotes() {
    let green = r"running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed\n";
    let start = format!(r#"{{"suites":[{{"stdout":"{green}","cases":[{{"status":"#);
    for end in ["", r#""NEW"}]}]}"#, "\"FAILED\"}]}]}\n200 OK"] {
        assert!(read_log(format!("{start}{end}").as_bytes(), None).is_err());
    }
}

#[test]
fn a_long_log_is_read_behind_a_margin_as_a_short_one_is() {
    let nextest = include_str!("../../../testdata/logs/nextest-retries-then-doctests.log");
    let padding = format!("{}\n", "note ".repeat(200)).repeat(super::START / 1000);
    let errors = |log: &str| -> Vec<_> {
        let all = failures(log).into_iter();
        all.map(|one| (one.suite, one.test, one.error.location))
            .collect()
    };
    for log in [LOGS[0], nextest] {
        for margin in ["    ", "remote: ", "2026-03-04T10:15:32.1234567Z     "] {
            for long in [format!("{log}{padding}"), format!("{padding}{log}")] {
                let lines = long.lines().map(|line| format!("{margin}{line}\n"));
                assert_eq!(errors(&lines.collect::<String>()), errors(log), "{margin}");
            }
        }
    }
}

#[test]
fn a_long_green_log_may_quote_a_red_one() {
    let quoted =
        "    running 1 test\n    test b ... FAILED\n    test result: FAILED. 0 passed; 1 failed\n";
    let padding = "note\n".repeat(super::START / 5);
    for (start, end) in [
        (
            "running 1 test",
            "test a ... ok\n\ntest result: ok. 1 passed; 0 failed",
        ),
        (
            "=== RUN   TestA",
            "--- PASS: TestA (0.00s)\nPASS\nok  \tkiln\t0.1s",
        ),
    ] {
        assert_eq!(failures(&format!("{start}\n{quoted}{padding}{end}\n")), []);
    }
}

#[test]
fn an_open_line_with_a_padded_name_owns_the_panic_after_it() {
    for thread in ["'main'", "'main' (71)"] {
        let panic = format!("thread {thread} panicked at src/glaze.rs:3:9:\nwet\n");
        let log = format!("test glaze::<Matt>::dries      ... \n{panic}");
        let test = failures(&log).remove(0).test;
        assert_eq!(test.as_deref(), Some("glaze::<Matt>::dries"));
    }
}
