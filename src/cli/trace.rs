//! Shows each scenario, command and decision on stderr, for a user who asks why.

use std::env;
use std::io::{self, Write};

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;

use super::console;
use crate::changed::LOG_VARIABLE;
use crate::process::masker;
use crate::text::escape::printable;

pub fn start_if_asked() -> Result<()> {
    let level = env::var(LOG_VARIABLE).unwrap_or_default();
    if level.is_empty() {
        return Ok(());
    }
    let level: LevelFilter = level.parse().ok().with_context(|| {
        format!("{LOG_VARIABLE} is `{level}`; set it to `info`, `debug`, `trace` or `off`")
    })?;
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(Uptime::default())
        .with_target(false)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(|| MaskedStderr)
        .init();
    Ok(())
}

/// It is given one whole event at a time, so no secret is split between two writes.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        for line in masker().mask(&text).lines() {
            console::say(format!("{}\n", printable(line)).as_bytes());
        }
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
