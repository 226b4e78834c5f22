//! Turns results into the record that every format shows.

use super::{groups, names};
use crate::classify::{Classifier, need_in, signature_text};
use crate::model::{
    Evidence, Failure, Ignored, IgnoredTest, Location, Machine, Probe, Report, Results, Run,
    SCHEMA_VERSION, Summary, TestAnalysis,
};
use crate::process::on_every_core;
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
        signature: digest([mask(&signature_text(failure))], 8),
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
