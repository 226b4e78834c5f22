//! What a test prints, as a ground for refusing an excuse.

use super::*;
use crate::text::BoundedText;

/// A test that fails alike wherever `print` gives it an output. That gets the number of the run.
fn diagnosed(print: impl Fn(&Experiment, Scope, u32) -> Option<String>) -> (Diagnosis, u32) {
    let original = print(&AGAIN, Scope::Suite, 0).unwrap();
    let mut facts = Project::red().facts;
    facts.printed = Some(printed_once(&original));
    let mut runs = 0;
    investigate_printing(&mut facts, true, |experiment, scope| {
        runs += 1;
        match print(experiment, scope, runs) {
            Some(output) => (ALIKE, output),
            None => (PASSED, String::new()),
        }
    });
    (diagnose(&facts), runs)
}

/// `%` becomes a number that is another in each run, and `@` such a name.
fn with_noise(text: &str, run: u32) -> String {
    let number = (1000 + 7 * run).to_string();
    let name = "x".repeat(run as usize + 1);
    text.replace('%', &number).replace('@', &name)
}

/// The line for which a steady failure is not excused.
#[track_caller]
fn new_line<'a>(at_base: &str, now: &'a str) -> Option<&'a str> {
    let (diagnosis, _) = diagnosed(|experiment, _, run| {
        let text = if *experiment == BASE { at_base } else { now };
        Some(with_noise(text, run))
    });
    let is_excused = diagnosis.precedent.is_some();
    assert_eq!(is_excused, diagnosis.new_line.is_none(), "{diagnosis:#?}");
    now.lines().nth(diagnosis.new_line?)
}

#[test]
fn a_new_bad_case_is_found_whatever_else_is_on_its_line() {
    // The last line is the new one.
    for (at_base, now) in [
        ("", "case 5 failed"),
        ("case 3 failed", "case 3 failed\ncase 5 failed"),
        ("case 3 failed", "case 5 failed"),
        ("failed", "failed\nfailed"),
        ("case 3 failed in %ms", "case 5 failed in %ms"),
        ("% failed", "% failed\n% failed"),
        ("tea failed in /tmp/@", "milk failed in /tmp/@"),
        ("failed in /tmp/@", "failed in /tmp/@\nfailed in /tmp/y@"),
        ("3 bad %\n3 ok %\n5 ok %", "3 ok %\n3 ok %\n5 bad %"),
        ("tea bad %\nmilk ok %", "milk bad %"),
        ("add(1, 2)\nadd(2, 1)", "add(1, 1)"),
        ("..F.", "..FF"),
        ("rows.txt:3 failed", "rows.txt:5 failed"),
        ("bad at a.rs:3:1", "bad at a.rs:3:1\nbad at a.rs:9:1"),
        ("", "stack backtrace:\n   0: f\n      at a.rs:1\n  5 failed"),
    ] {
        assert_eq!(new_line(at_base, now), now.lines().last(), "{now}");
    }
    assert_eq!(new_line("3 bad", "1 bad\n3 bad"), Some("1 bad"));
}

#[test]
fn noise_moved_lines_and_mended_cases_are_nothing_new() {
    for (at_base, now) in [
        ("case 3 failed\ncase 5 failed", "case 5 failed"),
        ("a\nb", "b\n\na"),
        (
            "took 1.%ms at 0x%f in /tmp/@",
            "took 2.%ms at 0x%f in /tmp/@",
        ),
        ("[src/lib.rs:10:5] n = 1", "[src/lib.rs:12:9] n = 1"),
        ("file: \"a.rs\", line: 1 }", "file: \"a.rs\", line: 2 }"),
        ("in a.rs - f (line 3)", "in a.rs - f (line 4)"),
        ("thread 't' (7) panicked", "thread 't' (8) panicked"),
        ("", "note: run with `RUST_BACKTRACE=1` environment variable"),
        ("", "stack backtrace:\n   0: renamed\n      at ./b.rs:1:2"),
    ] {
        assert_eq!(new_line(at_base, now), None, "{now}");
    }
}

#[test]
fn a_clock_is_nothing_new_whenever_it_ticks() {
    for runs_a_tick in 1..30 {
        for phase in 0..runs_a_tick {
            let time = |run| format!("12:{} started", 20 + (run + phase) / runs_a_tick);
            let (diagnosis, _) = diagnosed(|_, _, run| Some(time(run)));
            assert_eq!(diagnosis.precedent, Some(Precedent::Steady));
        }
    }
}

#[test]
fn noise_with_few_values_is_nothing_new() {
    use proptest::prelude::RngExt;
    let rng = std::cell::RefCell::new(simulation::rng());
    for _ in 0..100 {
        let (diagnosis, _) = diagnosed(|_, _, _| {
            let line = |step| format!("step {step}: {}ms\n", rng.borrow_mut().random_range(0..3));
            Some((0..20).map(line).collect())
        });
        assert_eq!(diagnosis.precedent, Some(Precedent::Steady));
    }
}

#[test]
fn a_case_that_fails_only_beside_other_tests_is_new() {
    let (diagnosis, _) = diagnosed(|experiment, scope, _| {
        let is_upset = *experiment != BASE && scope == Scope::Suite;
        Some(if is_upset { "3 bad\n5 bad" } else { "3 bad" }.to_owned())
    });
    assert_eq!((diagnosis.precedent, diagnosis.new_line), (None, Some(1)));
}

#[test]
fn a_flake_is_run_until_noise_is_told_from_what_is_new() {
    let flake = |now: &str| {
        diagnosed(|experiment, _, run| {
            let text = if *experiment == BASE { "3 bad @" } else { now };
            (run % 3 == 0).then(|| with_noise(text, run))
        })
    };
    let ((old, few_runs), (new, many_runs)) = (flake("3 bad @"), flake("5 bad @"));
    assert_eq!(old.precedent, Some(Precedent::Flaky));
    assert_eq!((new.precedent, new.new_line), (None, Some(0)));
    assert_eq!(new.finding, "flaky at main too, but prints something new");
    assert!(few_runs < many_runs);
}

#[test]
fn a_new_line_costs_one_more_run() {
    let runs = |now: &str| {
        let text = |experiment: &Experiment| if *experiment == BASE { "old" } else { now };
        diagnosed(|experiment, _, _| Some(text(experiment).to_owned())).1
    };
    assert_eq!(runs("new"), runs("old") + 1);
}

#[test]
fn output_that_is_not_all_known_excuses_nothing() {
    let long = BoundedText::of_output(&"case 3 failed\n".repeat(30_000)).into_string();
    let (cut, _) = diagnosed(|_, _, _| Some(long.clone()));
    assert_eq!(cut.precedent, None);
    assert!(cut.finding.ends_with("too long to compare"), "{cut:#?}");

    for printed in [None, Some(Printed::uncaptured())] {
        let project = Project::red().with(|facts| facts.printed = printed);
        assert_eq!(project.allowing().diagnosis().precedent, None);
    }
}

#[test]
fn what_one_base_printed_does_not_count_for_the_next() {
    let mut printed = printed_once("5 bad");
    printed.add(&BASE, Scope::Suite, "5 bad");
    printed.forget_base();
    assert_eq!(printed.comparison(), Comparison::NotMade);
    printed.add(&BASE, Scope::Suite, "3 bad");
    assert_eq!(printed.new_line(), Some(0));
}
