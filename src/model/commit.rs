//! One commit of the user's repository.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// The first line of its message.
    pub subject: String,
    /// One of the tags that point at it.
    pub tag: Option<String>,
    /// The files that it changed, if that was asked and is known.
    pub files: Option<Vec<PathBuf>>,
}

impl Commit {
    /// `3f9c2a7 "Tidy the formatting"`
    pub fn title(&self) -> String {
        format!("{} \"{}\"", short_id(&self.id), self.subject)
    }
}

/// As a culprit's commit is shown.
pub fn short_id(id: &str) -> String {
    id.chars().take(7).collect()
}
