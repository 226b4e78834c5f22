//! The record of passes: `--changed` skips a suite only if it has passed, whole, on the same inputs.
//!
//! Nothing here predicts what a change reaches. The inputs were observed when the suite passed, and
//! are compared with what is there now. `lab::passes` does the observing.
//!
//! A suite's inputs are:
//!
//! - Its code: The test binary, as cargo has just built it, and the lines of its own sources that
//!   are not comments. So features, build scripts, `Cargo.lock` and the toolchain all count.
//! - How it is run: Its arguments, the runner, nextest's settings, and the environment variables,
//!   except a few that shells and git set by themselves, such as `OLDPWD`. A pass counts under a
//!   `--timeout` only if it was that quick.
//! - What it read: The files in the repository, and the workspace's programs, that were opened
//!   while it ran. For doctests, that includes what rustdoc opened.
//! - What it could have looked at: The names and modes of all files in the repository, ignored ones
//!   too. A file counts as read if the suite listed its folder, or if the suite's code names it in
//!   a string.

mod named;
mod precedent;
mod record;
#[cfg(test)]
mod tests;
mod variables;

use std::time::Duration;

pub use named::FileNames;
pub use precedent::Occasion;
pub use record::{Outcome, Pass, Passes, Precedent, Reads, TreeOutcomes};
pub use variables::{LOG_VARIABLE, Variables};

/// A suite as it would run now, apart from the files that it would read.
pub struct Inputs<'a> {
    pub suite: &'a str,
    /// The digest of its binary.
    pub code: &'a str,
    /// The digest of its command, with the variables and the runner's settings.
    pub command: &'a str,
    /// This program's own, which only serve to say what differs.
    pub variables: &'a Variables,
    pub timeout: Option<Duration>,
    /// The files that `read-by` says that it reads.
    pub declared: &'a [&'a str],
}

/// The files that tests can look at, by their paths from the top of the tree.
pub trait Tree {
    /// A digest of all their names and modes.
    fn names(&self) -> &str;

    /// A digest of one file. `None` if it is not there, or cannot be read.
    fn content(&self, file: &str) -> Option<String>;

    /// A digest of all the files that are not declared harmless.
    fn everything(&self) -> Option<String>;

    /// Whether the file is a source or a manifest, or is built from those.
    fn is_code(&self, file: &str) -> bool;
}

/// Why one pass says nothing of this run. Each is found only if those before it do not apply.
enum Mismatch {
    Code,
    Command(Vec<String>),
    TooSlow,
    Names,
    Unobserved,
    File(String),
}

impl Passes {
    /// Why the suite must run, or `None` if it has passed on these inputs.
    pub fn reason_to_run(&self, now: &Inputs<'_>, tree: &dyn Tree) -> Option<String> {
        let mut nearest: Option<Mismatch> = None;
        // Of two that come equally near, the later pass is the one that the user remembers.
        for pass in self.of_suite(now.suite).iter().rev() {
            let mismatch = self.mismatch(pass, now, tree)?;
            if nearest
                .as_ref()
                .is_none_or(|other| mismatch.rank() >= other.rank())
            {
                nearest = Some(mismatch);
            }
        }
        Some(match nearest {
            None => "no pass is on record".to_owned(),
            Some(Mismatch::Code) => "its code has changed".to_owned(),
            Some(Mismatch::Command(names)) if names.is_empty() => {
                "it passed with other arguments or settings".to_owned()
            }
            Some(Mismatch::Command(names)) => {
                format!("it passed with other variables: {}", names.join(", "))
            }
            Some(Mismatch::TooSlow) => "it passed with a longer time limit".to_owned(),
            Some(Mismatch::Names) => "a file was added or removed, or has a new mode".to_owned(),
            Some(Mismatch::Unobserved) => "a file has changed, and it may read any".to_owned(),
            Some(Mismatch::File(file)) => format!("it reads {file}, which has changed"),
        })
    }

    fn mismatch(&self, pass: &Pass, now: &Inputs<'_>, tree: &dyn Tree) -> Option<Mismatch> {
        if pass.code != now.code {
            return Some(Mismatch::Code);
        }
        if pass.command != now.command {
            let then = self.variables_of(pass);
            let names = then.map(|then| then.differing_from(now.variables));
            return Some(Mismatch::Command(names.unwrap_or_default()));
        }
        if now.timeout.is_some_and(|limit| limit < pass.longest_wait) {
            return Some(Mismatch::TooSlow);
        }
        if pass.names != tree.names() {
            return Some(Mismatch::Names);
        }
        let Some(reads) = self.reads_of(pass) else {
            return Some(Mismatch::Unobserved);
        };
        for (file, then) in &reads.files {
            if tree.content(file).as_ref() != Some(then) {
                return Some(Mismatch::File(file.clone()));
            }
        }
        if reads.everything.is_some() && reads.everything != tree.everything() {
            return Some(Mismatch::Unobserved);
        }
        if !now
            .declared
            .iter()
            .all(|file| reads.files.contains_key(*file))
        {
            return Some(Mismatch::Unobserved);
        }
        None
    }
}

impl Mismatch {
    /// How near the pass came.
    fn rank(&self) -> u8 {
        match self {
            Self::Code => 0,
            Self::Command(_) => 1,
            Self::TooSlow => 2,
            Self::Names => 3,
            Self::Unobserved | Self::File(_) => 4,
        }
    }
}
