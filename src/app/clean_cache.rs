//! `clean-cache`: removes the copies of workspaces.

use anyhow::Result;

use super::Status;
use crate::copy;
use crate::text::count;

pub fn run() -> Result<Vec<Status>> {
    let cleaned = copy::clean_cache()?;
    let (megabytes, folder) = (cleaned.bytes as f64 / 1e6, cleaned.folder.display());
    let mut done = vec![Status {
        verb: "Removed",
        what: format!("{megabytes:.1} MB of copies from {folder}"),
    }];
    if cleaned.in_use > 0 {
        let workspaces = count(cleaned.in_use, "workspace");
        done.push(Status {
            verb: "Kept",
            what: format!("those of {workspaces} that a run is using"),
        });
    }
    Ok(done)
}

/// Removes only the private files that a killed run has left in its copies.
pub fn sweep() -> Result<()> {
    copy::sweep_cache()
}
