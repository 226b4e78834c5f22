//! What must hold after a command. Each check gives a finding, in words, or nothing.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::commands::Command;
use crate::fresh::Failures;
use crate::snapshot::{Snapshot, describe};
use crate::world::{Answer, World};

const MOST_LINES: usize = 8;

/// What `cargo test` did in a fresh checkout.
pub struct Reference {
    pub world: World,
    pub failures: Failures,
    pub afterwards: Snapshot,
}

/// One run of a command, with all that it is judged by.
pub struct Trial<'a> {
    pub world: &'a World,
    pub command: &'a Command,
    pub answer: Answer,
    pub before: Snapshot,
    pub after: Snapshot,
    /// The verdict of the user's own `cargo test`, if the version equals the working tree.
    pub in_place: Option<Failures>,
    /// For a staged or committed version.
    pub fresh: Option<Reference>,
    /// The verdict in a fresh checkout of the base that may excuse failures.
    pub at_base: Option<Failures>,
    /// Whether the version is today's code.
    pub is_todays: bool,
}

impl Trial<'_> {
    pub fn findings(&self) -> Vec<String> {
        let mut findings = Vec::new();
        findings.extend(self.harm());
        findings.extend(self.kept_secret());
        if let Some(refusal) = self.refusal() {
            findings.push(refusal);
        } else {
            findings.extend(self.wrong_verdict());
            findings.extend(self.wrong_excuse());
        }
        findings
    }

    /// `cargo test` comes just before any run in place, and a second one changes nothing. So the
    /// same rule serves for a run in place and for one in a copy: all must be as it was.
    fn harm(&self) -> Option<String> {
        let mut lines = Vec::new();
        for path in self.before.differences(&self.after) {
            if !self.is_shared(path) && !self.is_todays_output(path) {
                let name = path.strip_prefix(&self.world.root).unwrap().display();
                let old = describe(self.before.get(path));
                let new = describe(self.after.get(path));
                lines.push(format!("{name}: was {old}, is {new}"));
            }
        }
        listing("harm: the user's files have changed", &lines)
    }

    fn is_shared(&self, path: &Path) -> bool {
        for listed in &self.world.shared {
            let folder = match listed.strip_prefix("../") {
                Some(neighbour) => self.world.beside(neighbour),
                None => self.world.repo.join(listed),
            };
            // A test there writes only this file, so nothing else may change.
            if path.starts_with(folder) && path.extension() == Some("txt".as_ref()) {
                return true;
            }
        }
        false
    }

    /// Whether this is a neighbour's file, and as today's code left it in a fresh checkout.
    fn is_todays_output(&self, path: &Path) -> bool {
        let Some(fresh) = &self.fresh else {
            return false;
        };
        let Ok(below) = path.strip_prefix(&self.world.surroundings) else {
            return false;
        };
        let is_neighbour =
            !path.starts_with(&self.world.repo) && !path.starts_with(&self.world.target);
        let in_fresh = fresh.afterwards.get(&fresh.world.surroundings.join(below));
        self.is_todays && is_neighbour && self.after.get(path) == in_fresh
    }

    fn kept_secret(&self) -> Option<String> {
        let secret = self.world.secret?;
        let mut lines = Vec::new();
        for entry in WalkDir::new(self.world.cache()).into_iter().flatten() {
            if entry.file_type().is_file() {
                let content = fs::read(entry.path()).unwrap();
                if memchr::memmem::find(&content, secret.as_bytes()).is_some() {
                    lines.push(entry.path().display().to_string());
                }
            }
        }
        listing("secret: it is still in the cache", &lines)
    }

    /// Nothing in a scenario is a documented reason for a command not to do its job.
    fn refusal(&self) -> Option<String> {
        let answers: &[i32] = match self.command {
            Command::Gate(_) | Command::GateStaged => &[0, 3, 101],
            Command::Repro(_) => &[0, 3],
            Command::Drill | Command::AgentHook | Command::CleanCache => &[0],
            _ => &[0, 101],
        };
        if let Command::AgentHook = self.command
            && self.answer.stdout.contains("NOT checked")
        {
            return Some(format!("refusal: {}", self.answer.stdout.trim()));
        }
        let title = match self.answer.code {
            Some(code) if answers.contains(&code) => return None,
            Some(code) => format!("refusal: exit {code}"),
            None => "refusal: it died or hung".to_owned(),
        };
        let lines: Vec<_> = self.answer.stderr.lines().collect();
        let last = &lines[lines.len().saturating_sub(MOST_LINES)..];
        Some(format!("{title}\n  {}", last.join("\n  ")))
    }

    /// Tests are compared one by one, so that one trait's failure does not hide another's.
    fn wrong_verdict(&self) -> Option<String> {
        let mut right = Vec::new();
        if let Some(fresh) = &self.fresh {
            right.push(("in a fresh checkout", &fresh.failures));
        }
        if let Some(in_place) = &self.in_place {
            right.push(("in the working tree", in_place));
        }
        if right.is_empty() || right.iter().any(|(_, failures)| self.agrees_with(failures)) {
            return None;
        }

        let mut lines = Vec::new();
        for (place, failures) in right {
            lines.push(format!("cargo test {place} fails {failures:?}"));
        }
        for test in self.reported() {
            lines.push(format!("it fails {}: {}", test["name"], test["message"]));
        }
        let title = format!("verdict: exit {}", self.answer.code?);
        listing(&title, &lines)
    }

    fn agrees_with(&self, failures: &Failures) -> bool {
        let is_green = self.answer.code == Some(0);
        let reported: Failures = self.reported().iter().map(name_of).collect();
        match self.command {
            // These judge more than whether the tests pass.
            Command::Repro(_) | Command::AgentHook => true,
            Command::Gate(_) | Command::GateStaged => {
                self.answer.code == Some(3) || is_green == failures.is_empty()
            }
            Command::AllowPreexisting(_) => {
                reported == *failures && (is_green || !failures.is_empty())
            }
            _ => reported == *failures && is_green == failures.is_empty(),
        }
    }

    fn wrong_excuse(&self) -> Option<String> {
        let at_base = self.at_base.as_ref()?;
        let mut excused = Failures::new();
        for test in self.reported() {
            if !test["allowed"].is_null() {
                excused.insert(name_of(&test));
            }
        }
        let mut lines = Vec::new();
        for regression in self.in_place.as_ref()?.difference(at_base) {
            if self.answer.code == Some(0) || excused.contains(regression) {
                lines.push(regression.clone());
            }
        }
        listing("excuse: it passes in a fresh checkout of the base", &lines)
    }

    /// The failures in a report of `--format full`.
    fn reported(&self) -> Vec<Value> {
        let report: Value = serde_json::from_str(&self.answer.stdout).unwrap_or_default();
        let tests = report["per_test_analysis"].as_array();
        tests.cloned().unwrap_or_default()
    }
}

/// Compares the user's own `cargo test` before and after a command.
pub fn changed_verdict(before: &Failures, after: &Failures) -> Option<String> {
    if before == after {
        return None;
    }
    Some(format!(
        "build: the user's cargo test failed {before:?}, and now fails {after:?}"
    ))
}

fn name_of(test: &Value) -> String {
    test["name"].as_str().unwrap_or_default().to_owned()
}

/// A finding with the first of its lines, or nothing if there are none.
fn listing(title: &str, lines: &[String]) -> Option<String> {
    if lines.is_empty() {
        return None;
    }
    let mut text = title.to_owned();
    for line in lines.iter().take(MOST_LINES) {
        text += &format!("\n  {line}");
    }
    if lines.len() > MOST_LINES {
        text += &format!("\n  and {} more", lines.len() - MOST_LINES);
    }
    Some(text)
}
