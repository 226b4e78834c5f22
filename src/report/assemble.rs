//! Turns results into the record that every format shows.

use std::panic::resume_unwind;
use std::thread;

use super::{groups, names};
use crate::classify::{Classifier, likeness, need_in};
use crate::model::{
    Evidence, Failure, Ignored, IgnoredTest, Location, Machine, Probe, Report, Results, Run,
    SCHEMA_VERSION, Summary, TestAnalysis,
};
use crate::text::{Masker, digest};

/// Classifies, names and groups the failures. No secret is left in what it returns.
pub fn assemble(
    results: &Results,
    run: Run,
    machine: Machine,
    classifier: &Classifier,
    masker: &Masker,
) -> Report {
    let mask = |text: &str| masker.mask(text).into_owned();

    let failures = &results.failures;
    let mut tests = on_every_core(failures, |failure| analyse(failure, classifier, &mask));
    // Names are made after masking, which can make two of them equal.
    let stable_names: Vec<_> = failures
        .iter()
        .map(|failure| failure.stable_name.as_deref().map(mask))
        .collect();
    names::assign(&mut tests, &stable_names);
    let groups = groups::assign(&mut tests, failures);

    let counts = results.counts;
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        run: Run {
            arguments: masker.mask_words(&run.arguments),
            warnings: run.warnings.iter().map(|text| mask(text)).collect(),
            ..run
        },
        machine: Machine {
            toolchain: machine.toolchain.as_deref().map(mask),
            system: machine.system.as_deref().map(mask),
            probes: (machine.probes.iter())
                .map(|probe| Probe {
                    subject: mask(&probe.subject),
                    finding: mask(&probe.finding),
                    confirms: probe.confirms,
                })
                .collect(),
        },
        summary: Summary {
            passed: counts.passed,
            ignored: counts.ignored.max(results.ignored.len() as u64),
            filtered_out: counts.filtered_out,
            ..Summary::default()
        },
        ignored: (results.ignored.iter())
            .map(|test| describe_ignored(test, &mask))
            .collect(),
        groups,
        investigation_phases_completed: vec!["classification".to_owned()],
        per_test_analysis: tests,
        ..Report::default()
    };
    report.recount();
    report
}

/// Maps in order. A few items are not worth a thread.
fn on_every_core<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    const LEAST_PER_THREAD: usize = 250;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let map_all = |chunk: &[T]| chunk.iter().map(&map).collect::<Vec<_>>();
    let mut chunks = items.chunks(items.len().div_ceil(cores).max(LEAST_PER_THREAD));
    let first = chunks.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = chunks.map(|chunk| scope.spawn(|| map_all(chunk))).collect();
        let others = others
            .into_iter()
            .flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        map_all(first).into_iter().chain(others).collect()
    })
}

/// Leaves out the name, the id and the group, which depend on the other failures.
fn analyse(
    failure: &Failure,
    classifier: &Classifier,
    mask: &impl Fn(&str) -> String,
) -> TestAnalysis {
    let classification = classifier.classify(failure);
    TestAnalysis {
        suite: mask(&failure.suite),
        test: failure.test.as_deref().map(mask),
        class: classification.class,
        ending: failure.ending,
        message: mask(&failure.error.message),
        location: failure.error.location.as_ref().map(|location| Location {
            file: mask(&location.file),
            ..*location
        }),
        evidence: vec![Evidence {
            strength: classification.evidence.strength,
            source: mask(&classification.evidence.source),
            detail: mask(&classification.evidence.detail),
        }],
        signature: digest([mask(&likeness(failure))], 8),
        next_action: mask(&classification.advice),
        rerun: failure.rerun.as_deref().map(mask),
        output: mask(&failure.output),
        ..TestAnalysis::default()
    }
}

fn describe_ignored(test: &Ignored, mask: &impl Fn(&str) -> String) -> IgnoredTest {
    let reason = test.reason.as_deref().map(mask);
    IgnoredTest {
        name: mask(&test.test),
        suite: mask(&test.suite),
        need: reason.as_deref().and_then(need_in),
        reason,
    }
}
