//! The one command with which a snapshot library accepts the new results of several tests.

use super::gather::gather;
use crate::model::TestAnalysis;
use crate::parse::Update;
use crate::text::shell_line;

/// A variable overwrites whatever runs under it, so the command names these tests and no others.
pub fn command(update: Update, tests: &[&TestAnalysis]) -> String {
    let setting = match update {
        Update::Command(command) => return command.to_owned(),
        Update::Variable(setting) => setting,
    };
    let reruns = tests.iter().map(|test| Rerun::of(test));
    let mut commands = Vec::new();
    for alike in gather(reruns, |it| (it.before, it.after)) {
        let names = String::from_iter(alike.iter().map(|it| it.name));
        let Rerun { before, after, .. } = alike[0];
        commands.push(format!("{setting} {before}{names}{after}"));
    }
    commands.join("; ")
}

/// A test's rerun, cut around its name.
#[derive(Clone, Copy)]
struct Rerun<'a> {
    before: &'a str,
    /// With the space before it. Empty if the command has no place for a second name.
    name: &'a str,
    after: &'a str,
}

impl<'a> Rerun<'a> {
    fn of(test: &'a TestAnalysis) -> Self {
        let line = test.rerun.as_deref().unwrap_or("cargo test");
        let name = format!(" {}", shell_line(&test.test));
        let (mut start, mut end) = (line.len(), line.len());
        let filters = line.find(" -- ").unwrap_or(line.len());
        for (at, _) in line.match_indices(&name) {
            let rest = &line[at + name.len()..];
            if at > filters && (rest.is_empty() || rest.starts_with(' ')) {
                (start, end) = (at, at + name.len());
            }
        }
        Self {
            before: &line[..start],
            name: &line[start..end],
            after: &line[end..],
        }
    }
}
