//! Writes the gate's findings into a report, so that every format shows them.

use std::collections::HashSet;
use std::path::Path;

use crate::model::{
    Allowance, Ending, Evidence, Excerpt, GateFinding, GateReport, Group, Inventory, Location,
    Report, Strength, TestAnalysis, TestId,
};
use crate::text::{Masker, digest};

const MOST_TESTS_NAMED: usize = 5;

/// Each finding becomes an entry among the failures, ahead of the tests that failed.
pub fn add_findings(
    report: &mut Report,
    mut gate: GateReport,
    inventory: &Inventory,
    workspace: &Path,
    masker: &Masker,
) {
    let mut taken: HashSet<_> = report
        .per_test_analysis
        .iter()
        .map(|test| test.name.clone())
        .collect();
    let mut entries = Vec::new();
    for finding in &mut gate.findings {
        mask(finding, masker);
        let mut entry = entry(finding, workspace);
        let (name, mut number) = (entry.name.clone(), 1);
        while !taken.insert(entry.name.clone()) {
            number += 1;
            entry.name = format!("{name} #{number}");
        }
        entry.id = TestId::new("gate", Some(&entry.name));
        entry.group = digest([&*entry.id], 6);
        entry.plane = finding
            .tests
            .first()
            .and_then(|id| Some(inventory.find(id)?.plane));
        entry.allowed = gate.approved.then_some(Allowance::Approved);
        report.groups.push(Group {
            id: entry.group.clone(),
            class: entry.class,
            link: None,
            tests: vec![entry.name.clone()],
        });
        entries.push(entry);
    }
    if let (Some(digest), false) = (&gate.digest, gate.approved) {
        report.run.warnings.push(format!(
            "if all of this is meant, a maintainer can pass it with --approve {digest}"
        ));
    }
    report.per_test_analysis.splice(..0, entries);
    report.recount();
    report.gate = Some(gate);
}

fn mask(finding: &mut GateFinding, masker: &Masker) {
    let excerpts = finding.before.iter_mut().chain(&mut finding.after);
    let texts = excerpts.map(|excerpt| &mut excerpt.text);
    for text in texts.chain([&mut finding.message]) {
        *text = masker.mask(text).into_owned();
    }
    for id in &mut finding.tests {
        *id = masker.mask(id).into_owned().into();
    }
}

fn entry(finding: &GateFinding, workspace: &Path) -> TestAnalysis {
    let place = finding.after.as_ref().or(finding.before.as_ref());
    let (suite, test) = match &finding.tests[..] {
        [id] => (id.suite(), id.test()),
        _ => (place.map_or("tests", |place| &place.file), None),
    };
    let marked = |sign, excerpt: &Option<Excerpt>| {
        excerpt
            .iter()
            .flat_map(|it| it.text.lines())
            .map(|line| format!("\n{sign} {line}"))
            .collect::<String>()
    };
    let location = |place: &Excerpt| {
        let file = Path::new(&place.file)
            .strip_prefix(workspace)
            .map_or(place.file.clone(), |file| file.display().to_string());
        Location {
            file,
            line: place.line.max(1),
            column: None,
        }
    };
    TestAnalysis {
        name: format!("{} ({})", test.unwrap_or(suite), finding.rule),
        suite: suite.to_owned(),
        test: test.map(str::to_owned),
        ending: Ending::Rejected,
        message: format!(
            "{}{}{}",
            finding.message,
            marked('-', &finding.before),
            marked('+', &finding.after)
        ),
        location: place.map(location),
        evidence: vec![Evidence {
            strength: Strength::Output,
            source: finding.rule.clone(),
            detail: extent(&finding.tests),
        }],
        next_action: finding.advice.clone(),
        ..TestAnalysis::default()
    }
}

fn extent(tests: &[TestId]) -> String {
    let count = tests.len();
    if count <= 1 {
        return "the gate compared the patch with the base".to_owned();
    }
    let named = Vec::from_iter(tests.iter().take(MOST_TESTS_NAMED).map(TestId::as_str)).join(", ");
    let more = if count > MOST_TESTS_NAMED {
        ", …"
    } else {
        ""
    };
    format!("it concerns {count} tests: {named}{more}")
}
