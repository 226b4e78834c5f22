//! Draws a history: a few rounds, each of some acts and then one command.

use std::collections::BTreeSet;

use crate::acts::Act;
use crate::commands::{Back, Command};
use crate::random::Random;
use crate::traits::{Trait, Value};

pub enum Step {
    Act(Act),
    /// The user's own `cargo test`.
    CargoTest,
    Run(Command),
}

/// Adds the steps of one round.
type Round = fn(&mut Writer);

/// The rounds whose verdict comes from a copy, and so can show a stale build.
const JUDGED: [Round; 6] = [staged, staged, staged, older_commit, head_commit, allow];
/// Seeds take these in turn, so that the short run has every command.
const IN_TURN: [Round; 8] = [
    gate,
    diagnose,
    drill,
    allow,
    repro,
    agent_hook,
    older_commit,
    clean_cache,
];

struct Writer<'a> {
    random: &'a mut Random,
    /// The first is the lead.
    traits: &'a [Trait],
    /// The percentage of edits that are sure to be the lead's. An edit of another trait rebuilds
    /// the tests, which hides a stale build, so many histories have none.
    focus: usize,
    /// The traits whose value is bad in the working tree, and in the index.
    broken: BTreeSet<String>,
    staged_broken: BTreeSet<String>,
    steps: Vec<Step>,
}

pub fn draw(seed: u64, traits: &[Trait], random: &mut Random) -> Vec<Step> {
    // The same command comes back, since only its second run meets what the first has kept.
    let judged = *random.pick(&JUDGED);
    let mut rounds = vec![judged, judged];
    if random.percent(25) {
        rounds.push(judged);
    } else if random.percent(25) {
        rounds.push(*random.pick(&JUDGED));
    }
    let in_turn = IN_TURN[seed as usize % IN_TURN.len()];
    rounds.insert(random.below(rounds.len() + 1), in_turn);

    let mut writer = Writer {
        focus: *random.pick(&[100, 100, 40]),
        random,
        traits,
        broken: BTreeSet::new(),
        staged_broken: BTreeSet::new(),
        steps: Vec::new(),
    };
    if writer.random.percent(50) {
        writer.steps.push(Step::CargoTest);
    }
    for round in rounds {
        round(&mut writer);
    }
    writer.steps
}

impl Writer<'_> {
    fn act(&mut self, act: Act) {
        match &act {
            Act::Break(name) => _ = self.broken.insert(name.clone()),
            Act::Mend(name) => _ = self.broken.remove(name),
            Act::Stage(name) => {
                self.staged_broken.remove(name);
                self.staged_broken.extend(self.broken.get(name).cloned());
            }
            Act::StageAll => self.staged_broken = self.broken.clone(),
            _ => {}
        }
        self.steps.push(Step::Act(act));
    }

    fn maybe(&mut self, chance: usize, act: Act) {
        if self.random.percent(chance) {
            self.act(act);
        }
    }

    fn any_trait(&mut self) -> String {
        if self.random.percent(self.focus) {
            return self.traits[0].name.clone();
        }
        self.random.pick(self.traits).name.clone()
    }

    fn set(&mut self, name: &str, is_good: bool) {
        if is_good {
            self.act(Act::Mend(name.to_owned()));
        } else {
            self.act(Act::Break(name.to_owned()));
        }
    }

    /// Edits a trait, most often so that its test's result is not that of the staged version.
    fn edit(&mut self, name: &str) {
        let is_good = self.staged_broken.contains(name) == self.random.percent(85);
        self.set(name, is_good);
    }

    /// Edits and stages a trait, and gives its name.
    fn stage_an_edit(&mut self) -> String {
        let name = self.any_trait();
        self.edit(&name);
        if self.random.percent(25) {
            self.act(Act::StageAll);
        } else {
            self.act(Act::Stage(name.clone()));
        }
        name
    }

    fn commit_an_edit(&mut self) -> String {
        let name = self.stage_an_edit();
        self.act(Act::Commit);
        name
    }

    /// Usually leads the working tree away from the version with that trait's edit, and runs the command.
    fn run_in_copy(&mut self, edited: &str, command: Command) {
        if self.random.percent(50) {
            self.edit(edited);
        }
        if self.random.percent(85) {
            self.act(Act::AddScratchFile);
        } else {
            self.act(Act::DeleteScratchFile);
        }
        self.maybe(30, Act::Refresh);
        if self.random.percent(50) {
            self.steps.push(Step::CargoTest);
        }
        self.steps.push(Step::Run(command));
    }

    /// Leaves a failure to look into, which is sometimes old, and sometimes under later commits.
    /// Gives a base for it: most often the commit before the latest edit of its trait.
    fn regress(&mut self) -> Back {
        let name = self.any_trait();
        let was_good = self.random.percent(70);
        self.set(&name, was_good);
        self.act(Act::Stage(name.clone()));
        self.act(Act::Commit);
        let mut base = Back(0);

        self.set(&name, false);
        if self.random.percent(30) {
            self.act(Act::Stage(name));
            self.act(Act::Commit);
            self.act(Act::EditTests);
            self.act(Act::StageAll);
            self.act(Act::Commit);
            base = Back(2);
        }
        self.maybe(40, Act::EditTests);
        if self.random.percent(20) {
            base = self.any_base();
        }
        base
    }

    fn any_base(&mut self) -> Back {
        Back(*self.random.pick(&[0, 0, 1, 2, 99]))
    }
}

fn staged(writer: &mut Writer) {
    let edited = writer.stage_an_edit();
    if writer.random.percent(50) {
        writer.run_in_copy(&edited, Command::Staged);
    } else {
        writer.run_in_copy(&edited, Command::StagedInHook);
    }
    writer.maybe(50, Act::Commit);
}

fn head_commit(writer: &mut Writer) {
    let edited = writer.commit_an_edit();
    writer.run_in_copy(&edited, Command::Commit(Back(0)));
}

fn older_commit(writer: &mut Writer) {
    let edited = writer.commit_an_edit();
    let back = Back(*writer.random.pick(&[1, 1, 1, 2]));
    writer.run_in_copy(&edited, Command::Commit(back));
}

fn diagnose(writer: &mut Writer) {
    writer.regress();
    writer.steps.push(Step::Run(Command::Diagnose));
}

fn allow(writer: &mut Writer) {
    let base = writer.regress();
    let command = Command::AllowPreexisting(base);
    writer.steps.push(Step::Run(command));
}

/// The gate makes a graft only if the tests have changed.
fn gate(writer: &mut Writer) {
    let edited = writer.any_trait();
    writer.set(&edited, true);
    writer.act(Act::EditTests);
    if writer.random.percent(30) {
        writer.act(Act::StageAll);
        writer.run_in_copy(&edited, Command::GateStaged);
    } else {
        let base = writer.any_base();
        writer.steps.push(Step::Run(Command::Gate(base)));
    }
}

/// A fix must be product code, so the test is one that checks a constant.
fn repro(writer: &mut Writer) {
    let mut traits = writer.traits.iter();
    let part = traits.find(|part| part.value == Value::Constant).unwrap();
    writer.set(&part.name, false);
    let command = Command::Repro(part.name.clone());
    writer.steps.push(Step::Run(command));
}

fn drill(writer: &mut Writer) {
    let edited = writer.any_trait();
    writer.run_in_copy(&edited, Command::Drill);
}

fn agent_hook(writer: &mut Writer) {
    writer.regress();
    writer.steps.push(Step::Run(Command::AgentHook));
}

/// It has a round before it, so that there is a copy to remove.
fn clean_cache(writer: &mut Writer) {
    staged(writer);
    writer.steps.push(Step::Run(Command::CleanCache));
}
