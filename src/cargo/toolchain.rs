//! Asks the compiler who it is.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The compiler in use.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// As in `rustc 1.89.0 (29483883e 2025-08-04)`.
    pub version: String,
    /// The host's target triple.
    pub host: Option<String>,
}

impl Toolchain {
    /// Cargo answers for a compiler that only its configuration names.
    pub fn detect() -> Result<Self> {
        let rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        Self::ask(rustc).or_else(|_| Self::ask(escargot::Cargo::new().into_command()))
    }

    fn ask(mut tool: Command) -> Result<Self> {
        let output = tool.arg("-vV").output();
        let output =
            output.context("cannot start cargo: install Rust, or set CARGO to cargo's path")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "cargo does not start:\n{}",
            complaint.trim()
        );
        let text = String::from_utf8_lossy(&output.stdout);
        let host = text.lines().find_map(|line| line.strip_prefix("host: "));
        Ok(Self {
            version: text.lines().next().unwrap_or_default().to_owned(),
            host: host.map(str::to_owned),
        })
    }
}
