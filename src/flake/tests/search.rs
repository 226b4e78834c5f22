//! The search, the replay and the check of a fix, on made-up tests.

use std::time::Duration;

use super::world::{self, Kind, LINES, World};
use crate::flake::answer::Answer;
use crate::flake::{Known, investigate, replay, verify};
use crate::model::{FlakeSource, FlakeVerdict};

fn answer(world: &mut World) -> Answer {
    let budget = world.budget;
    investigate(world, None, None, budget)
}

fn is_right(kind: Kind, answer: &Answer) -> bool {
    let found = &answer.flakiness;
    let with = match kind {
        Kind::Clash(partner) | Kind::SharedPort(partner) => vec![format!("other_{partner}")],
        _ => Vec::new(),
    };
    found.source == kind.source() && found.with == with
}

#[test]
fn simulation_names_a_wrong_source_at_most_once_in_500_and_mostly_the_right_one() {
    use Kind::*;
    let explicable = [
        Seeded,
        Listed,
        Clocked,
        Race(1),
        Race(30),
        RaceUnderLoad,
        Clash(1),
        SharedPort(2),
    ];
    // Each kind is held to the bound by itself, so that the easy ones cannot hide a hard one.
    let kinds = explicable.map(|kind| (kind, 60)).into_iter();
    for (kind, worlds) in kinds.chain([
        (Outside, 500),
        (Bursts, 500),
        (LookAlike, 1500),
        (ListingLookAlike, 1500),
    ]) {
        let (mut right, mut wrong) = (0, 0);
        for seed in 0..worlds {
            let rate = [5, 12, 25, 40, 60][seed as usize % 5];
            let answer = answer(&mut World::new(kind, rate, seed));
            right += u64::from(is_right(kind, &answer));
            wrong += u64::from(!is_right(kind, &answer) && answer.flakiness.source.is_some());
        }
        assert!(wrong * 500 <= worlds, "{kind:?}: {wrong} wrong of {worlds}");
        assert!(
            right * 10 >= worlds * 9,
            "{kind:?}: {right} right of {worlds}"
        );
    }
}

#[test]
fn the_line_of_a_race_is_the_last_at_which_a_pause_matters_however_often_it_fails() {
    for seed in 0..60 {
        let rate = [10, 50, 80][seed as usize % 3];
        let found = answer(&mut World::new(Kind::Race(30), rate, seed)).flakiness;
        assert_eq!(found.location.map(|at| at.line), Some(LINES[1]), "{seed}");
    }
}

#[test]
fn a_look_alike_gets_a_reproducer_and_no_source() {
    let answer = answer(&mut World::new(Kind::LookAlike, 25, 1));
    assert!(answer.reproducer.is_some() && answer.flakiness.source.is_none());
    assert_eq!(answer.flakiness.location, None);
    assert!(answer.flakiness.notes[0].contains("no harmless value cured it"));
}

#[test]
fn one_of_a_thousand_tests_is_named() {
    let mut world = World::new(Kind::Clash(777), 25, 1);
    world.others = 1000;
    assert_eq!(answer(&mut world).flakiness.with, ["other_777"]);
}

#[test]
fn a_steady_test_is_not_flaky() {
    for (kind, verdict) in [
        (Kind::Sound, FlakeVerdict::NeverFailed),
        (Kind::Broken, FlakeVerdict::AlwaysFails),
    ] {
        let answer = answer(&mut World::new(kind, 0, 1));
        assert_eq!((answer.verdict, answer.reproducer), (verdict, None));
    }
}

#[test]
fn a_test_that_never_fails_here_is_provoked_only_by_a_short_pause_or_for_a_known_failure() {
    assert_eq!(
        answer(&mut World::new(Kind::Race(1), 0, 1))
            .flakiness
            .source,
        Some(FlakeSource::Timing)
    );
    assert_eq!(
        answer(&mut World::new(Kind::Race(30), 0, 1)).verdict,
        FlakeVerdict::NeverFailed
    );
    let known = Known {
        fault: world::fault(),
        origin: "ci.log".to_owned(),
    };
    let found = investigate(
        &mut World::new(Kind::Race(30), 0, 1),
        Some(known),
        None,
        world::BUDGET,
    )
    .flakiness;
    assert_eq!(found.source, Some(FlakeSource::Timing));
    assert!(found.notes[0].contains("ci.log"), "{:?}", found.notes);
}

#[test]
fn wherever_the_budget_ends_no_source_is_guessed() {
    for seconds in 0..40 {
        let mut world = World::new(Kind::LookAlike, 12, seconds);
        world.budget = Duration::from_secs(seconds);
        assert_eq!(answer(&mut world).flakiness.source, None);
    }
}

#[test]
fn without_the_library_it_says_so_and_pulls_none_of_its_levers() {
    let mut world = World::new(Kind::Clash(1), 25, 1);
    world.has_library = false;
    let notes = answer(&mut world).flakiness.notes.join("\n");
    assert!(notes.contains("since it is static"), "{notes}");
}

#[test]
fn a_reproducer_survives_an_edit_and_tells_a_fix_from_none() {
    use Kind::*;
    for kind in [Seeded, Listed, Clocked, Race(30), Clash(1), SharedPort(2)] {
        let found = answer(&mut World::new(kind, 25, 1)).reproducer.unwrap();
        let stored = serde_json::from_str(&serde_json::to_string(&found).unwrap()).unwrap();
        let edited = |kind| {
            let mut world = World::new(kind, 25, 1);
            world.shift = 3;
            world
        };
        assert!(
            replay(&mut edited(kind), &stored)
                .unwrap()
                .unwrap()
                .fault
                .is_some(),
            "{kind:?}"
        );
        assert_eq!(
            verify(&mut edited(kind), &stored).unwrap().verdict,
            FlakeVerdict::StillFails
        );
        assert_eq!(
            verify(&mut edited(Sound), &stored).unwrap().verdict,
            FlakeVerdict::Fixed
        );
    }
}
