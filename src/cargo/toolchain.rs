//! Asks the compiler who it is, without making anything wait that need not.

use std::env;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};

/// The compiler in use.
#[derive(Clone, Debug)]
pub struct Toolchain(Arc<OnceLock<Result<Identity>>>);

#[derive(Debug)]
pub struct Identity {
    /// As in `rustc 1.89.0 (29483883e 2025-08-04)`.
    pub version: String,
    /// The host's target triple.
    pub host: Option<String>,
}

impl Toolchain {
    /// Returns at once, and asks in the background.
    pub fn detect() -> Self {
        let toolchain = Self(Arc::default());
        let shared = toolchain.clone();
        // Without a thread it is asked when it is needed.
        let _ = std::thread::Builder::new().spawn(move || drop(shared.identity()));
        toolchain
    }

    /// Waits for the answer.
    pub fn identity(&self) -> Result<&Identity> {
        let answer = self.0.get_or_init(|| {
            // Cargo takes twice as long to answer, since it also asks the system for its name.
            let rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
            ask(rustc).or_else(|_| ask(escargot::Cargo::new().into_command()))
        });
        answer.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

fn ask(mut tool: Command) -> Result<Identity> {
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
    Ok(Identity {
        version: text.lines().next().unwrap_or_default().to_owned(),
        host: text
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .map(str::to_owned),
    })
}
