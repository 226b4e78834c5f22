//! How a snapshot library is made to accept the new results of some tests.

use serde::Serialize;

use super::gather::gather;
use super::screen::Lines;
use super::style::clip;
use crate::model::TestAnalysis;
use crate::parse::Update;
use crate::text::shell_line;

/// One of the two is there, or both.
#[derive(Serialize)]
pub struct Acceptance {
    pub command: Option<String>,
    /// What to do for the tests that no command can be limited to.
    pub advice: Option<String>,
}

impl Acceptance {
    /// A variable overwrites whatever runs under it, so a command names these tests and no others.
    pub fn new(update: Update, tests: &[&TestAnalysis]) -> Self {
        let setting = match update {
            Update::Variable(setting) => setting,
            Update::Command(command) => {
                return Self {
                    command: Some(command.to_owned()),
                    advice: None,
                };
            }
        };
        let (mut commands, mut left) = (Vec::new(), Vec::new());
        let prefix_of = |test: &&TestAnalysis| test.test.as_ref().and(test.rerun_prefix.clone());
        for alike in gather(tests.iter().copied(), prefix_of) {
            let names = shell_line(alike.iter().filter_map(|it| it.test.as_ref()));
            match prefix_of(&alike[0]) {
                Some(prefix) => commands.push(format!("{setting} {prefix} {names}")),
                None => left = alike,
            }
        }
        let advice = left.first().map(|first| {
            let whose = match left.len() - 1 {
                _ if commands.is_empty() => String::new(),
                0 => format!("for {}, ", clip(&first.name)),
                more => format!("for {} and {more} more, ", clip(&first.name)),
            };
            format!("{whose}set {setting}, which overwrites the snapshots of every test that runs")
        });
        Self {
            command: (!commands.is_empty()).then(|| commands.join("; ")),
            advice,
        }
    }

    pub fn write(&self, out: &mut Lines) {
        if let Some(command) = &self.command {
            out.command("to accept", command);
        }
        if let Some(advice) = &self.advice {
            out.note("to accept", advice);
        }
    }
}
