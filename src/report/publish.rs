//! Turns cases into the record that every format shows.

use super::Mask;
use super::groups::Groups;
use crate::classify::need_in;
use crate::model::{
    Analysis, Case, Cause, Diagnosis, Evidence, IgnoredTest, Override, Report, Reproduction,
    SCHEMA_VERSION, Strength, Summary, TestAnalysis, TestRounds,
};
use crate::text::{Masker, shorten};

const EXCERPT_LINES: usize = 40;
const MAX_LINE: usize = 400;
const AFTER_AN_OVERRIDE: &str = "act on the reason given in the override; \
    if it no longer holds, run `cargo failure-classify override TEST --remove`";

/// No secret is left in what it returns.
pub fn publish(analysis: Analysis, masker: &Masker) -> Report {
    let mut groups = Groups::default();
    let passed_on_retry = Vec::from_iter(analysis.retried.iter().map(describe));
    let describe = |case| {
        let mut test = describe(case);
        test.evidence.extend(quote_new_line(case, masker));
        groups.add(&mut test, case, masker);
        test
    };
    let per_test_analysis = analysis.cases.iter().map(describe).collect();
    let groups = groups.finish();

    let counts = analysis.counts;
    let summary = Summary {
        passed: counts.passed,
        ignored: counts.ignored.max(analysis.ignored.len() as u64),
        filtered_out: counts.filtered_out,
        ..Summary::default()
    };
    let ignored = analysis.ignored.into_iter().map(|test| IgnoredTest {
        name: test.test,
        suite: test.suite,
        // From the masked reason, since a secret may be known only by the words around it.
        need: (test.reason.as_deref()).and_then(|reason| need_in(&masker.mask(reason))),
        reason: test.reason,
    });
    let first_phase = ["classification".to_owned()].into_iter();
    let mut report = Report {
        schema_version: SCHEMA_VERSION,
        run: analysis.run,
        machine: analysis.machine,
        summary,
        suites: analysis.suites,
        ignored: ignored.collect(),
        groups,
        investigation_phases_completed: first_phase.chain(analysis.experiments).collect(),
        investigation: analysis.investigation,
        gate: analysis.gate,
        per_test_analysis,
        passed_on_retry,
        ..Report::default()
    };
    let retried = report.passed_on_retry.iter();
    report
        .run
        .warnings
        .extend(retried.map(|it| format!("{} passed only on a retry", it.name)));
    report.mask(masker);
    report.recount();
    report
}

fn describe(case: &Case) -> TestAnalysis {
    let (failure, classification) = (&case.failure, &case.classification);
    let needs_its_suite =
        failure.needs_company || classification.is_cascade && case.diagnosis.is_none();
    let has_a_polluter = (case.diagnosis.as_ref()).is_some_and(|it| !it.caused_by.is_empty());
    let fails_alone = !needs_its_suite && !has_a_polluter;
    let mut test = TestAnalysis {
        name: case.name.clone(),
        id: case.id.clone(),
        suite: failure.suite.to_string(),
        test: failure.test.clone(),
        class: case.class(),
        ending: failure.ending,
        message: failure.error.message.clone(),
        location: case.place.clone(),
        source: case.source.clone(),
        signature: case.signature.clone(),
        snapshot_signature: case.snapshot_signature.clone(),
        spec: case.spec.clone(),
        evidence: vec![classification.evidence.clone()],
        passed_before_change: classification.passed_before_change,
        plane: case.plane,
        allowed: case.ruling.allowed,
        next_action: match case.class() == classification.class {
            true => classification.advice.clone(),
            false => AFTER_AN_OVERRIDE.to_owned(),
        },
        next_action_is_general: classification.is_advice_general
            && case.class() == classification.class,
        rerun_prefix: failure.rerun_prefix.clone().filter(|_| fails_alone),
        rerun: match needs_its_suite {
            true => failure.suite_rerun.clone(),
            false => failure.rerun.clone(),
        },
        output: failure.output.clone(),
        ..TestAnalysis::default()
    };
    if let Some(diagnosis) = &case.diagnosis {
        add_diagnosis(&mut test, diagnosis.clone());
    }
    if let Some(rounds) = &case.rounds {
        add_rounds(&mut test, rounds);
    }
    if let Some(correction) = &case.correction {
        add_correction(&mut test, correction);
    }
    test.evidence.extend(case.ruling.evidence.iter().cloned());
    test
}

fn add_diagnosis(test: &mut TestAnalysis, mut diagnosis: Diagnosis) {
    (diagnosis.evidence).retain(|new| test.evidence.iter().all(|old| old.detail != new.detail));
    test.evidence.extend(diagnosis.evidence);
    test.cause = Some(diagnosis.cause);
    test.finding = Some(diagnosis.finding);
    test.ruled_out = diagnosis.ruled_out;
    test.root_cause_layer = diagnosis.layer.map(|layer| layer as u8);
    test.root_cause_layer_name = diagnosis.layer.map(|layer| layer.name().to_owned());
    test.owner = Some(diagnosis.owner.to_owned());
    // The rule that read the error knows best what the machine lacks.
    if !(diagnosis.cause == Cause::Infrastructure && test.class.is_noise()) {
        test.next_action = diagnosis.next_action;
        test.next_action_is_general = false;
    }
    test.caused_by = diagnosis.caused_by;
    test.flakiness = diagnosis.flakiness;
    test.stuck = diagnosis.stuck;
    test.culprit = diagnosis.culprit;
    test.changed_lines = diagnosis.changed_lines;
}

fn add_rounds(test: &mut TestAnalysis, rounds: &TestRounds) {
    // That of a diagnosis includes the rounds.
    test.flakiness.get_or_insert_with(|| rounds.rate());
    let mut details = Vec::new();
    if rounds.has_failed_otherwise() {
        details.push("its first failure is shown, and a later round failed in another way");
    }
    if rounds.tally().is_mixed() && test.cause.is_none() {
        details.push("it passed in some rounds, but the project's files changed meanwhile");
    }
    for detail in details {
        test.evidence.push(Evidence {
            strength: Strength::Experiment,
            source: "repeat".to_owned(),
            detail: detail.to_owned(),
        });
    }
}

/// The line that the base does not print. It is taken from the masked output, and only then cut.
fn quote_new_line(case: &Case, masker: &Masker) -> Option<Evidence> {
    let index = case.diagnosis.as_ref()?.new_line?;
    let output = masker.mask(&case.failure.output);
    let line = shorten(output.lines().nth(index)?.trim(), MAX_LINE);
    Some(Evidence {
        strength: Strength::Output,
        source: "output".to_owned(),
        detail: format!("this line of its output is new: {line}"),
    })
}

fn add_correction(test: &mut TestAnalysis, correction: &Override) {
    if let Some(cause) = correction.cause.filter(|&cause| Some(cause) != test.cause) {
        // These followed from the answer that is being replaced.
        test.ruled_out.retain(|excluded| excluded.cause != cause);
        (test.root_cause_layer, test.root_cause_layer_name) = (None, None);
        test.owner = None;
        test.next_action = AFTER_AN_OVERRIDE.to_owned();
        test.next_action_is_general = false;
        test.cause = Some(cause);
    }
    let class = correction.class.map(|class| format!("class {class}"));
    let cause = correction.cause.map(|cause| format!("cause {cause}"));
    let what = Vec::from_iter(class.into_iter().chain(cause)).join(" and ");
    let when = (correction.date).map_or(String::new(), |date| format!(" on {date}"));
    let why = Vec::from_iter(correction.why.split_whitespace()).join(" ");
    let reason = Evidence {
        strength: Strength::Output,
        source: "override".to_owned(),
        detail: format!("a person set {what}{when}: {why}"),
    };
    test.evidence.insert(0, reason);
    test.overridden = true;
}

/// Masks the record of `repro`, and then cuts each output to its last lines, where the error is.
pub fn publish_reproduction(mut record: Reproduction, masker: &Masker) -> Reproduction {
    record.mask(masker);
    let runs = record.runs.iter_mut();
    for text in runs.flat_map(|run| [&mut run.message, &mut run.stdout, &mut run.stderr]) {
        let lines = text.trim_matches('\n').lines();
        let mut lines: Vec<String> = lines
            .map(|it| it.chars().take(MAX_LINE).collect())
            .collect();
        let cut = lines.len().saturating_sub(EXCERPT_LINES);
        lines.splice(
            ..cut,
            (cut > 0).then(|| format!("[... {cut} lines cut ...]")),
        );
        *text = lines.join("\n");
    }
    record
}
