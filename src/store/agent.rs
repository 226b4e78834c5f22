//! The files on which `agent-hook` last gave its verdict.

use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Store, files};

const FILE: &str = "agent-hook.json";

#[derive(Serialize, Deserialize)]
pub struct LastTurn {
    /// Digests of the files and the arguments, before and after the run: a test may write files.
    pub states: [String; 2],
    pub was_blocked: bool,
    /// The commit up to which the work has been accepted, or put before the person.
    pub checked: Option<String>,
}

impl Store {
    /// It only spares a repeat, so a file that cannot be read is the same as none.
    pub fn last_turn(&self) -> Option<LastTurn> {
        serde_json::from_slice(&fs::read(self.dir.join(FILE)).ok()?).ok()
    }

    pub fn record_turn(&self, turn: &LastTurn) -> Result<()> {
        files::write_compact_json(&self.dir.join(FILE), turn)
    }
}
