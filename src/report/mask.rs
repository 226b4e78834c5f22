//! Takes the secrets out of a record, before it is stored, shown or sent.

use std::collections::BTreeMap;

use crate::model::*;
use crate::text::{LineMasker, Masker};

pub trait Mask {
    /// Doing so twice changes nothing.
    fn mask(&mut self, masker: &Masker);
}

impl Mask for String {
    fn mask(&mut self, masker: &Masker) {
        if let std::borrow::Cow::Owned(masked) = masker.mask(self) {
            *self = masked;
        }
    }
}

impl Mask for TestId {
    fn mask(&mut self, masker: &Masker) {
        let test = self.test().map(|test| masker.mask(test));
        *self = Self::new(&*masker.mask(self.suite()), test.as_deref());
    }
}

impl<T: Mask> Mask for Option<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|it| it.mask(masker));
    }
}

impl Mask for BTreeMap<String, String> {
    fn mask(&mut self, masker: &Masker) {
        for (mut key, mut value) in std::mem::take(self) {
            key.mask(masker);
            value.mask(masker);
            self.insert(key, value);
        }
    }
}

impl<T: Mask> Mask for Vec<T> {
    fn mask(&mut self, masker: &Masker) {
        self.iter_mut().for_each(|it| it.mask(masker));
    }
}

/// Each field is either masked or, after the semicolon, kept. One that is added to a record does
/// not compile until it is listed, so none can leak by being forgotten.
macro_rules! masks {
    ($($record:ident { $($masked:ident)* ; $($kept:ident)* })*) => {$(
        impl Mask for $record {
            fn mask(&mut self, masker: &Masker) {
                let Self { $($masked,)* $($kept: _,)* } = self;
                $($masked.mask(masker);)*
            }
        }
    )*};
}

// Names, ids and digests are kept: they are made from text that is masked already.
masks! {
    Report {
        run machine suites ignored groups investigation gate jira_correlation per_test_analysis
        passed_on_retry;
        grouped schema_version summary investigation_phases_completed
    }
    TestAnalysis {
        suite test message location source spec evidence finding culprit changed_lines caused_by tickets ruled_out
        next_action rerun rerun_prefix output flakiness stuck;
        name id class cause group ending signature snapshot_signature history failing_since plane
        allowed root_cause_layer root_cause_layer_name owner overridden next_action_is_general passed_before_change
    }
    Flakiness { with location command trigger series notes; failed runs at_base source }
    StuckThread { frames; is_the_tests awaits count }
    FlakeReport { test id flakiness message failed_at stuck excerpts output; verdict has_always_hung }
    FlakeSeries { condition; failed runs }
    Machine { toolchain system probes; }
    Probe { subject finding; confirms }
    SuiteRecord { name passed test_durations uncaptured; duration_seconds }
    TestDuration { name; duration_seconds }
    IgnoredTest { name suite reason need; }
    Group { link; id class tests }
    Location { file; line column }
    Evidence { source detail; strength }
    RuledOut { because; cause }
    SpecLink { clause location; id status }
    Investigation { base earlier_base not_run repository; builds }
    Base { name; commit reason }
    Narrowing { base left_out doubt reasons; }
    NotRun { reason; phase }
    GateReport { base findings; digest approved lenient }
    GateFinding { tests message before after; rule level advice fingerprint }
    Excerpt { file text; line }
    TrackerCorrelation { reason groups; status }
    GroupTickets { matches; group }
    Ticket { key url title why; is_open }
    Reproduction { test reason runs; verdict outcome next_action failed attempts }
    ReproRun {
        command rerun relevance message stdout stderr frames;
        phase exit_code outcome next_action
    }
    Frame { function location; }
    Drift { clauses_without_test; clauses links links_without_clause defined_twice }
    UntestedClause { clause; id location }
}

impl Mask for Culprit {
    fn mask(&mut self, masker: &Masker) {
        let Self {
            subject,
            hunks,
            patch,
            finding,
            breaks,
            commit: _,
            candidates: _,
            proof: _,
        } = self;
        subject.mask(masker);
        hunks.mask(masker);
        finding.mask(masker);
        breaks.mask(masker);
        // A masked patch would not apply.
        patch.take_if(|patch| masker.mask(patch) != **patch);
    }
}

impl Mask for CulpritHunk {
    fn mask(&mut self, masker: &Masker) {
        let Self {
            file,
            removed,
            added,
            note,
            start: _,
            end: _,
            called: _,
        } = self;
        file.mask(masker);
        note.mask(masker);
        // A secret's name may be lines above it.
        for side in [removed, added] {
            let mut lines = LineMasker::new(masker);
            for line in side {
                *line = lines.line(line).into_owned();
            }
        }
    }
}

impl Mask for Run {
    fn mask(&mut self, masker: &Masker) {
        let Self {
            arguments,
            warnings,
            changed,
            // Views and commands need these two paths as they are.
            store: _,
            workspace_root: _,
            is_merged: _,
            timeout: _,
            id: _,
            origin: _,
            commit: _,
            staged: _,
            commit_only: _,
            failed_only: _,
            shard: _,
            listing: _,
            rounds: _,
            started: _,
            duration_seconds: _,
            complete: _,
        } = self;
        // An option's name can mark the next word as a secret.
        *arguments = masker.mask_words(arguments);
        warnings.mask(masker);
        changed.mask(masker);
    }
}

#[test]
fn a_hunks_lines_are_masked_as_one_text() {
    let hunk = r#"{"file": "a.yml", "start": 1, "end": 2, "added": ["api_keys:", "  - one"]}"#;
    let mut hunk: CulpritHunk = serde_json::from_str(hunk).unwrap();
    hunk.mask(&Masker::default());
    assert_eq!(hunk.added, ["api_keys:", "  - [REDACTED]"]);
}
