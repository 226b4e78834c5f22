//! The one call of `cargo test`, which builds the suites and hands them over.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use escargot::format::{Artifact, Message};
use tempfile::{NamedTempFile, TempPath};

use super::Libtest;
use super::compile_errors::compile_error;
use super::shim::{Intercepted, MARK, Shim};
use crate::cargo::{BuildParts, CargoArgs, Project, UserRunnerConfig};
use crate::model::{
    CompileError, Ending, ErrorKind, Failure, Language, OwnError, Target, TargetKind,
};
use crate::process::{ChildExit, Streams, pause_adoption};
use crate::runner::supervise::supervise;
use crate::runner::{Build, BuildOutcome, ErrorForm, Event, Harness, Reporter, Suite};
use crate::{parse, source};

/// Cargo's exit code for a command line that it does not understand.
const USAGE_ERROR: ChildExit = ChildExit::Code(1);

pub fn build(
    backend: &Libtest,
    project: &Project,
    targets: &[Target],
    errors: ErrorForm,
    reporter: &dyn Reporter,
) -> Result<Build> {
    let args = &project.args.for_cargo().selecting(targets);
    ensure!(
        !args.libtest().asks_for_junit(),
        "libtest's `--format junit` reports nothing until a suite ends; use its pretty, terse or json format"
    );
    let toolchain = backend.toolchain.as_ref().map_err(|it| anyhow!("{it:#}"))?;
    let host = toolchain.host.as_deref();
    let user_config = UserRunnerConfig::read(args, host, &project.directory)?;
    let shim = Shim::new(&backend.program, &project.workspace, user_config)?;
    let colour = if backend.in_colour { "always" } else { "never" };
    let mut cargo = project.cargo();
    cargo
        .arg("test")
        .args(message_formats(args, errors))
        .arg(format!("--color={colour}"))
        .args(args.options(|name| !["--color", "--message-format"].contains(&name)));
    shim.install(&mut cargo);
    cargo.args(args.clone().with_test_arg(MARK).test_words());

    pause_adoption();
    let mut stderr = Diagnostics::default();
    let streams = Streams::StdoutCollected;
    let (exit, stdout) = supervise(cargo, streams, None, reporter, &mut |bytes| {
        stderr.push(bytes, reporter);
        false
    })
    .context("cannot start cargo: install Rust, or set CARGO to cargo's path")?;
    let stdout = String::from_utf8_lossy(&stdout);
    let Messages {
        parts,
        test_binaries,
        compile_errors,
    } = read_messages(&stdout, &project.workspace.root);
    for line in compile_errors
        .iter()
        .flat_map(|error| error.rendered.lines())
    {
        reporter.report(Event::BuildLine(line));
    }
    let outcome = match (exit, targets) {
        (ChildExit::Interrupted, _) => BuildOutcome::Interrupted,
        // Rustup has the same code for a toolchain that is not installed.
        (USAGE_ERROR, _) if !project.has_own_toolchain => {
            bail!("cargo refused the arguments; `cargo failure-classify --help` lists ours")
        }
        (ChildExit::Code(0), _) => BuildOutcome::Ready(suites(&stdout, &shim, test_binaries)?),
        (_, [target]) if project.lacks(target) => BuildOutcome::Ready(Vec::new()),
        (exit, _) => BuildOutcome::Failed(stderr.failures(&exit)),
    };
    Ok(Build {
        outcome,
        parts,
        compile_errors,
    })
}

fn message_formats(args: &CargoArgs, errors: ErrorForm) -> Vec<&'static str> {
    if errors == ErrorForm::Typed {
        return vec!["--message-format=json"];
    }
    let mut formats = vec!["--message-format=json-render-diagnostics"];
    let mut given = args.values("--message-format");
    if given.any(|format| format.to_string_lossy().contains("short")) {
        formats.push("--message-format=json-diagnostic-short");
    }
    formats
}

/// Cargo's word on each test binary, by its path.
type TestBinaries<'a> = HashMap<PathBuf, Artifact<'a>>;

/// What cargo's JSON says of a build.
#[derive(Default)]
struct Messages<'a> {
    parts: BuildParts,
    test_binaries: TestBinaries<'a>,
    compile_errors: Vec<CompileError>,
}

fn read_messages<'a>(stdout: &'a str, root: &Path) -> Messages<'a> {
    let mut messages = Messages::default();
    for line in stdout.lines() {
        match serde_json::from_str(line) {
            Ok(Message::CompilerArtifact(artifact)) => {
                messages.parts.add_artifact(&artifact, root);
                if let (Some(executable), true) = (&artifact.executable, artifact.profile.test) {
                    messages
                        .test_binaries
                        .insert(executable.to_path_buf(), artifact);
                }
            }
            Ok(Message::BuildScriptExecuted(script)) => messages.parts.add_script(&script),
            Ok(Message::CompilerMessage(from_rustc)) => {
                messages
                    .compile_errors
                    .extend(compile_error(&from_rustc.message));
            }
            _ => {}
        }
    }
    messages
}

/// The suites that cargo handed over, which must include every test binary that it built.
fn suites(stdout: &str, shim: &Shim, mut test_binaries: TestBinaries<'_>) -> Result<Vec<Suite>> {
    let mut suites = Vec::new();
    for intercepted in stdout.lines().filter_map(|line| shim.intercepted(line)) {
        let intercepted = intercepted?;
        let path = intercepted.executable.as_ref();
        let artifact = path.and_then(|path| test_binaries.remove(path));
        let suite = suite(intercepted, artifact, shim.is_multi_target());
        suites.push(suite.context("cannot write rustdoc's arguments to a file")?);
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

fn suite(
    mut found: Intercepted,
    artifact: Option<Artifact<'_>>,
    names_the_triple: bool,
) -> io::Result<Suite> {
    let package = found.launcher.variable("CARGO_PKG_NAME");
    let package = package.unwrap_or_default().to_string_lossy();
    let built = artifact.map(|artifact| artifact.target);
    let target = match (&built, &found.executable) {
        (Some(built), _) => Target::new(&package, TargetKind::named(&built.kind), &built.name),
        (None, Some(executable)) => {
            let file = executable.file_name().unwrap_or_default();
            Target::new(&package, TargetKind::Test, &file.to_string_lossy())
        }
        (None, None) => Target::new(&package, TargetKind::Doc, ""),
    };
    // Only the manifest says. In doubt, libtest's options are not relied on.
    let has_own_harness = || {
        let manifest = fs::read_to_string(found.launcher.directory.join("Cargo.toml"));
        source::has_own_harness(&manifest.ok()?, &target)
    };
    let harness = match target.kind {
        TargetKind::Doc => Harness::Rustdoc,
        _ if built.is_some() && has_own_harness() == Some(false) => Harness::Libtest,
        _ => Harness::Custom,
    };
    let argfile = found.is_long.then(|| to_argfile(&mut found.launcher.args));
    Ok(Suite {
        _argfile: argfile.transpose()?.map(Arc::new),
        name: match found.triple.filter(|_| names_the_triple) {
            Some(triple) => format!("{}@{triple}", target.suite()).into(),
            None => target.suite().into(),
        },
        target,
        harness,
        source: built.map(|built| built.src_path.into_owned()),
        executable: found.executable,
        launcher: found.launcher,
        test_args: found.test_args,
        listing: Default::default(),
        changed_variables: Default::default(),
        threads: None,
        batch: None,
    })
}

/// Moves rustdoc's arguments to a file, one to a line.
fn to_argfile(args: &mut Vec<OsString>) -> io::Result<TempPath> {
    let file = NamedTempFile::new()?.into_temp_path();
    fs::write(&file, args.join("\n".as_ref()).as_encoded_bytes())?;
    *args = vec![["@".as_ref(), file.as_os_str()].join("".as_ref())];
    Ok(file)
}

/// Cargo's stderr.
#[derive(Default)]
struct Diagnostics {
    text: Vec<u8>,
    passed_on: usize,
}

impl Diagnostics {
    fn push(&mut self, bytes: &[u8], reporter: &dyn Reporter) {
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
                reporter.report(Event::BuildLine(line));
            }
            self.passed_on += length + 1;
        }
    }

    fn failures(&self, exit: &ChildExit) -> Vec<Failure> {
        let mut failures = parse::build_errors(&String::from_utf8_lossy(&self.text));
        if failures.is_empty() {
            failures.push(self.cargos_own_failure(exit));
        }
        failures
    }

    /// A bad manifest, an unknown package, a dependency that cannot be fetched.
    fn cargos_own_failure(&self, exit: &ChildExit) -> Failure {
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
            suite: "cargo".into(),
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
