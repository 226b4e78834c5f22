//! Makes a case of each of the gate's findings, so that every format shows them.

use std::collections::HashSet;
use std::path::Path;

use similar::{Algorithm, ChangeTag};

use crate::model::{
    Analysis, Case, Class, Classification, Ending, Evidence, Excerpt, Failure, GateFinding,
    GateReport, Inventory, Location, OwnError, Ruling, Strength, TestId,
};
use crate::text::{Masker, compare};

const MAX_TESTS_NAMED: usize = 5;

/// They go ahead of the tests that failed.
pub fn add_findings(
    analysis: &mut Analysis,
    gate: GateReport,
    inventory: &Inventory,
    workspace: &Path,
    masker: &Masker,
) {
    let mut taken: HashSet<_> = analysis.cases.iter().map(|it| it.name.clone()).collect();
    let case = |finding: &GateFinding| {
        let failure = rejection(finding, workspace, masker);
        let subject = masker.mask(failure.test.as_deref().unwrap_or(&failure.suite));
        let first = format!("{subject} ({})", finding.rule);
        let numbered = (2..).map(|number: u64| format!("{first} #{number}"));
        let mut names = [first.clone()].into_iter().chain(numbered);
        let name = names
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
        let evidence = Evidence {
            strength: Strength::Output,
            source: finding.rule.clone(),
            detail: extent(&finding.tests),
        };
        Case {
            id: TestId::new("gate", Some(&name)),
            name,
            signature: String::new(),
            snapshot_signature: None,
            former_signature: None,
            place: failure.error.location.clone(),
            source: None,
            failure,
            classification: Classification {
                class: Class::default(),
                layer: None,
                is_cascade: false,
                is_up_to_a_service: false,
                passed_before_change: false,
                evidence,
                advice: finding.advice.clone(),
                is_advice_general: false,
            },
            spec: Vec::new(),
            correction: None,
            plane: (finding.tests.first()).and_then(|id| Some(inventory.find(id)?.plane)),
            statement: None,
            level: Some(finding.level),
            rounds: None,
            diagnosis: None,
            ruling: Ruling::default(),
        }
    };
    let cases: Vec<_> = gate.findings.iter().map(case).collect();
    analysis.cases.splice(..0, cases);
    analysis.gate = Some(gate);
}

fn rejection(finding: &GateFinding, workspace: &Path, masker: &Masker) -> Failure {
    let place = finding.after.as_ref().or(finding.before.as_ref());
    let (suite, test) = match &finding.tests[..] {
        [id] => (id.suite().as_str(), id.test()),
        _ => (place.map_or("tests", |place| &place.file), None),
    };
    let mut message = finding.message.clone();
    // A secret of several lines would not be recognised behind the signs.
    let texts = [&finding.before, &finding.after]
        .map(|it| masker.mask(it.as_ref().map_or("", |it| &it.text)));
    let [old, new] = texts.each_ref().map(|text| Vec::from_iter(text.lines()));
    for change in (compare(Algorithm::Myers, &old, &new).iter())
        .flat_map(|edit| edit.iter_changes(&old, &new))
        .filter(|it| it.tag() != ChangeTag::Equal)
    {
        message += &format!("\n{} {}", change.tag(), change.value());
    }
    let location = place.map(|Excerpt { file, line, .. }| Location {
        file: (Path::new(file).strip_prefix(workspace))
            .map_or(file.clone(), |file| file.display().to_string()),
        line: (*line).max(1),
        column: None,
    });
    Failure {
        suite: suite.into(),
        test: test.map(str::to_owned),
        ending: Ending::Rejected,
        error: OwnError {
            message,
            location,
            ..OwnError::default()
        },
        ..Failure::default()
    }
}

fn extent(tests: &[TestId]) -> String {
    let count = tests.len();
    if count <= 1 {
        return "the gate compared the patch with the base".to_owned();
    }
    let named = Vec::from_iter(tests.iter().take(MAX_TESTS_NAMED).map(TestId::as_str)).join(", ");
    let more = if count > MAX_TESTS_NAMED { ", …" } else { "" };
    format!("it concerns {count} tests: {named}{more}")
}
