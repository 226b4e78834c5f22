//! Adds a run or a log to the history, and tells the report what the history knows.

use super::console;
use super::session::Session;
use crate::checkout::State;
use crate::model::{Evidence, Report, Strength};
use crate::run::Outcome;
use crate::store::{Observation, Store};

/// What a shell changes between two commands that are otherwise the same.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

/// `reruns` has each failure's id, and how often it passed and failed when it was repeated.
pub fn run(
    session: &Session,
    report: &mut Report,
    outcome: &Outcome,
    state: Option<&State>,
    reruns: &[(String, u32, u32)],
) {
    let Some(store) = &session.store else { return };
    if session.settings.only.is_none() {
        // Without them, suites only start in another order.
        let _ = store.record_durations(&report.suites);
    }
    let conditions = state.map(|state| conditions(session, report, state));
    let passed: Vec<_> = outcome
        .suites
        .iter()
        .filter(|ran| !ran.took.is_zero())
        .map(|ran| (ran.suite.name.as_str(), &ran.passed[..]))
        .collect();
    record(store, report, conditions.as_deref(), &passed, reruns);
}

/// For a log or merged shards, whose conditions are not known.
pub fn from_elsewhere(store: &Store, report: &mut Report) {
    let suites = report.suites.clone();
    let passed: Vec<_> = suites
        .iter()
        .map(|suite| (suite.name.as_str(), &suite.passed[..]))
        .collect();
    record(store, report, None, &passed, &[]);
}

fn conditions(session: &Session, report: &Report, state: &State) -> Vec<String> {
    let settings = &session.settings;
    let variables =
        std::env::vars_os().filter(|(name, _)| !SHELL_VARIABLES.iter().any(|it| name == it));
    let mut variables: Vec<_> = variables
        .map(|(name, value)| format!("{name:?}={value:?}"))
        .collect();
    variables.sort();
    let how = format!(
        "{:?} {:?} {:?} {:?} {:?} {}",
        report.run.arguments,
        settings.directory,
        settings.timeout,
        settings.shard,
        settings.only,
        settings.parallel.is_some()
    );
    [
        vec![
            state.digest.clone(),
            report.machine.toolchain.clone().unwrap_or_default(),
            how,
        ],
        variables,
    ]
    .concat()
}

fn record(
    store: &Store,
    report: &mut Report,
    conditions: Option<&[String]>,
    passed: &[(&str, &[String])],
    reruns: &[(String, u32, u32)],
) {
    let commit = report.run.commit.as_deref();
    let history = match store.record(Observation {
        report,
        commit,
        conditions,
        passed,
        reruns,
    }) {
        Ok(history) => history,
        Err(error) => return console::warning(&error.context("this run is not in the history")),
    };
    for test in &mut report.per_test_analysis {
        let Some(past) = history.of(&test.id) else {
            continue;
        };
        let (passed, failed) = (
            past.passed_under_same_conditions,
            past.failed_under_same_conditions,
        );
        let earlier = passed.saturating_add(failed);
        let mut notes = Vec::new();
        if passed > 0 {
            notes.push(format!(
                "it passed {passed} of {earlier} earlier runs under identical conditions"
            ));
        } else if past.was_flaky && test.flakiness.is_none() {
            notes.push("it has been flaky before, which does not explain this failure".to_owned());
        }
        if past.was_flaky && past.is_new_signature {
            notes.push("it has not failed in this way before".to_owned());
        }
        let evidence = |detail| Evidence {
            strength: Strength::Experiment,
            source: "history".to_owned(),
            detail,
        };
        test.evidence.retain(|earlier| earlier.source != "history");
        test.evidence.extend(notes.into_iter().map(evidence));
        test.history = past.recent;
        test.failing_since = past.failing_since.map(|(time, _)| time);
    }
}
