use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// A command that was run. Its environment may hold secrets, and is never recorded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandRecord {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub directory: String,
    /// How it ended, in words.
    pub outcome: String,
    pub duration_seconds: f64,
}

/// The option with which a command is given the store in this folder.
pub fn store_option(folder: impl Display) -> String {
    format!("--store={folder}")
}
