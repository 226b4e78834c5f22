//! One commit of the user's repository.

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// The first line of its message.
    pub subject: String,
}

/// As a culprit's commit is shown.
pub fn short_id(id: &str) -> String {
    id.chars().take(7).collect()
}
