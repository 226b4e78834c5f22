//! The choice of hunks and of commits, on changes that are only numbers.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::culprit::bisect::{Bracket, Guide, bisect};
use crate::culprit::sift::{Answer, Question, sift};
use crate::culprit::suspects::Suspect;
use crate::culprit::verdict::{Implicated, Set, Verdict};
use crate::model::Proof;

/// A change, and what the compiler and the test make of each set of its hunks that is undone.
#[derive(Clone, Debug, Default)]
struct Simulated {
    hunks: usize,
    /// The hunks from here on are the tests'.
    first_test: Option<usize>,
    /// The test fails while all the hunks of any of these are in place.
    faults: Vec<Set>,
    /// Undoing the first without the second does not build.
    needs: Vec<(usize, usize)>,
    /// Honest hunks, without which the test fails in another way.
    relied_on: Set,
    at_the_check: Set,
    is_new_check: bool,
    most_trials: Option<usize>,
    most_failed_builds: Option<usize>,
}

impl Simulated {
    fn of(hunks: usize, faults: &[&[usize]]) -> Self {
        let faults = faults.iter().map(|it| it.to_vec()).collect();
        Self {
            hunks,
            faults,
            ..Self::default()
        }
    }

    fn verdict(&self, undone: &Set) -> Verdict {
        let unmet = self
            .needs
            .iter()
            .filter(|(a, b)| undone.contains(a) && !undone.contains(b));
        let implicated = BTreeSet::from_iter(unmet.flat_map(|&(a, b)| [a, b]));
        if !implicated.is_empty() {
            let surely = Set::from_iter(implicated);
            Verdict::NoBuild(Implicated {
                by_item: surely.clone(),
                loosely: Set::new(),
                surely,
            })
        } else if self.relied_on.iter().any(|it| undone.contains(it)) {
            Verdict::Undecided
        } else if self
            .faults
            .iter()
            .any(|all| all.iter().all(|it| !undone.contains(it)))
        {
            Verdict::Same
        } else {
            Verdict::Passed
        }
    }

    /// With how many trials it took.
    fn search(&self) -> (Answer, usize) {
        let suspect = |at| Suspect {
            is_test: self.first_test.is_some_and(|first| at >= first),
            is_at_the_check: self.at_the_check.contains(&at),
            is_tangled: false,
            needs_others: false,
            item: at,
            weight: 1,
        };
        let question = Question {
            suspects: &Vec::from_iter((0..self.hunks).map(suspect)),
            likely: &[],
            stubborn: &[],
            most_failed_builds: self.most_failed_builds.unwrap_or(usize::MAX),
            are_tests_cleared: self.is_new_check,
            is_product_cleared: false,
        };
        let mut trials = 0;
        let answer = sift(&question, &mut |undone, _| {
            trials += 1;
            match self.most_trials {
                Some(most) if trials > most => Verdict::Stopped,
                _ => self.verdict(undone),
            }
        });
        (answer, trials)
    }
}

fn undoing(hunks: &[usize]) -> Answer {
    Answer::Found(hunks.to_vec(), Proof::Undoing)
}

#[test]
fn one_fault_among_forty_hunks_takes_at_most_eight_trials() {
    for fault in 0..40 {
        let (answer, trials) = Simulated::of(40, &[&[fault]]).search();
        assert_eq!(answer, undoing(&[fault]));
        assert!(trials <= 8, "{trials} trials for hunk {fault}");
    }
}

#[test]
fn a_rewrite_is_given_up_early() {
    let rewrite = Simulated {
        needs: (0..30).map(|hunk| (hunk, (hunk + 1) % 30)).collect(),
        most_failed_builds: Some(4),
        ..Simulated::of(30, &[&[5]])
    };
    let (answer, trials) = rewrite.search();
    assert!(
        !matches!(answer, Answer::Found(..)) && trials <= 5,
        "{answer:?} after {trials}"
    );
}

#[test]
fn two_faults_are_both_named() {
    assert_eq!(
        Simulated::of(20, &[&[3], &[17]]).search().0,
        undoing(&[3, 17])
    );
}

#[test]
fn two_edits_that_fail_only_together_are_both_named() {
    assert_eq!(Simulated::of(20, &[&[3, 17]]).search().0, undoing(&[3, 17]));
}

#[test]
fn a_hunk_is_undone_with_those_that_it_needs() {
    let needs = vec![(5, 11), (11, 5), (2, 3)];
    let change = Simulated {
        needs,
        ..Simulated::of(16, &[&[5]])
    };
    assert_eq!(change.search().0, undoing(&[5, 11]));
}

#[test]
fn a_hunk_that_cannot_be_undone_is_applied_to_the_good_version() {
    let needs = Vec::from_iter((0..11).map(|other| (15, other)));
    let change = Simulated {
        needs,
        ..Simulated::of(16, &[&[15]])
    };
    assert_eq!(change.search().0, Answer::Found(vec![15], Proof::Applying));
}

#[test]
fn another_failure_clears_nothing() {
    let change = Simulated {
        relied_on: vec![4],
        ..Simulated::of(16, &[&[5]])
    };
    assert_eq!(change.search().0, undoing(&[5]));
}

#[test]
fn a_test_is_blamed_only_if_the_product_is_cleared_or_its_failing_check_was_edited() {
    let change = Simulated {
        first_test: Some(8),
        ..Simulated::of(12, &[&[10]])
    };
    assert_eq!(change.search().0, undoing(&[10]));
    let uncleared = Simulated {
        relied_on: vec![2],
        ..change.clone()
    };
    assert_eq!(uncleared.search().0, Answer::Nothing);
    assert_eq!(
        Simulated {
            at_the_check: vec![10],
            ..uncleared
        }
        .search()
        .0,
        undoing(&[10])
    );
    assert_eq!(
        Simulated {
            is_new_check: true,
            ..change
        }
        .search()
        .0,
        Answer::Nothing
    );
}

#[test]
fn an_edit_to_a_test_that_brings_a_fault_to_light_is_not_blamed() {
    let change = Simulated {
        first_test: Some(8),
        at_the_check: vec![9],
        ..Simulated::of(12, &[&[3, 9]])
    };
    assert_eq!(change.search().0, undoing(&[3]));
}

#[test]
fn a_search_that_is_stopped_says_how_far_it_got() {
    let change = Simulated {
        most_trials: Some(2),
        ..Simulated::of(24, &[&[4]])
    };
    assert_eq!(change.search().0, Answer::Among(Vec::from_iter(0..6)));
}

#[test]
fn a_rewrite_gets_no_lines() {
    let needs = (0..20).flat_map(|a| (0..20).map(move |b| (a, b))).collect();
    let change = Simulated {
        needs,
        ..Simulated::of(20, &[&[7]])
    };
    assert_eq!(change.search().0, Answer::Among(Vec::from_iter(0..20)));
}

fn bisected(parents: &[Vec<usize>], verdicts: &str) -> (Bracket, usize) {
    let mut trials = 0;
    let bracket = bisect(parents, &Guide::default(), &mut |version, _| {
        trials += 1;
        match verdicts.as_bytes()[version] {
            b'.' => Verdict::Passed,
            b'-' => Verdict::Absent,
            b'F' => Verdict::Same,
            _ => Verdict::NoBuild(Default::default()),
        }
    });
    (bracket, trials)
}

fn line(length: usize) -> Vec<Vec<usize>> {
    (0..length)
        .map(|it| Vec::from_iter(it.checked_sub(1)))
        .collect()
}

#[test]
fn bisection_skips_what_does_not_build_and_keeps_it_suspect() {
    for (verdicts, bad, suspects) in [
        ("F", 0, vec![0]),
        ("--.FF", 3, vec![3]),
        ("..?.FFF", 4, vec![4]),
        ("..??FF", 4, vec![2, 3, 4]),
        (".?????????????..FF", 16, vec![16]),
    ] {
        let found = bisected(&line(verdicts.len()), verdicts).0;
        assert_eq!(found, Bracket { bad, suspects }, "{verdicts}");
    }
    assert_eq!(
        bisected(&line(1024), &(".".repeat(700) + &"F".repeat(324))).1,
        10
    );
}

#[test]
fn bisection_enters_a_merged_branch_and_can_blame_the_merge() {
    let parents = [vec![], vec![0], vec![0], vec![2], vec![1, 3], vec![4]];
    for (verdicts, bad) in [("..FFFF", 2), (".F..FF", 1), ("....FF", 4)] {
        let suspects = vec![bad];
        assert_eq!(bisected(&parents, verdicts).0, Bracket { bad, suspects });
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn no_answer_is_wrong(
        fault in 0..30_usize,
        needs in prop::collection::vec((0..30_usize, 0..30_usize), 0..40),
        relied_on in prop::collection::vec(0..30_usize, 0..3),
    ) {
        let change = Simulated { needs, relied_on, ..Simulated::of(30, &[&[fault]]) };
        let (answer, trials) = change.search();
        prop_assert!(trials <= 60);
        match answer {
            Answer::Found(hunks, Proof::Applying) => prop_assert!(hunks.contains(&fault)),
            Answer::Found(hunks, _) | Answer::Among(hunks) => prop_assert_eq!(change.verdict(&hunks), Verdict::Passed),
            Answer::Nothing => prop_assert!(!change.relied_on.is_empty()),
        }
    }
}
