//! The options of `--diagnose`, and the writing of its findings into a report.

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::console;
use super::session::{Session, parse_duration};
use crate::checkout::{Repo, Tree};
use crate::classify::Classifier;
use crate::experiment::{Brief, Findings};
use crate::model::{Allowance, Cause, Report};
use crate::text::Masker;

const DEFAULT_RERUNS: u32 = 2;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Causes")]
pub struct CauseOptions {
    /// Find out why each test fails, by running it again, alone, and at an earlier commit
    #[arg(long)]
    diagnose: bool,
    /// The commit to compare with [default: HEAD if the tree has changes, else the merge base or the parent]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// How often --diagnose repeats a failing test binary, to see whether it is flaky
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RERUNS, value_parser = clap::value_parser!(u32).range(1..=1000))]
    reruns: u32,
    /// Stop --diagnose after this long, such as 10m
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    budget: Option<Duration>,
    /// Pass a run whose only failures are proven to be these; needs --base, implies --diagnose
    #[arg(long, value_name = "KINDS", value_delimiter = ',', requires = "base", value_parser = allowance_parser())]
    allow: Vec<Allowance>,
}

fn allowance_parser() -> impl TypedValueParser<Value = Allowance> {
    PossibleValuesParser::new(["flaky", "preexisting"])
        .try_map(|name| serde_json::from_value(name.into()))
}

impl CauseOptions {
    pub fn are_wanted(&self) -> bool {
        self.diagnose || !self.allow.is_empty()
    }

    pub fn warn_if_idle(&self) {
        if !self.are_wanted() && (self.budget.is_some() || self.reruns != DEFAULT_RERUNS) {
            console::warning(&anyhow!(
                "--reruns and --budget do nothing without --diagnose"
            ));
        }
    }

    pub fn brief<'a>(
        &'a self,
        session: &'a Session,
        tested: Result<(Tree, Repo)>,
        classifier: &'a Classifier,
    ) -> Brief<'a> {
        Brief {
            settings: &session.settings,
            tested,
            base: self.base.as_deref(),
            reruns: self.reruns,
            budget: self.budget,
            may_allow: !self.allow.is_empty(),
            spec: &session.config.spec,
            classifier,
        }
    }

    /// `ran_everything` is false if tests were left unrun: those cannot be excused, so nothing is.
    pub fn write(
        &self,
        findings: Findings,
        ran_everything: bool,
        report: &mut Report,
        masker: &Masker,
    ) {
        let mask = |text: &mut String| *text = masker.mask(text).into_owned();
        let tests = report.per_test_analysis.iter_mut().zip(findings.tests);
        for (test, mut finding) in tests {
            let diagnosis = &mut finding.diagnosis;
            diagnosis
                .evidence
                .retain(|new| test.evidence.iter().all(|old| old.detail != new.detail));
            let details = diagnosis
                .evidence
                .iter_mut()
                .map(|evidence| &mut evidence.detail);
            details
                .chain(&mut diagnosis.caused_by)
                .chain([&mut diagnosis.finding])
                .for_each(mask);

            let diagnosis = finding.diagnosis;
            *report
                .summary
                .by_classification
                .entry(diagnosis.cause)
                .or_default() += 1;
            let is_adopted = |allowance: &Allowance| self.allow.contains(allowance);
            test.allowed = finding
                .allowance
                .filter(|it| is_adopted(it) && ran_everything && !test.overridden);
            test.cause = Some(diagnosis.cause);
            test.finding = Some(diagnosis.finding);
            test.evidence.extend(diagnosis.evidence);
            test.ruled_out = diagnosis.ruled_out;
            test.root_cause_layer = diagnosis.layer.map(|layer| layer as u8);
            test.root_cause_layer_name = diagnosis.layer.map(|layer| layer.name().to_owned());
            test.owner = Some(diagnosis.owner.to_owned());
            test.next_action = match diagnosis.cause {
                // The rule that read the error knows best what is lacking.
                Cause::Infrastructure if test.class.is_noise() => {
                    std::mem::take(&mut test.next_action)
                }
                _ => diagnosis.next_action,
            };
            test.caused_by = diagnosis.caused_by;
            test.flakiness = diagnosis.flakiness;
            test.changed_lines = finding.changed_lines;
        }
        let (mut investigation, mut probes) = (findings.investigation, findings.probes);
        investigation
            .not_run
            .iter_mut()
            .map(|it| &mut it.reason)
            .for_each(mask);
        probes
            .iter_mut()
            .flat_map(|probe| [&mut probe.subject, &mut probe.finding])
            .for_each(mask);
        report.investigation = Some(investigation);
        report.machine.probes = probes;
        report
            .investigation_phases_completed
            .extend(findings.phases);
    }
}
