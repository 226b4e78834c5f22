//! Other systems do not tell an ordinary user which files are opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Opened;

pub struct OpenWatch;

pub struct Period;

impl OpenWatch {
    pub fn start<'a>(_folders: impl IntoIterator<Item = &'a Path>) -> Option<Self> {
        None
    }

    pub fn begin(&self, _waits_for: BTreeSet<PathBuf>) -> Period {
        Period
    }

    pub fn end(&self, _period: Period) -> Option<Opened> {
        None
    }
}
