//! The arguments of `cargo nextest run`, and which of them are cargo's.
//!
//! The runner is kept among the arguments, since it decides what the others mean.

use std::env;
use std::ffi::OsString;

use serde::Deserialize;

use super::CargoArgs;
use super::args::CargoOption;
use super::options::{
    CHOOSING, LISTING_FLAGS, LISTING_WITH_VALUE, PREBUILT, RENAMED, RUNNER, VARIABLES, is_cargos,
};

/// What runs the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum TestRunner {
    /// As `cargo test` does
    Cargo,
    /// With `cargo nextest run`, and then the doctests
    Nextest,
}

impl CargoArgs {
    pub fn uses_nextest(&self) -> bool {
        self.values(RUNNER).last().is_some_and(|it| it == "nextest")
    }

    /// With `None`, as they are.
    pub fn with_runner(mut self, runner: Option<TestRunner>) -> Self {
        match runner {
            Some(TestRunner::Nextest) if !self.uses_nextest() => {
                self.push(RUNNER, Some("nextest".into()))
            }
            Some(TestRunner::Cargo) => return self.for_cargo(),
            _ => {}
        }
        self
    }

    /// With the option that each of nextest's variables stands for, unless that is given. So all
    /// that reads, stores or compares arguments need know of no variable.
    pub fn with_nextests_variables(self) -> Self {
        self.with_variables(|name| env::var_os(name))
    }

    fn with_variables(self, value_of: impl Fn(&str) -> Option<OsString>) -> Self {
        if !self.uses_nextest() {
            return self;
        }
        // Each goes where it would be if it had been typed last.
        let mut args = self.without(&[RUNNER]);
        for (variable, spellings) in VARIABLES {
            if let Some(value) = value_of(variable)
                && !spellings.iter().any(|option| args.has(option))
            {
                args.push(spellings[0], Some(value));
            }
        }
        args.with_runner(Some(TestRunner::Nextest))
    }

    /// Whether it has every option that `other` has, with the same value.
    pub fn has_the_options_of(&self, other: &Self) -> bool {
        (other.options.iter()).all(|option| self.options.contains(option))
    }

    pub fn nextest_profile(&self) -> Option<String> {
        let name = self.values("-P").chain(self.values("--profile")).last()?;
        Some(name.to_string_lossy().into_owned())
    }

    /// Whether nextest is to run what one of its own recorded runs has left failing.
    pub fn reruns_a_recording(&self) -> bool {
        self.has("--rerun") || self.has("-R")
    }

    pub fn is_a_stress_run(&self) -> bool {
        self.has("--stress-count") || self.has("--stress-duration")
    }

    /// What makes `cargo test` build the same targets, and run the doctests of the same names.
    pub fn for_cargo(&self) -> Self {
        if !self.uses_nextest() {
            return self.clone();
        }
        let translated = |option: &CargoOption| {
            let renamed = RENAMED.iter().find(|it| it.0 == option.name).map(|it| it.1);
            let name = renamed
                .or(is_cargos(&option.name).then_some(&option.name))?
                .to_owned();
            let value = option.value.clone();
            Some(CargoOption { name, value })
        };
        let ignored = self
            .values("--run-ignored")
            .last()
            .and_then(|it| it.to_str());
        let for_libtest = [
            (ignored == Some("all"), "--include-ignored"),
            (
                matches!(ignored, Some("only" | "ignored-only")),
                "--ignored",
            ),
            (
                self.has("--no-capture") || self.has("--nocapture"),
                "--nocapture",
            ),
        ];
        let for_libtest = for_libtest
            .into_iter()
            .filter(|it| it.0)
            .map(|it| OsString::from(it.1));
        Self {
            options: self.options.iter().filter_map(translated).collect(),
            names: Vec::new(),
            libtest: (self.names.iter().cloned().chain(for_libtest))
                .chain(self.libtest.clone())
                .collect(),
        }
    }

    /// Without what only `cargo nextest run` takes. An archive can be extracted to a folder only once.
    pub fn for_nextest_list(&self) -> Self {
        let mut args = self.clone();
        let is_kept = |name: &str| {
            is_cargos(name)
                || name == "--profile"
                || LISTING_WITH_VALUE.contains(&name)
                || LISTING_FLAGS.contains(&name)
        };
        args.options.retain(|option| is_kept(&option.name));
        args
    }

    /// The option with which nextest runs binaries that were built elsewhere.
    pub fn prebuilt(&self) -> Option<&'static str> {
        PREBUILT.iter().copied().find(|it| self.has(it))
    }

    /// `what` needs to build other versions of the code.
    pub fn refuse_prebuilt(&self, what: &str) -> anyhow::Result<()> {
        match self.prebuilt() {
            Some(option) => anyhow::bail!(
                "{what} builds other versions of the code, so it cannot run the binaries of {option}; leave one of them out"
            ),
            None => Ok(()),
        }
    }

    /// A filterset cannot name a doctest. Of the partitions, the first has them all.
    pub fn leaves_doctests_out(&self) -> bool {
        let is_first = |it: &std::ffi::OsStr| it.to_string_lossy().contains(":1/");
        CHOOSING
            .iter()
            .any(|it| *it != "--partition" && self.has(it))
            || !self.values("--partition").all(is_first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shell_line;

    fn parse(line: &str) -> CargoArgs {
        CargoArgs::parse(line.split(' ').map(OsString::from)).with_runner(Some(TestRunner::Nextest))
    }

    #[test]
    fn cargo_gets_its_own_options_under_its_own_names() {
        let args = parse(
            "-p a -P ci --profile ci -j 2 --build-jobs 3 --cargo-profile fast -E all() --run-ignored all x y",
        );
        assert_eq!(
            args.for_cargo().command_line(),
            "cargo test --package a --jobs 3 --profile fast -- x y --include-ignored"
        );
        let listing = parse("--lib --retries 2 -P ci --no-capture -j 2").for_nextest_list();
        assert_eq!(shell_line(listing.words()), "--lib -P ci");
    }

    #[test]
    fn a_variable_of_nextest_is_its_option_unless_that_is_given() {
        let variables = |name: &str| match name {
            "NEXTEST_PROFILE" => Some("ci".into()),
            "NEXTEST_TEST_THREADS" => Some("3".into()),
            _ => None,
        };
        let with = |line| parse(line).with_variables(variables);
        assert_eq!(with("--lib"), parse("--lib -P ci -j 3"));
        let typed = "--profile slow --test-threads 1";
        assert_eq!(with(typed), parse(typed));
        let by_cargo = CargoArgs::default();
        assert_eq!(by_cargo.clone().with_variables(variables), by_cargo);
    }

    #[test]
    fn doctests_run_once_among_partitions_and_not_beside_a_filterset() {
        let lines = [
            "x",
            "--partition hash:1/2",
            "--partition count:2/2",
            "-E all()",
        ];
        assert_eq!(
            lines.map(|it| parse(it).leaves_doctests_out()),
            [false, false, true, true]
        );
    }
}
