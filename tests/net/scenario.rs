//! Makes a scenario from a seed, and plays it.

use std::path::Path;

use crate::checks::{self, Reference, Trial};
use crate::commands::{Command, Version};
use crate::fresh::{self, Failures};
use crate::history::{self, Step};
use crate::project::Project;
use crate::random::Random;
use crate::seeds::Outcome;
use crate::snapshot::Snapshot;
use crate::traits::{self, Trait, Value};
use crate::world::World;

pub struct Scenario {
    traits: Vec<Trait>,
    steps: Vec<Step>,
}

impl Scenario {
    /// Seeds take the pool's traits in turn as their lead, and draw a few more to go with it.
    pub fn new(seed: u64, pool: &[Trait]) -> Self {
        let mut random = Random::new(seed);
        let mut traits = vec![pool[seed as usize % pool.len()].clone()];
        for _ in 0..2 + random.below(3) {
            let drawn = random.pick(pool);
            if traits.iter().all(|chosen| chosen.can_join(drawn)) {
                traits.push(drawn.clone());
            }
        }
        // `repro` needs one.
        if !traits.iter().any(|part| part.value == Value::Constant) {
            traits.push(traits::constant());
        }
        let steps = history::draw(seed, &traits, &mut random);
        Self { traits, steps }
    }

    pub fn play(&self, root: &Path, program: &Path, outcome: &mut Outcome) {
        outcome.name_after(&self.traits);
        let mut player = Player {
            project: Project::new(root, &self.traits),
            program,
            outcome,
            users_verdict: None,
        };
        for step in &self.steps {
            match step {
                Step::Act(act) => {
                    player.outcome.note(&format!("{act:?}"));
                    act.perform(&mut player.project);
                    player.users_verdict = None;
                }
                Step::CargoTest => player.cargo_test(),
                Step::Run(command) => player.run(command),
            }
        }
    }
}

struct Player<'a> {
    project: Project,
    program: &'a Path,
    outcome: &'a mut Outcome,
    /// What `cargo test` gave in the working tree, if no act has come since.
    users_verdict: Option<Failures>,
}

impl Player<'_> {
    fn cargo_test(&mut self) {
        let failures = fresh::cargo_test(&self.project.world);
        self.outcome
            .note(&format!("cargo test: fails {failures:?}"));
        self.users_verdict = Some(failures);
    }

    fn may_run_in_place(&self, command: &Command) -> bool {
        match command.version() {
            Some(version) => version.equals_working_tree(&self.project.world),
            None => false,
        }
    }

    /// Lets `cargo test` make first those changes to the working tree that the command may make too.
    fn settle(&mut self, command: &Command) {
        let traits = &self.project.traits;
        let build_writes = traits.iter().any(|part| part.builds_among_sources);
        if build_writes && self.users_verdict.is_none() {
            self.cargo_test();
        }
        if self.may_run_in_place(command) {
            self.outcome.note("Refresh");
            self.project.refresh();
            self.cargo_test();
        }
    }

    fn run(&mut self, command: &Command) {
        self.settle(command);
        let world = &self.project.world;
        let mut in_place = None;
        if self.may_run_in_place(command) {
            in_place = self.users_verdict.clone();
        }
        let mut fresh = None;
        let mut is_todays = true;
        if let Some(version @ (Version::Staged | Version::Commit(_))) = command.version() {
            fresh = Some(reference(world, version));
            is_todays = version.is_todays(world);
        }
        let mut at_base = None;
        if let Command::AllowPreexisting(base) = command {
            at_base = Some(reference(world, Version::Commit(*base)).failures);
        }

        let line = format!(
            "{command:?}: cargo failure-classify {}",
            command.line(world)
        );
        self.outcome.note(&line);
        let before = Snapshot::take(world);
        let answer = command.run(self.program, &self.project);
        let trial = Trial {
            world,
            command,
            answer,
            before,
            after: Snapshot::take(world),
            in_place,
            fresh,
            at_base,
            is_todays,
        };
        for finding in trial.findings() {
            self.outcome.fail(&finding);
        }

        if let Some(earlier) = &self.users_verdict {
            let later = fresh::cargo_test(world);
            if let Some(finding) = checks::changed_verdict(earlier, &later) {
                self.outcome.fail(&finding);
            }
            self.users_verdict = Some(later);
        }
    }
}

/// Tests a fresh checkout of the version, and sees that this leaves the user's world alone.
fn reference(world: &World, version: Version) -> Reference {
    let before = Snapshot::take(world);
    let checkout = fresh::checkout(world, version);
    let failures = fresh::cargo_test(&checkout);
    let after = Snapshot::take(world);
    let disturbed = before.differences(&after);
    assert!(disturbed.is_empty(), "the checkout changed {disturbed:?}");
    Reference {
        failures,
        afterwards: Snapshot::take(&checkout),
        world: checkout,
    }
}
