//! The net for the record of passes: makes a history of ordinary acts from a seed, and plays it.

mod acts;
mod draw;
mod judges;
mod tally;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::commands::Version;
use crate::fresh;
use crate::project::Project;
use crate::random::Random;
use crate::seeds::Outcome;
use crate::traits::{Trait, inputs};
use crate::world::{World, remove_folder, succeed};
use draw::Step;
use judges::{Judge, Verdict};
use tally::Ruling;
pub use tally::Tally;

pub struct History {
    /// The first is the lead, which most edits are of.
    traits: Vec<Trait>,
    steps: Vec<Step>,
}

impl History {
    /// Seeds take the pool's traits in turn as their lead.
    pub fn new(seed: u64, pool: &[Trait]) -> Self {
        let mut random = Random::new(seed);
        let mut traits = vec![pool[seed as usize % pool.len()].clone()];
        let mut companion = inputs::member_fixture();
        if random.percent(50) {
            companion = random.pick(pool).clone();
        }
        if traits[0].can_join(&companion) {
            traits.push(companion);
        }
        traits.push(inputs::marker());
        let steps = draw::steps(&traits, &mut random);
        Self { traits, steps }
    }

    pub fn play(&self, root: &Path, program: &Path, outcome: &mut Outcome) -> Vec<Ruling> {
        outcome.name_after(&self.traits);
        let mut project = Project::new(root, &self.traits);
        install(program, &project.world);
        acts::share_with_colleague(&project.world);

        let mut rulings = Vec::new();
        for step in &self.steps {
            match step {
                Step::Act(act) => {
                    outcome.note(&format!("{act:?}"));
                    act.perform(&mut project);
                }
                Step::Ask(judge) => rulings.push(ask(*judge, &project.world, outcome)),
            }
        }
        if rulings[0].verdict != Verdict::Green {
            outcome.fail("the first verdict is not green, though nothing was broken yet");
        }
        rulings
    }
}

/// Puts the program where cargo finds it, has it install the hook, and commits its settings and the notes.
fn install(program: &Path, world: &World) {
    let programs = world.root.join("home/.cargo/bin");
    fs::create_dir_all(&programs).unwrap();
    symlink(program, programs.join("cargo-failure-classify")).unwrap();
    succeed(judges::program(world).args(["init", "--hook"]));
    world.write(acts::NOTES, "");
    world.git(&["add", "-A"]);
    world.git(&["commit", "-q", "-n", "--allow-empty", "-m", "set up"]);
    fs::create_dir(world.root.join("home").join(inputs::MARKS)).unwrap();
}

/// Gets a verdict, and if it is green, holds it to that of `cargo test`.
fn ask(judge: Judge, world: &World, outcome: &mut Outcome) -> Ruling {
    take_marks(world);
    let answer = judge.run(world);
    let verdict = judge.verdict(&answer);
    let ran = take_marks(world);
    let said = format!("{}{}", answer.stderr, answer.stdout);
    outcome.note(&format!("{judge:?}: {verdict:?}, and ran {ran:?}"));

    let mut ruling = Ruling {
        judge,
        verdict,
        suites_run: ran.len(),
        suites_skipped: 0,
    };
    match verdict {
        Verdict::Green => {
            let failures = cargo_test(world, judge.version());
            ruling.suites_skipped = take_marks(world).difference(&ran).count();
            if !failures.is_empty() {
                outcome.fail(&format!("green, but cargo test fails {failures:?}\n{said}"));
            }
        }
        // Every version builds, so only a test can make it red. An agent is also stopped by the gate.
        Verdict::Red if ran.is_empty() && judge != Judge::Agent => {
            outcome.fail(&format!("it refused without running a test\n{said}"));
        }
        Verdict::Trouble => outcome.fail(&format!("it gave no verdict\n{said}")),
        Verdict::Red | Verdict::Remark => {}
    }
    ruling
}

fn cargo_test(world: &World, version: Version) -> fresh::Failures {
    if version.equals_working_tree(world) {
        return fresh::cargo_test(world);
    }
    fresh::cargo_test(&fresh::checkout(world, version))
}

/// The packages whose suites have run since the last call, by their own account and not the program's.
fn take_marks(world: &World) -> BTreeSet<String> {
    let folder = world.root.join("home").join(inputs::MARKS);
    let mut packages = BTreeSet::new();
    for mark in fs::read_dir(&folder).unwrap() {
        packages.insert(mark.unwrap().file_name().into_string().unwrap());
    }
    remove_folder(&folder);
    fs::create_dir(folder).unwrap();
    packages
}
