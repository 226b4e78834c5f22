//! Targets for what test runners print.

use std::collections::HashSet;
use std::sync::LazyLock;

use clap::ValueEnum;

use super::reads;
use crate::classify::Classifier;
use crate::model::Format;
use crate::model::{Language, Report, Results, Run};
use crate::parse::{BinaryReader, BinaryResults, jenkins, junit, read_log};
use crate::render::render;
use crate::report::{analyse, publish};
use crate::text::LineSplitter;

pub fn rust_log(input: &[u8]) {
    let _ = read_log(input, Some(Language::Rust));
}

pub fn any_log(input: &[u8]) {
    let _ = read_log(input, None);
}

pub fn documents(input: &[u8]) {
    let _ = junit::read(input, None);
    let _ = jenkins::read(input, None);
}

pub fn live(input: &[u8]) {
    for is_rustdoc in [false, true] {
        let at_once = read_live([input], is_rustdoc);
        let in_pieces = read_live(reads(input), is_rustdoc);
        assert_eq!(format!("{at_once:?}"), format!("{in_pieces:?}"));
    }
}

fn read_live<'a>(reads: impl IntoIterator<Item = &'a [u8]>, is_rustdoc: bool) -> BinaryResults {
    let mut reader = BinaryReader::new("kiln", is_rustdoc);
    let mut on_line = |line: &str| {
        reader.line(line);
        let _ = (reader.results_seen(), reader.failures_seen());
    };
    let mut lines = LineSplitter::default();
    for bytes in reads {
        lines.push(bytes, &mut on_line);
    }
    lines.finish(&mut on_line);
    reader.finish()
}

/// A run in which `cracks` fails. What the test printed goes between the two parts.
struct RedRun {
    before: &'static str,
    /// What the runner puts in front of each line that it quotes.
    indent: &'static str,
    after: &'static str,
}

const LIBTEST_CAPTURED: RedRun = RedRun {
    before: "\nrunning 2 tests\ntest fires ... ok\ntest cracks ... FAILED\n\nfailures:\n\n---- cracks stdout ----\n",
    indent: "",
    after: "\n\nfailures:\n    cracks\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n\n",
};
const RED_RUNS: &[RedRun] = &[
    LIBTEST_CAPTURED,
    RedRun {
        before: "\nrunning 2 tests\ntest fires ... ok\n",
        indent: "",
        after: "test cracks ... FAILED\n\nfailures:\n\nfailures:\n    cracks\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n\n",
    },
    RedRun {
        before: "    Starting 1 test across 1 binary\n        FAIL [   0.011s] (1/1) kiln cracks\n  stderr ───\n",
        indent: "    ",
        after: "\n────────────\n     Summary [   0.020s] 1 test run: 0 passed, 1 failed, 0 skipped\n        FAIL [   0.011s] (1/1) kiln cracks\nerror: test run failed\n",
    },
    RedRun {
        before: "=== test session starts ===\ncollected 1 item\n\ntest_kiln.py F    [100%]\n\n=== FAILURES ===\n___ test_cracks ___\ntest_kiln.py:4: in test_cracks\nE   assert 20 == 180\n--- Captured stdout call ---\n",
        indent: "",
        after: "=== short test summary info ===\nFAILED test_kiln.py::test_cracks - assert 20 == 180\n=== 1 failed in 0.01s ===\n",
    },
    RedRun {
        before: "test_cracks (test_kiln.Kiln.test_cracks) ... ",
        indent: "",
        after: "FAIL\n\n======================================================================\nFAIL: test_cracks (test_kiln.Kiln.test_cracks)\n----------------------------------------------------------------------\nAssertionError: 20 != 180\n\n----------------------------------------------------------------------\nRan 1 test in 0.001s\n\nFAILED (failures=1)\n",
    },
    RedRun {
        before: "=== RUN   Test_cracks\n",
        indent: "",
        after: "--- FAIL: Test_cracks (0.00s)\nFAIL\nFAIL\tkiln\t0.036s\nFAIL\n",
    },
    RedRun {
        before: "Test Suite 'Kiln' started at 2026-01-01 10:00:00.000.\nTest Case 'Kiln.test_cracks' started.\n",
        indent: "",
        after: "Kiln.swift:7: error: Kiln.test_cracks : XCTAssertTrue failed\nTest Case 'Kiln.test_cracks' failed (0.002 seconds).\n",
    },
    RedRun {
        before: "◇ Test run started.\n◇ Test cracks() started.\n",
        indent: "",
        after: "✘ Test cracks() recorded an issue at Kiln.swift:4:5: Expectation failed: 2 == 1\n✘ Test cracks() failed after 0.002 seconds with 1 issue.\n✘ Test run with 1 test failed after 0.003 seconds with 1 issue.\n",
    },
];

impl RedRun {
    fn printing(&self, output: &[u8]) -> Vec<u8> {
        let lines = output.split(|&byte| byte == b'\n');
        let quoted = lines.flat_map(|line| [self.indent.as_bytes(), line, b"\n"]);
        let mut log = self.before.as_bytes().to_vec();
        log.extend(quoted.flatten().chain(self.after.as_bytes()));
        log
    }
}

/// Whatever a failing test prints, the run has a failure.
pub fn red_stays_red(output: &[u8]) {
    // Uncaptured output can forge the end of a live suite, and then only the exit code tells.
    let log = LIBTEST_CAPTURED.printing(output);
    let read = read_live([&log[..]], false);
    // The caller takes a suite that has not finished for a dead one.
    let is_red = !read.results.failures.is_empty() || !read.finished;
    assert!(is_red, "live: {}", log.escape_ascii());

    for run in RED_RUNS {
        let log = run.printing(output);
        let results = read_log(&log[..], None).unwrap().unwrap_or_default();
        assert!(!results.failures.is_empty(), "{}", log.escape_ascii());
    }
}

/// Every failure of a log reaches every view of its report.
pub fn report(input: &[u8]) {
    let Ok(Some(results)) = read_log(input, None) else {
        return;
    };
    // A count alone can stand for a thousand failures, which are slow to render and all alike.
    if results.failures.len() > 50 {
        return;
    }
    let report = assembled(&results);
    let names = &report.grouped.failures;
    assert_eq!(names.len(), results.failures.len());
    assert_eq!(names.len(), HashSet::<&String>::from_iter(names).len());
    for &format in Format::value_variants() {
        let mut view = Vec::new();
        render(format, &report, &mut view).unwrap();
        match format {
            Format::Full => {
                let stored: Report = serde_json::from_slice(&view).unwrap();
                assert_eq!(&stored.grouped.failures, names);
            }
            Format::Junit => {
                let read_back = junit::read(&view[..], None).unwrap();
                assert_eq!(read_back.failures.is_empty(), names.is_empty());
            }
            _ => assert!(!view.contains(&0x1b), "{format:?} holds an escape code"),
        }
    }
}

fn assembled(results: &Results) -> Report {
    static CLASSIFIER: LazyLock<Classifier> = LazyLock::new(|| Classifier::new(Vec::new(), false));
    let run = Run {
        complete: true,
        ..Run::default()
    };
    let masker = Default::default();
    publish(
        analyse(results.clone(), run, &CLASSIFIER, &[], &masker),
        &masker,
    )
}
