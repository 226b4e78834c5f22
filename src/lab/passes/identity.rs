//! Digests of what a suite is, and of how it is run.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::tree::rust_in;
use crate::cargo::{BuildParts, Project};
use crate::changed::Variables;
use crate::process::{Digests, Stamp};
use crate::runner::{Harness, Suite, nextest};
use crate::text::digest;

/// The options that change what is shown, and not what is run.
const SHOWING: [&str; 5] = ["-q", "--quiet", "-v", "--verbose", "--color"];
const SHOWING_WITH_A_VALUE: &str = "--color";

/// A suite before it runs.
pub struct Identity {
    /// A digest of the suite's command, its variables and nextest's settings.
    pub command: String,
    /// A digest of the user's own choices, which no edit to the code changes: the folder, the
    /// variables and cargo's options, but not which tests run.
    pub setting: String,
    code: Code,
}

enum Code {
    /// A test binary and its sources, which are read only if they are needed.
    Binary {
        file: PathBuf,
        stamp: Stamp,
        sources: Vec<PathBuf>,
    },
    /// Doctests have no binary. What they are made from, rustdoc opens; and this is a digest of the
    /// dependencies, whose files are not among a place's.
    Doctests(String),
    /// Nothing is known of the code, as for a binary out of nextest's archive.
    Unknown,
}

impl Identity {
    /// Identifies a suite. It must not have been given a sandbox's temporary folder yet, whose name
    /// is random.
    pub fn of(suite: &Suite, project: &Project, parts: &BuildParts) -> Self {
        let code = match (&suite.executable, suite.harness) {
            (Some(binary), _) => match Stamp::at(binary) {
                Some(stamp) => Code::Binary {
                    file: binary.clone(),
                    stamp,
                    sources: parts.test_binaries.get(binary).cloned().unwrap_or_default(),
                },
                None => Code::Unknown,
            },
            (None, Harness::Rustdoc) => {
                let written = |unit| Stamp::at(unit).map(|stamp| stamp.modified());
                let units = parts.dependencies.iter();
                Code::Doctests(digest(
                    units.map(|unit| format!("{unit:?} {:?}", written(unit))),
                    16,
                ))
            }
            (None, _) => Code::Unknown,
        };
        let launcher = &suite.launcher;
        let mut words: Vec<OsString> =
            vec![launcher.directory.clone().into(), launcher.program.clone()];
        words.extend(without_showing(&launcher.args));
        words.push("--".into());
        words.extend(without_showing(&suite.test_args));
        let mut inputs: Vec<Vec<u8>> = words
            .into_iter()
            .map(OsString::into_encoded_bytes)
            .collect();
        inputs.extend(Variables::that_count(&launcher.environment));
        if suite.harness == Harness::Nextest {
            let args = project.args.without_packages().without_targets();
            inputs.push(args.without(&SHOWING).command_line().into_bytes());
            for file in nextest::settings_files(project) {
                inputs.push(fs::read(file).unwrap_or_default());
            }
        }
        let mut setting = Variables::that_count(&std::env::vars_os().collect());
        setting.push(launcher.directory.as_os_str().as_encoded_bytes().to_vec());
        setting.push(project.args.configuration().command_line().into_bytes());
        Self {
            command: digest(inputs, 16),
            setting: digest(setting, 16),
            code,
        }
    }

    /// A digest of the suite's code. `None` if it is not known, or its binary has been replaced
    /// since.
    pub fn code(&self, digests: &RefCell<Digests>) -> Option<String> {
        match &self.code {
            Code::Binary {
                file,
                stamp,
                sources,
            } if Stamp::at(file) == Some(*stamp) => {
                let binary = digests.borrow_mut().of(file, *stamp)?;
                let sources = sources.iter().map(|source| code_in(source));
                Some(digest(sources.chain([binary]), 16))
            }
            Code::Doctests(dependencies) => Some(dependencies.clone()),
            _ => None,
        }
    }
}

/// A digest of the file's lines that are not comments. The binary lacks the functions that no test
/// calls, but whoever edits one expects the tests beside it to run.
fn code_in(source: &Path) -> String {
    let text = rust_in(source).unwrap_or_default();
    digest(
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//")),
        16,
    )
}

fn without_showing(args: &[OsString]) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy();
        if text == SHOWING_WITH_A_VALUE {
            args.next();
        } else if !SHOWING.contains(&text.split('=').next().unwrap_or_default()) {
            kept.push(arg.clone());
        }
    }
    kept
}
