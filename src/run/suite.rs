//! One test binary, or one package's doctests.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Target;

use super::cargo_args::{TARGET_SELECTION, cargo_test};
use super::libtest_args::LibtestArgs;
use super::selection;
use super::shim::Intercepted;
use super::{CargoArgs, Settings};
use crate::model::{DoctestName, Failure, Location};
use crate::process::{Invocation, shell_line, side_by_side};
use crate::source::TestIndex;

/// Options that do not belong in a command that reruns one test.
const NOT_FOR_RERUNS: &[&str] = &[
    "--color",
    "--future-incompat-report",
    "--message-format",
    "--no-fail-fast",
    "--quiet",
    "--timings",
    "--verbose",
];

#[derive(Clone)]
pub struct Suite {
    /// `package` for a library's unit tests, `package::name` for an integration test, and
    /// `package::kind/name` for the rest.
    pub name: String,
    selector: Vec<String>,
    /// The target's root source file.
    source: Option<PathBuf>,
    is_doctests: bool,
    launcher: Invocation,
    /// The arguments that cargo gave to the tests.
    test_args: Vec<OsString>,
}

impl Suite {
    pub(super) fn new(found: Intercepted, target: Option<Target>, name_the_triple: bool) -> Self {
        let variable = |name| {
            found
                .launcher
                .variable(name)
                .unwrap_or_default()
                .to_string_lossy()
        };
        let package = variable("CARGO_PKG_NAME");
        let (mut name, selector) = match (&target, &found.executable) {
            (Some(target), _) => name_and_selector(&package, target),
            (None, Some(executable)) => {
                let file = executable.file_name().unwrap_or_default().display();
                (format!("{package}::{file}"), Vec::new())
            }
            (None, None) => (format!("{package}::doc/lib"), vec!["--doc".to_owned()]),
        };
        if let (true, Some(triple)) = (name_the_triple, &found.triple) {
            name = format!("{name}@{triple}");
        }
        Self {
            name,
            selector,
            source: target.map(|target| target.src_path.into()),
            is_doctests: found.executable.is_none(),
            launcher: found.launcher,
            test_args: found.test_args,
        }
    }

    pub fn is_doctests(&self) -> bool {
        self.is_doctests
    }

    /// Whether it is a binary with the standard harness. Only the manifest says.
    pub fn is_libtest(&self) -> bool {
        let has_own_harness = || {
            let manifest = std::fs::read_to_string(self.directory().join("Cargo.toml")).ok()?;
            let target = crate::model::Target::of_suite(self.name.split('@').next()?)?;
            crate::source::has_own_harness(&manifest, &target)
        };
        !self.is_doctests && !self.selector.is_empty() && has_own_harness() == Some(false)
    }

    /// Cargo's options that choose this target.
    pub fn selector(&self) -> &[String] {
        &self.selector
    }

    /// The folder that the tests run in.
    pub fn directory(&self) -> &Path {
        &self.launcher.directory
    }

    /// A variable of the tests' environment.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.launcher.variable(name).map(OsString::from)
    }

    /// This suite, with only `wanted` out of `all` its tests. Only doctests need `all`.
    pub fn narrowed(&self, wanted: &[&str], all: &[String]) -> Self {
        let test_args = [self.libtest_args().carried_over(), self.select(wanted, all)].concat();
        Self {
            test_args,
            ..self.clone()
        }
    }

    /// This suite, with output that gives each test's result by name.
    pub fn naming_every_test(&self) -> Self {
        let args = self.libtest_args();
        let is_terse = args.has_any(&["--format", "--quiet", "-q"]);
        Self {
            test_args: if is_terse {
                args.spelled_out()
            } else {
                self.test_args.clone()
            },
            ..self.clone()
        }
    }

    pub fn stable_names<'a>(&self, all: &'a [String]) -> HashMap<&'a str, String> {
        if self.is_doctests {
            stable_doctest_names(all)
        } else {
            HashMap::new()
        }
    }

    pub(super) fn test_args(&self) -> &[OsString] {
        &self.test_args
    }

    pub(super) fn libtest_args(&self) -> LibtestArgs {
        LibtestArgs::parse(self.test_args.iter().cloned())
    }

    /// Cargo's command, with these arguments for the tests.
    pub(super) fn command(&self, test_args: &[OsString]) -> Command {
        let mut command = self.launcher.command();
        for arg in test_args {
            command
                .args(self.is_doctests.then_some("--test-args"))
                .arg(arg);
        }
        command
    }

    /// The arguments that run `wanted`, out of `all` the suite's tests.
    pub(super) fn select(&self, wanted: &[&str], all: &[String]) -> Vec<OsString> {
        if self.is_doctests {
            selection::doctests(wanted, all)
        } else {
            selection::exact(wanted)
        }
    }

    /// Adds what the output cannot tell: rerun commands, and what the tests' source says.
    pub(super) fn annotate(&self, failures: &mut [Failure], all: &[String], settings: &Settings) {
        if failures.is_empty() {
            return;
        }
        let tests = failures.iter().filter_map(|it| it.test.as_deref());
        let read_source = || {
            (self.source.as_deref()).map(|root| {
                TestIndex::read_towards(
                    &crate::process::Folder(&settings.workspace.root),
                    root,
                    tests,
                )
            })
        };
        let rerun = |it: &Failure| self.rerun(it.test.as_deref(), all, &settings.original().args);
        let (reruns, index) =
            side_by_side(|| Vec::from_iter(failures.iter().map(rerun)), read_source);
        for (failure, rerun) in failures.iter_mut().zip(reruns) {
            let test = failure.test.as_deref();
            failure.rerun = Some(rerun);
            if let Some(source) = index
                .as_ref()
                .zip(test)
                .and_then(|(index, test)| index.find(test))
            {
                let file = source
                    .file
                    .strip_prefix(&settings.workspace.root)
                    .unwrap_or(&source.file);
                let place = Location {
                    file: file.display().to_string(),
                    line: source.line,
                    column: None,
                };
                failure.markers.extend(source.markers.iter().cloned());
                failure.spec_ids.clone_from(&source.spec_ids);
                failure.definition = Some(place.clone());
                failure.error.location.get_or_insert(place);
            }
        }
    }

    /// Keeps the user's choice of packages: narrowing it with `-p` can change the features.
    pub(super) fn rerun(&self, test: Option<&str>, all: &[String], args: &CargoArgs) -> String {
        let mut words: Vec<OsString> = cargo_test();
        words.extend(
            args.options(|name| {
                !TARGET_SELECTION.contains(&name) && !NOT_FOR_RERUNS.contains(&name)
            }),
        );
        words.extend(self.selector.iter().map(OsString::from));
        match test {
            Some(test) => {
                words.push("--".into());
                words.extend(args.libtest().about_ignored());
                words.extend(self.select(&[test], all));
            }
            None => words.extend(args.test_words()),
        }
        shell_line(words)
    }
}

fn name_and_selector(package: &str, target: &Target) -> (String, Vec<String>) {
    let name = &target.name;
    let kind = match target {
        _ if target.is_test() => "test",
        _ if target.is_bin() => "bin",
        _ if target.is_example() => "example",
        _ if target.is_bench() => "bench",
        _ => return (package.to_owned(), vec!["--lib".to_owned()]),
    };
    let folder = if target.is_test() {
        String::new()
    } else {
        format!("{kind}/")
    };
    (
        format!("{package}::{folder}{name}"),
        vec![format!("--{kind}"), name.clone()],
    )
}

/// Numbers an item's doctests in order, so that an edit above them does not change their ids.
fn stable_doctest_names(all: &[String]) -> HashMap<&str, String> {
    let mut by_line: Vec<_> = all
        .iter()
        .filter_map(|name| Some((DoctestName::parse(name)?, name)))
        .collect();
    by_line.sort();
    let items = by_line.chunk_by(|(a, _), (b, _)| a.item == b.item);
    let numbered = items.flat_map(|examples| examples.iter().zip(1..));
    numbered
        .map(|((doctest, name), number)| {
            (name.as_str(), DoctestName::numbered(doctest.item, number))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doctests_are_numbered_within_their_item() {
        let all = [
            "a.rs - f (line 10)",
            "a.rs - g (line 20)",
            "a.rs - f (line 9)",
        ]
        .map(String::from);
        let names = stable_doctest_names(&all);
        assert_eq!(
            all.each_ref().map(|name| &names[name.as_str()]),
            ["a.rs - f #2", "a.rs - g #1", "a.rs - f #1"]
        );
    }
}
