//! Workspaces to measure, and the measuring.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use walkdir::WalkDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-failure-classify");
pub const MANIFEST: &str =
    "[package]\nname = \"load\"\nversion = \"0.0.0\"\nedition = \"2021\"\n[workspace]\n";

/// Whether the command line asks for this workload: by a part of its name, or by naming none.
pub fn is_chosen(workload: &str) -> bool {
    let part = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    part.is_none_or(|part| workload.contains(&part))
}

/// A silent command in the workspace.
pub fn command(words: &[&str], root: &Path) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(root);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
        .env("RUST_BACKTRACE", "0")
        .env_remove("CARGO_TARGET_DIR");
    command
}

/// Its seconds and its exit code.
pub fn timed(command: &mut Command) -> Result<(f64, Option<i32>)> {
    let started = Instant::now();
    let code = command.status()?.code();
    Ok((started.elapsed().as_secs_f64(), code))
}

/// The median of each figure that a round gives. A first round builds, and is not counted.
pub fn medians(rounds: usize, mut round: impl FnMut() -> Result<Vec<f64>>) -> Result<Vec<f64>> {
    let figures = round()?.len();
    let rows = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
    let median = |figure: usize| {
        let mut column: Vec<f64> = rows.iter().map(|row| row[figure]).collect();
        column.sort_by(f64::total_cmp);
        column[rounds / 2]
    };
    Ok((0..figures).map(median).collect())
}

pub fn generated(root: &Path, binaries: u32, tests: u32, body: &str) -> Result<()> {
    fs::write(root.join("Cargo.toml"), MANIFEST)?;
    fs::create_dir(root.join("tests"))?;
    let source: String = (0..tests)
        .map(|n| format!("#[test] fn t{n}() {{ {body} }}\n"))
        .collect();
    Ok((0..binaries).try_for_each(|n| fs::write(root.join(format!("tests/b{n}.rs")), &source))?)
}

/// Has cargo download the crate, and copies it.
pub fn published(root: &Path, name: &str, version: &str) -> Result<()> {
    let user = tempfile::tempdir()?;
    let manifest =
        format!("{MANIFEST}[lib]\npath = \"lib.rs\"\n[dependencies]\n{name} = \"={version}\"\n");
    fs::write(user.path().join("Cargo.toml"), manifest)?;
    let metadata = MetadataCommand::new().current_dir(user.path()).exec()?;
    let package = metadata
        .packages
        .iter()
        .find(|package| *package.name == name);
    let source = package
        .and_then(|package| package.manifest_path.parent())
        .context("cargo did not download it")?;
    for entry in WalkDir::new(source) {
        let entry = entry?;
        let copy = root.join(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
