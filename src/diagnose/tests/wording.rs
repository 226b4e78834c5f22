//! What a diagnosis claims besides its cause.

use super::*;
use crate::model::Flakiness;

fn edited_expectation() -> Project {
    Project::halves(PASSED, ALIKE)
        .with(|it| (it.error, it.change.is_edited_test) = (ErrorKind::Assertion, true))
}

#[test]
fn a_cause_is_ruled_out_only_by_what_was_seen() {
    use Cause::{Flaky, Infrastructure, Mixed, NoBug, ProductBug, TestBug};
    let rows: [(Project, &[Cause]); 9] = [
        (Project::flaky(), &[Mixed]),
        (Project::red(), &[Flaky, NoBug]),
        (Project::red().gives(AGAIN, [no_result()]), &[]),
        (Project::red().gives(COPY, [PASSED]), &[NoBug]),
        (
            Project::red().with(|it| it.hint = outside()),
            &[Flaky, ProductBug, NoBug],
        ),
        (
            Project::halves(ALIKE, PASSED),
            &[Flaky, Infrastructure, TestBug],
        ),
        (Project::halves(ALIKE, ALIKE), &[Flaky, Infrastructure]),
        (
            Project::halves(PASSED, ALIKE),
            &[Flaky, Infrastructure, ProductBug, NoBug],
        ),
        (edited_expectation(), &[Flaky, Infrastructure]),
    ];
    for (project, expected) in rows {
        let diagnosis = project.diagnosis();
        let causes = Vec::from_iter(diagnosis.ruled_out.iter().map(|it| it.cause));
        assert_eq!(causes, expected, "{diagnosis:#?}");
    }
}

#[test]
fn the_layer_follows_the_cause() {
    let asserted = |project: Project| project.with(|it| it.error = ErrorKind::Assertion);
    let (product_bug, test_bug) = (
        || Project::halves(ALIKE, PASSED),
        || Project::halves(PASSED, ALIKE),
    );
    for (project, layer) in [
        (product_bug(), Layer::ProductCode),
        (
            product_bug().with(|it| it.change.only_dependencies_changed = true),
            Layer::Dependency,
        ),
        (edited_expectation(), Layer::TestAssertion),
        (asserted(test_bug()), Layer::TestSetUp),
        (
            test_bug().with(|it| it.change.is_edited_test = true),
            Layer::TestSetUp,
        ),
        (Project::flaky(), Layer::TestSetUp),
        (asserted(Project::flaky()), Layer::TestAssertion),
        (
            Project::flaky().with(|it| it.failed_in = FailedIn::Product),
            Layer::ProductCode,
        ),
        (
            Project::flaky().with(|it| it.hint = outside()),
            Layer::Network,
        ),
    ] {
        assert_eq!(project.diagnosis().layer, Some(layer));
    }
}

#[test]
fn a_flake_that_the_base_never_shows_is_the_changes() {
    for (base, at_base, owner) in [
        ([PASSED, ALIKE], Some(true), "the test's maintainer"),
        ([ALIKE, no_result()], None, "the test's maintainer"),
        ([PASSED, PASSED], Some(false), "the author of the change"),
        (
            [Seen::Absent, Seen::Absent],
            None,
            "the author of the change",
        ),
    ] {
        let diagnosis = Project::flaky().gives(BASE, base).diagnosis();
        let (failed, runs) = (2, 3);
        assert_eq!(
            diagnosis.flakiness,
            Some(Flakiness {
                failed,
                runs,
                at_base,
                ..Flakiness::default()
            })
        );
        assert_eq!(diagnosis.owner, owner);
    }
}

#[test]
fn a_cascade_points_at_the_test_that_was_seen_to_cause_it() {
    let cascade = || Project::cascade(&["a", "b"]);
    assert_eq!(cascade().diagnosis().caused_by, ["a"]);
    assert_eq!(
        cascade().gives(INTERFERERS, [PASSED]).diagnosis().caused_by,
        ["a", "b"]
    );
}

#[test]
fn the_finding_says_what_is_known() {
    let at_base = |seen| Project::red().gives(BASE, [seen]);
    for (project, finding) in [
        (Project::red(), "fails at main too"),
        (
            at_base(Seen::Failed(Match::Different)),
            "fails at main too, but in another way",
        ),
        (at_base(no_result()), "not compared with a base"),
        (
            Project::red().gives(BASE, [ALIKE, ALIKE, PASSED]),
            "flaky at main, and now fails every time",
        ),
        (
            Project::halves(no_result(), ALIKE),
            "passes at main, but the change's halves could not be tried apart",
        ),
        (
            Project::red().gives(COPY, [PASSED]),
            "a copy of the working tree does not fail as it does",
        ),
        (
            Project::halves(PASSED, ALIKE),
            "passes at main; the edited tests fail on the old code too",
        ),
        (
            Project::halves(PASSED, ALIKE).gives(ALONE, [PASSED]),
            "passes alone, and fails with a",
        ),
        (
            Project::cascade(&["a", "b", "c", "d"]).gives(INTERFERERS, [PASSED]),
            "failed on a lock poisoned by a, b and 2 more",
        ),
    ] {
        assert_eq!(project.diagnosis().finding, finding);
    }
    let advice = edited_expectation().diagnosis().next_action;
    assert!(advice.starts_with("Either the test or the unfinished code may be wrong"));
}

#[test]
fn evidence_names_each_experiment_that_adds_something() {
    let evidence = |project: Project| {
        let found = project.diagnosis().evidence.into_iter();
        Vec::from_iter(found.map(|it| format!("{}: {}", it.source, it.detail)))
    };
    let again = "again: it failed 11 of 11 runs under identical conditions";
    assert_eq!(
        evidence(Project::halves(no_result(), no_result()).with(|it| it.can_run_alone = false)),
        [again, "base: it passed all 4 runs at main"]
    );
    assert_eq!(
        evidence(Project::red().with(|it| it.hint = outside())),
        [
            "again: it failed 10 of 10 runs under identical conditions",
            "alone: it fails in the same way alone",
            "copy: it fails in the same way in a copy of the working tree",
            "base-again: it failed 5 of 5 runs at main",
            "error: refused"
        ]
    );
}
