//! An error of a build.

use serde::{Deserialize, Serialize};

use super::Location;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompileError {
    /// Such as "cannot find function `glaze` in this scope".
    pub message: String,
    /// Where it and its notes point, from the workspace's root.
    pub places: Vec<Location>,
    /// All of it, as a person would see it.
    pub rendered: String,
}
