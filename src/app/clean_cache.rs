//! `clean-cache`: removes the copies of workspaces.

use anyhow::Result;

use super::Status;
use crate::copy;
use crate::text::count;

pub fn run() -> Result<Vec<Status>> {
    let cleaned = copy::clean_cache()?;
    let (megabytes, folder) = (cleaned.bytes as f64 / 1e6, cleaned.folder.display());
    let removed = Status {
        verb: "Removed",
        what: format!("{megabytes:.1} MB of copies from {folder}"),
    };
    let kept = (cleaned.in_use > 0).then(|| Status {
        verb: "Kept",
        what: format!(
            "those of {} that a run is using",
            count(cleaned.in_use, "workspace")
        ),
    });
    Ok([removed].into_iter().chain(kept).collect())
}

/// Removes only the private files that a killed run has left in its copies.
pub fn sweep() -> Result<()> {
    copy::sweep_cache()
}
