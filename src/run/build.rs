//! The one call of `cargo test`, which builds the suites and hands them over.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};
use cargo_metadata::{Message, Target};

use super::cargo_config::Displaced;
use super::hook_variables::hide_hook_variables;
use super::observer::Observed;
use super::shim::Shim;
use super::suite::Suite;
use super::{CargoArgs, Observer, Settings};
use crate::model::{Ending, ErrorKind, Failure, Language, OwnError};
use crate::parse;
use crate::process::{Exit, Heard, Streams, pause_adoption};

/// Cargo's exit code for a command line that it does not understand.
const USAGE_ERROR: Exit = Exit::Code(1);

pub enum Build {
    /// In the order that cargo would run them.
    Ready(Vec<Suite>),
    /// Never empty.
    Failed(Vec<Failure>),
    Interrupted,
}

/// `cargo test` itself, for arguments with which it runs no test.
pub fn passthrough(args: &CargoArgs) -> Command {
    escargot::Cargo::new()
        .arg("test")
        .args(args.words())
        .into_command()
}

pub fn build(settings: &Settings, observer: &mut dyn Observer) -> Result<Build> {
    pause_adoption();
    let (shim, cargo) = start(settings)?;
    let mut stderr = Diagnostics::default();
    let (exit, cargo) = cargo
        .wait(None, observer, &mut |bytes, observer| {
            stderr.push(bytes, observer);
            Heard::Chatter
        })
        .context("cannot start cargo: install Rust, or set CARGO to cargo's path")?;

    match (exit, cargo) {
        (Exit::Interrupted, _) | (_, None) => Ok(Build::Interrupted),
        (USAGE_ERROR, _) => {
            bail!("cargo refused the arguments; `cargo failure-classify --help` lists ours")
        }
        (Exit::Code(0), Some(mut cargo)) => {
            let stdout = cargo.stdout().context("cannot read cargo's output")?;
            suites(&String::from_utf8_lossy(&stdout), &shim).map(Build::Ready)
        }
        (exit, _) => {
            let mut failures = stderr.failures(&exit, &settings.original().args);
            failures
                .iter_mut()
                .for_each(|failure| settings.workspace.make_portable(failure));
            Ok(Build::Failed(failures))
        }
    }
}

/// A runner is set for one host by name. Rustc takes nearly as long to name the host as cargo takes
/// to find that all is built, so cargo starts on a guess, and starts again if that was wrong.
/// The first cargo runs no test meanwhile: with another compiler, it has everything to build.
fn start(settings: &Settings) -> Result<(Shim, Observed)> {
    let guess = settings.workspace.last_host();
    let guess = guess.as_deref();
    let early = guess.map(|_| start_for(guess, settings));
    let host = settings.toolchain.identity()?.host.as_deref();
    match early.filter(|_| guess == host) {
        Some(started) => started,
        None => start_for(host, settings),
    }
}

fn start_for(host: Option<&str>, settings: &Settings) -> Result<(Shim, Observed)> {
    let args = &settings.args;
    let shim = Shim::new(Displaced::read(args, host, &settings.directory)?)?;
    let mut cargo = escargot::Cargo::new()
        .build_with("test")
        .arg("--message-format=json-render-diagnostics")
        .args(short_diagnostics(args))
        .arg(if settings.in_colour {
            "--color=always"
        } else {
            "--color=never"
        })
        .args(args.options(|name| !["--color", "--message-format"].contains(&name)))
        .into_command();
    if settings.hides_git {
        hide_hook_variables(&mut cargo);
    }
    shim.install(&mut cargo);
    cargo
        .args(args.test_words())
        .current_dir(&settings.directory);
    Ok((shim, Observed::start(cargo, Streams::StdoutCollected)))
}

fn short_diagnostics(args: &CargoArgs) -> Option<&'static str> {
    let mut formats = args.values("--message-format");
    let asked = formats.any(|format| format.to_string_lossy().contains("short"));
    asked.then_some("--message-format=json-diagnostic-short")
}

fn suites(stdout: &str, shim: &Shim) -> Result<Vec<Suite>> {
    let mut test_binaries: HashMap<PathBuf, Target> = HashMap::new();
    let mut suites = Vec::new();
    for line in stdout.lines() {
        if let Some(intercepted) = shim.intercepted(line) {
            let intercepted = intercepted?;
            let target = intercepted
                .executable
                .as_ref()
                .and_then(|path| test_binaries.remove(path));
            suites.push(Suite::new(intercepted, target, shim.is_multi_target()));
        } else if let Ok(Message::CompilerArtifact(artifact)) = serde_json::from_str(line)
            && let (Some(executable), true) = (artifact.executable, artifact.profile.test)
        {
            test_binaries.insert(executable.into(), artifact.target);
        }
    }
    if let Some(missed) = test_binaries.keys().min() {
        bail!(
            "cargo did not hand over {}, so its results are unknown; if a target runner is set in \
             an unusual way, move it to .cargo/config.toml",
            missed.display()
        );
    }
    Ok(suites)
}

/// Cargo's stderr.
#[derive(Default)]
struct Diagnostics {
    text: Vec<u8>,
    passed_on: usize,
}

impl Diagnostics {
    fn push(&mut self, bytes: &[u8], observer: &mut dyn Observer) {
        self.text.extend_from_slice(bytes);
        while let Some(length) = memchr::memchr(b'\n', &self.text[self.passed_on..]) {
            let line = String::from_utf8_lossy(&self.text[self.passed_on..][..length]);
            // A progress bar that was forced on redraws itself with carriage returns.
            let line = line
                .trim_end_matches('\r')
                .rsplit('\r')
                .next()
                .unwrap_or_default();
            if !announces_a_suite(line) {
                observer.build_line(line);
            }
            self.passed_on += length + 1;
        }
    }

    fn failures(&self, exit: &Exit, args: &CargoArgs) -> Vec<Failure> {
        let log = parse::read_log(&self.text[..], Some(Language::Rust));
        let mut failures = log.ok().flatten().unwrap_or_default().failures;
        failures.retain(|failure| failure.ending == Ending::BuildError);
        if failures.is_empty() {
            failures.push(self.cargos_own_failure(exit));
        }
        let rerun = args.command_line();
        for failure in &mut failures {
            failure.rerun = Some(rerun.clone());
        }
        failures
    }

    /// A bad manifest, an unknown package, a dependency that cannot be fetched.
    fn cargos_own_failure(&self, exit: &Exit) -> Failure {
        let output = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.text)).to_string();
        let error: Vec<_> = output
            .lines()
            .skip_while(|line| !line.starts_with("error"))
            .collect();
        let message = if error.is_empty() {
            format!("cargo failed ({exit})")
        } else {
            error.join("\n")
        };
        Failure {
            suite: "cargo".to_owned(),
            language: Some(Language::Rust),
            ending: Ending::BuildError,
            error: OwnError {
                kind: ErrorKind::Raised,
                trusted: message.clone(),
                message,
                location: None,
            },
            output,
            ..Failure::default()
        }
    }
}

/// Cargo announces suites as it hands them over, before any has run.
fn announces_a_suite(line: &str) -> bool {
    let line = anstream::adapter::strip_str(line).to_string();
    match line.strip_prefix("     Running ") {
        Some(command) if command.starts_with('`') => command.contains(super::shim::AS_RUNNER),
        Some(_) => true,
        None => line.starts_with("   Doc-tests "),
    }
}
