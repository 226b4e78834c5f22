//! `agent-hook`: at the end of a coding agent's turn, sends it back for what it broke or weakened.
//!
//! It has no policy of its own. It passes what `policy` excuses, under the configuration of the last
//! version that it accepted, which the turn cannot have written.

mod accepted;
mod answer;
mod baseline;
mod catch_up;
mod ledger;
mod project;
mod reports;
mod turn;

use std::collections::BTreeSet;
use std::env;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::gate;
use super::session::SessionOptions;
use crate::process::Deadline;
pub use answer::Answer;
use answer::Verdict;
pub use project::Whereabouts;
use turn::Turn;

pub struct Request {
    pub whereabouts: Whereabouts,
    /// When the agent's session began, if that is known.
    pub began: Option<SystemTime>,
    pub base: Option<String>,
    pub budget: Duration,
    pub is_lenient: bool,
    /// Whether a person wants the files to be accepted as they are.
    pub accepts: bool,
    /// Whether the agent is at work only because a hook has sent it back.
    pub was_sent_back: bool,
}

pub fn run(request: &Request, options: SessionOptions<'_>) -> Result<Answer> {
    let _deadline = Deadline::after(request.budget);
    let options = gate::of_every_member(options);
    let checkout = request.whereabouts.checkout()?;
    let mut folders = if options.cargo.has("--manifest-path") {
        BTreeSet::from([checkout.start.clone()])
    } else {
        request.whereabouts.workspaces(&checkout)?
    };
    if request.accepts {
        folders.extend(checkout.checked_before()?);
    }
    let is_one_of_several = folders.len() > 1;
    let mut all = Verdict::default();
    for folder in folders {
        // Cargo and rustup look for their settings from the current folder.
        let standing = folder.ancestors().find(|above| above.is_dir());
        env::set_current_dir(standing.unwrap_or(&folder))
            .with_context(|| format!("cannot enter {}", folder.display()))?;
        let mut turn = Turn::open(request, &checkout.repo, &folder)?;
        if is_one_of_several && turn.settle_if_removed()? {
            continue;
        }
        let verdict = turn.judge(options.clone());
        if is_one_of_several && !verdict.reasons.is_empty() {
            let name = folder.strip_prefix(checkout.repo.root()).unwrap_or(&folder);
            all.reasons.push(format!("In {}:", name.display()));
        }
        all.reasons.extend(verdict.reasons);
        all.notes.extend(verdict.notes);
    }
    all.notes.dedup();
    Ok(all.into())
}
