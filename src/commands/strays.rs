//! Stops what the tests left running, and says so.

use anyhow::anyhow;

use super::console;
use crate::text::Masker;
use crate::{config, process};

/// Returns a warning for the report, if there was anything to stop.
pub(super) fn stop(masker: &Masker) -> Option<String> {
    stop_and_describe().map(|warning| masker.mask(&warning).into_owned())
}

/// For a command that has not done so in its report.
pub fn stop_and_warn() {
    if let Some(warning) = stop_and_describe() {
        console::warning(&anyhow!(warning));
    }
}

fn stop_and_describe() -> Option<String> {
    let programs = Vec::from_iter(process::stop_strays()).join(", ");
    (!programs.is_empty()).then(|| {
        format!(
            "stopped what the tests left running: {programs}; to let it stay, set \
             `leave-processes = true` under [run] in {}",
            config::FILE
        )
    })
}
