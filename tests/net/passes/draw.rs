//! Draws a history: a first verdict, and then rounds of a change and another verdict.
//!
//! A wrong skip needs a pass on record, and then a break with nothing else that makes the suite run.
//! So most rounds change only the lead, and most ask the same judge.

use super::acts::{Act, Edit};
use super::judges::Judge;
use crate::random::Random;
use crate::traits::Trait;

const ROUNDS: usize = 3;
/// An agent's red turn is diagnosed, which costs several builds, so it is drawn less often.
const JUDGES: [Judge; 10] = [
    Judge::Changed,
    Judge::Changed,
    Judge::Changed,
    Judge::Commit,
    Judge::Commit,
    Judge::Commit,
    Judge::Amend,
    Judge::CommitAll,
    Judge::Agent,
    Judge::Agent,
];

pub enum Step {
    Act(Act),
    Ask(Judge),
}

struct Writer<'a> {
    random: &'a mut Random,
    traits: &'a [Trait],
    /// The trait that was broken last and not mended since. Git may have undone the edit, or never
    /// seen it, so this only steers the draw.
    broken: Option<String>,
    /// What would take that break back.
    undo: Option<Act>,
    steps: Vec<Step>,
}

pub fn steps(traits: &[Trait], random: &mut Random) -> Vec<Step> {
    let usual = *random.pick(&JUDGES);
    let mut writer = Writer {
        random,
        traits,
        broken: None,
        undo: None,
        steps: Vec::new(),
    };
    if writer.random.percent(30) {
        writer.act(Act::AddScratchFile);
    }
    let first = *writer.random.pick(&[usual, usual, usual, Judge::Plain]);
    writer.steps.push(Step::Ask(first));

    for _ in 0..ROUNDS {
        let mut judge = usual;
        if writer.random.percent(30) {
            judge = *writer.random.pick(&JUDGES);
        }
        writer.change(judge);
        writer.detour();
        writer.steps.push(Step::Ask(judge));
    }
    writer.steps
}

impl Writer<'_> {
    fn act(&mut self, act: Act) {
        self.steps.push(Step::Act(act));
    }

    fn any_trait(&mut self) -> String {
        if self.random.percent(75) {
            return self.traits[0].name.clone();
        }
        self.random.pick(self.traits).name.clone()
    }

    /// Most often breaks what is whole, or mends what is broken.
    fn change(&mut self, judge: Judge) {
        if self.random.percent(15) {
            return self.act(Act::EditNotes);
        }
        let undo = self.undo.take();
        let edit = match self.broken.take() {
            Some(name) => Edit {
                name,
                is_good: true,
            },
            None => Edit {
                name: self.any_trait(),
                is_good: self.random.percent(25),
            },
        };
        if let Some(undo) = undo
            && self.random.percent(60)
        {
            return self.act(undo);
        }
        let undo = self.bring_in(&edit, judge);
        if !edit.is_good {
            self.broken = Some(edit.name);
            self.undo = undo;
        }
    }

    /// Makes the edit in one of the ways that edits come. Gives the act that takes it back, if any does.
    fn bring_in(&mut self, edit: &Edit, judge: Judge) -> Option<Act> {
        match self.random.below(10) {
            0 => {
                self.act(Act::Pull(edit.clone()));
                None
            }
            1 => {
                self.act(Act::Branch);
                self.stage(edit);
                self.act(Act::CommitUnchecked);
                Some(Act::SwitchBack)
            }
            2 => {
                self.stage(edit);
                if self.random.percent(60) {
                    self.act(Act::CommitUnchecked);
                } else {
                    self.act(Act::AmendUnchecked);
                }
                None
            }
            // The index and the working tree disagree, and the edit is in the one that is judged.
            3 | 4 => {
                let opposite = Edit {
                    is_good: !edit.is_good,
                    ..edit.clone()
                };
                let (staged, unstaged) = match judge {
                    Judge::Commit | Judge::Amend => (edit, &opposite),
                    _ => (&opposite, edit),
                };
                self.stage(staged);
                self.act(Act::Edit(unstaged.clone()));
                Some(Act::Stash)
            }
            _ => {
                match judge {
                    Judge::Commit | Judge::Amend => self.stage(edit),
                    _ => self.act(Act::Edit(edit.clone())),
                }
                Some(Act::Stash)
            }
        }
    }

    fn stage(&mut self, edit: &Edit) {
        self.act(Act::Edit(edit.clone()));
        self.act(Act::Stage(edit.name.clone()));
    }

    /// Sometimes does what changes no test's result, between a change and its verdict.
    fn detour(&mut self) {
        match self.random.below(20) {
            0 => self.act(Act::CargoClean),
            1 => self.act(Act::CargoTest),
            2 => self.act(Act::EditNotes),
            3 => self.act(Act::CommitUnchecked),
            4 => self.steps.push(Step::Ask(Judge::Plain)),
            _ => {}
        }
    }
}
