//! The ways to ask the program for a verdict, and how to read each one's answer.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::commands::{Back, Version};
use crate::world::{Answer, World, write};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judge {
    /// A run of everything, which adds to the record.
    Plain,
    Changed,
    /// `git commit`, through the hook.
    Commit,
    Amend,
    /// `git commit -a`, which gives the hook an index of its own.
    CommitAll,
    /// The end of an agent's turn.
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Green,
    Red,
    /// `agent-hook` does not block, but has something to say. That is no claim of green.
    Remark,
    /// An exit code or an output that no history should lead to.
    Trouble,
}

impl Judge {
    /// The version that it has just called green. For the hook, that is what git has committed.
    pub fn version(self) -> Version {
        match self {
            Self::Plain | Self::Changed | Self::Agent => Version::WorkingTree,
            Self::Commit | Self::Amend | Self::CommitAll => Version::Commit(Back(0)),
        }
    }

    pub fn run(self, world: &World) -> Answer {
        match self {
            Self::Plain => world.run(program(world).arg("--workspace")),
            Self::Changed => world.run(program(world).args(["--workspace", "--changed"])),
            Self::Commit => world.run(&mut commit(world)),
            Self::Amend => world.run(commit(world).arg("--amend")),
            Self::CommitAll => world.run(commit(world).arg("-a")),
            Self::Agent => {
                let event = json!({ "hook_event_name": "Stop", "cwd": world.package });
                let file = world.root.join("logs/event.json");
                write(&file, &event.to_string());
                let event = File::open(file).unwrap();
                world.run(program(world).arg("agent-hook").stdin(event))
            }
        }
    }

    pub fn verdict(self, answer: &Answer) -> Verdict {
        match (self, answer.code) {
            (Self::Agent, Some(0)) => match serde_json::from_str::<Value>(&answer.stdout) {
                Ok(reply) if reply == json!({}) => Verdict::Green,
                Ok(reply) if reply["decision"] == "block" => Verdict::Red,
                Ok(reply) if reply["systemMessage"].is_string() => Verdict::Remark,
                _ => Verdict::Trouble,
            },
            (_, Some(0)) => Verdict::Green,
            (Self::Plain | Self::Changed, Some(101)) => Verdict::Red,
            (Self::Commit | Self::Amend | Self::CommitAll, Some(1)) => Verdict::Red,
            _ => Verdict::Trouble,
        }
    }
}

/// Through cargo, as the hook calls it, so that every judge has the same variables and shares passes.
pub fn program(world: &World) -> Command {
    let mut cargo = world.command(env!("CARGO"));
    cargo.arg("failure-classify");
    cargo
}

fn commit(world: &World) -> Command {
    let mut git = world.command("git");
    git.args(["commit", "-q", "--allow-empty", "-m", "change"]);
    git
}
