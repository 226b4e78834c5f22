//! Gives people the last word on a failure's class and cause.

use std::collections::HashMap;

use crate::model::{Evidence, Group, Override, Report, Strength, TestAnalysis};
use crate::text::{Masker, digest};

const SOURCE: &str = "override";
const NEXT_ACTION: &str = "act on the reason given in the override; \
    if it no longer holds, run `cargo failure-classify override TEST --remove`";

/// Corrects the failures whose id and signature an override names. Doing so twice changes nothing.
pub fn apply_overrides(report: &mut Report, overrides: &[Override]) {
    if overrides.is_empty() {
        return;
    }
    let by_failure: HashMap<_, _> = (overrides.iter())
        .map(|correction| ((&*correction.test, &*correction.signature), correction))
        .collect();
    let masker = Masker::from_env();
    let tests = &mut report.per_test_analysis;
    for test in tests.iter_mut() {
        if let Some(&correction) = by_failure.get(&(&*test.id, &*test.signature)) {
            correct(test, correction, &masker);
        }
    }
    report.groups = regroup(&report.groups, tests);
    report.recount();
}

fn correct(test: &mut TestAnalysis, correction: &Override, masker: &Masker) {
    if let Some(class) = correction.class.filter(|&class| class != test.class) {
        test.class = class;
        if test.cause.is_none() {
            test.next_action = NEXT_ACTION.to_owned();
        }
    }
    if let Some(cause) = correction.cause.filter(|&cause| Some(cause) != test.cause) {
        // These followed from the answer that is being replaced.
        test.ruled_out.retain(|excluded| excluded.cause != cause);
        test.root_cause_layer = None;
        test.root_cause_layer_name = None;
        test.owner = None;
        test.next_action = NEXT_ACTION.to_owned();
        test.cause = Some(cause);
    }

    let class = correction.class.map(|class| format!("class {class}"));
    let cause = correction.cause.map(|cause| format!("cause {cause}"));
    let what: Vec<_> = class.into_iter().chain(cause).collect();
    let when = (correction.date).map_or(String::new(), |date| format!(" on {date}"));
    let why = masker.mask(&correction.why);
    let why: Vec<_> = why.split_whitespace().collect();
    let reason = Evidence {
        strength: Strength::Output,
        source: SOURCE.to_owned(),
        detail: format!(
            "a person set {}{when}: {}",
            what.join(" and "),
            why.join(" ")
        ),
    };
    test.evidence.retain(|evidence| *evidence != reason);
    test.evidence.insert(0, reason);
    test.overridden = true;
}

/// A group has one class, so those of its members that now have another leave it together.
fn regroup(old: &[Group], tests: &mut [TestAnalysis]) -> Vec<Group> {
    let old: HashMap<_, _> = old.iter().map(|group| (&group.id, group)).collect();
    let mut groups: Vec<Group> = Vec::new();
    let mut places = HashMap::new();
    for test in tests {
        let before = old.get(&test.group);
        if before.is_some_and(|group| group.class != test.class) {
            test.group = digest([&test.group, test.class.as_str()], 6);
        }
        let place = *places.entry(test.group.clone()).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => {
                group.link = before.and_then(|group| group.link.clone());
                group.tests.push(test.name.clone());
            }
            None => groups.push(Group {
                id: test.group.clone(),
                class: test.class,
                link: None,
                tests: vec![test.name.clone()],
            }),
        }
    }
    groups
}
