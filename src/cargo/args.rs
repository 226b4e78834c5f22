//! The arguments meant for `cargo test`. Cargo judges them; we read only enough to follow along.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use super::libtest_args::LibtestArgs;
use super::options::{
    CHOOSING, NOT_FOR_RERUNS, PACKAGE_SELECTION, RUNNER, SHORT_NAMES, TARGET_SELECTION, WITH_VALUE,
    is_nextests_with_a_value,
};
use crate::model::Target;
use crate::text::shell_line;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct CargoOption {
    /// The long name where there is one.
    pub name: String,
    pub value: Option<OsString>,
}

/// What follows `cargo test` on a command line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CargoArgs {
    pub(super) options: Vec<CargoOption>,
    /// The test names before `--`. Cargo takes one.
    pub(super) names: Vec<OsString>,
    /// What follows `--`.
    pub(super) libtest: Vec<OsString>,
}

impl CargoArgs {
    pub fn parse(args: impl IntoIterator<Item = OsString>) -> Self {
        let mut parsed = Self::default();
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            let options = match arg.to_str() {
                Some("--") => break,
                Some(text) if text.starts_with("--") => vec![long_option(text)],
                Some(text) if text.starts_with('-') && text.len() > 1 => short_options(&text[1..]),
                _ => {
                    parsed.names.push(arg);
                    continue;
                }
            };
            for mut option in options {
                if option.value.is_none() && takes_a_value(&option.name) {
                    option.value = args.next_if(|next| !looks_like_an_option(next));
                }
                parsed.options.push(option);
            }
        }
        parsed.libtest = args.collect();
        parsed
    }

    pub fn count(&self, name: &str) -> usize {
        self.options
            .iter()
            .filter(|option| option.name == name)
            .count()
    }

    pub fn has(&self, name: &str) -> bool {
        self.count(name) > 0
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a OsStr> {
        let named = self
            .options
            .iter()
            .filter(move |option| option.name == name);
        named.filter_map(|option| option.value.as_deref())
    }

    pub fn push(&mut self, name: &str, value: Option<OsString>) {
        self.options.push(CargoOption {
            name: name.to_owned(),
            value,
        });
    }

    /// Without the filter and the tests' own arguments.
    pub fn options_only(&self) -> Self {
        Self {
            options: self.options.clone(),
            ..Self::default()
        }
    }

    pub fn without_names(&self) -> Self {
        Self {
            names: Vec::new(),
            ..self.clone()
        }
    }

    pub fn including_ignored(&self) -> Self {
        Self {
            libtest: vec!["--include-ignored".into()],
            ..self.clone()
        }
    }

    /// The `cargo test` command with these arguments.
    pub fn command_line(&self) -> String {
        let mut start = cargo_test();
        if self.uses_nextest() {
            start.splice(start.len() - 1.., ["nextest".into(), "run".into()]);
        }
        shell_line([start, self.without(&[RUNNER]).words()].concat())
    }

    pub fn without(&self, names: &[&str]) -> Self {
        let mut rest = self.clone();
        rest.options
            .retain(|option| !names.contains(&option.name.as_str()));
        rest
    }

    /// With each option's value rewritten.
    pub fn map_values(mut self, rewrite: impl Fn(&OsStr) -> OsString) -> Self {
        for value in self.options.iter_mut().flat_map(|it| &mut it.value) {
            *value = rewrite(value);
        }
        self
    }

    /// With one more argument for every test binary, and for rustdoc's tests.
    pub fn with_test_arg(mut self, arg: &str) -> Self {
        self.libtest.push(arg.into());
        self
    }

    /// With just these targets, if there are any. The packages, and so the features, stay.
    pub fn selecting(&self, targets: &[Target]) -> Self {
        if targets.is_empty() {
            return self.clone();
        }
        let selectors: BTreeSet<_> = targets.iter().map(Target::selector).collect();
        let words = selectors.into_iter().flatten().map(OsString::from);
        let mut args = self.without(TARGET_SELECTION);
        args.options.extend(Self::parse(words).options);
        args
    }

    /// The same command through this program, with these options of its own.
    pub fn our_command_line(&self, options: &[String]) -> String {
        let mut start = cargo_test();
        start.insert(start.len() - 1, "failure-classify".into());
        // A filter could be taken for a command.
        start.pop_if(|_| self.names.is_empty());
        shell_line(
            [
                start,
                options.iter().map(Into::into).collect(),
                self.words(),
            ]
            .concat(),
        )
    }

    /// The arguments that run a target again: all of it, or the tests that these arguments choose.
    /// It keeps the choice of packages, since narrowing that with `-p` can change the features.
    pub fn rerun(&self, target: &Target, tests: Option<Vec<OsString>>) -> Self {
        let mut args = (self.without(NOT_FOR_RERUNS)).selecting(std::slice::from_ref(target));
        if let Some(tests) = tests {
            args = args.without(CHOOSING);
            args.names.clear();
            args.libtest = [self.libtest().for_a_rerun(), tests].concat();
        }
        args
    }

    pub fn without_packages(&self) -> Self {
        self.without(PACKAGE_SELECTION)
    }

    pub fn without_targets(&self) -> Self {
        self.without(TARGET_SELECTION)
    }

    /// `cargo test` itself, for arguments with which it runs no test.
    pub fn passthrough(&self) -> Command {
        let cargo = escargot::Cargo::new().arg("test");
        cargo.args(self.for_cargo().words()).into_command()
    }

    /// The filters before `--`.
    pub fn names(&self) -> &[OsString] {
        &self.names
    }

    /// Whether cargo would run no test, and print something else.
    pub fn runs_nothing(&self) -> bool {
        self.has("--no-run") || self.has("--unit-graph") || self.libtest().runs_nothing()
    }

    /// Whether the user asked to see what the tests print.
    pub fn shows_output(&self) -> bool {
        self.libtest().shows_output() || self.has("--no-capture")
    }

    /// The arguments that cargo passes to each test binary.
    pub fn libtest(&self) -> LibtestArgs {
        LibtestArgs::parse(self.names.iter().chain(&self.libtest).cloned())
    }

    /// The options whose names `keep` accepts, as words.
    pub fn options(&self, keep: impl Fn(&str) -> bool) -> Vec<OsString> {
        let mut words = Vec::new();
        for option in self.options.iter().filter(|option| keep(&option.name)) {
            match &option.value {
                Some(value) if takes_a_value(&option.name) && !looks_like_an_option(value) => {
                    words.extend([option.name.clone().into(), value.clone()]);
                }
                Some(value) => words.push([option.name.as_ref(), &**value].join(OsStr::new("="))),
                None => words.push(option.name.clone().into()),
            }
        }
        words
    }

    /// The filter, and what follows `--`, as words.
    pub fn test_words(&self) -> Vec<OsString> {
        let lacks_its_value =
            |option: &CargoOption| option.value.is_none() && takes_a_value(&option.name);
        if self.options.iter().any(lacks_its_value) && !self.names.is_empty() {
            // Cargo is to refuse the option, and not to take the filter for its value.
            return [&["--".into()], &self.names[..], &self.libtest].concat();
        }
        let separator = (!self.libtest.is_empty()).then(|| OsString::from("--"));
        self.names
            .iter()
            .chain(&separator)
            .chain(&self.libtest)
            .cloned()
            .collect()
    }

    /// Everything, as words that mean the same to cargo.
    pub fn words(&self) -> Vec<OsString> {
        [self.options(|_| true), self.test_words()].concat()
    }
}

/// `cargo test`, with the `+toolchain` that the user typed.
fn cargo_test() -> Vec<OsString> {
    let was_typed = env::var_os("RUSTUP_TOOLCHAIN_SOURCE").is_some_and(|source| source == "cli");
    let toolchain = env::var("RUSTUP_TOOLCHAIN").ok().filter(|_| was_typed);
    let words = [
        Some("cargo".to_owned()),
        toolchain.map(|name| format!("+{name}")),
        Some("test".to_owned()),
    ];
    words.into_iter().flatten().map(OsString::from).collect()
}

fn takes_a_value(option: &str) -> bool {
    WITH_VALUE.contains(&option) || is_nextests_with_a_value(option)
}

/// `-1` is a value: `--jobs` counts back from the number of cores.
fn looks_like_an_option(word: &OsStr) -> bool {
    matches!(word.as_encoded_bytes(), [b'-', next, ..] if !next.is_ascii_digit())
}

fn long_option(text: &str) -> CargoOption {
    match text.split_once('=') {
        Some((name, value)) => CargoOption {
            name: name.into(),
            value: Some(value.into()),
        },
        None => CargoOption {
            name: text.into(),
            value: None,
        },
    }
}

/// Splits a cluster such as `qr` or `rpcore`.
fn short_options(cluster: &str) -> Vec<CargoOption> {
    let mut options = Vec::new();
    let mut letters = cluster.chars();
    while let Some(letter) = letters.next() {
        if letter == '-' {
            // Alone it would be spelled `--`. Whole, the cluster is cargo's to refuse.
            return vec![long_option(&format!("-{cluster}"))];
        }
        let long = SHORT_NAMES.iter().find(|(short, _)| *short == letter);
        let name = long.map_or_else(|| format!("-{letter}"), |(_, long)| (*long).to_owned());
        let rest = letters.as_str();
        if takes_a_value(&name) && !rest.is_empty() {
            let value = Some(rest.strip_prefix('=').unwrap_or(rest).into());
            options.push(CargoOption { name, value });
            break;
        }
        options.push(CargoOption { name, value: None });
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CargoArgs {
        CargoArgs::parse(line.split(' ').map(OsString::from))
    }

    #[test]
    fn every_spelling_of_an_option_means_the_same() {
        for line in [
            "-r -p core",
            "-rpcore",
            "-rp core",
            "-rp=core",
            "--release --package=core",
        ] {
            assert_eq!(
                shell_line(parse(line).words()),
                "--release --package core",
                "{line}"
            );
        }
    }

    #[test]
    fn the_short_option_for_the_manifest_takes_its_path() {
        let words = parse("parse -m ../Cargo.toml").words();
        assert_eq!(shell_line(words), "--manifest-path ../Cargo.toml parse");
    }

    #[test]
    fn a_value_is_not_a_filter() {
        let args = parse("-p log -j -1 parse --features=a -- --skip slow");
        assert_eq!(args.names(), ["parse"]);
        assert_eq!(
            shell_line(args.words()),
            "--package log --jobs -1 --features a parse -- --skip slow"
        );
    }

    #[test]
    fn a_dash_in_a_cluster_does_not_end_the_options() {
        assert_eq!(shell_line(parse("-q- --lib").words()), "-q- --lib");
    }

    #[test]
    fn a_filter_is_not_a_missing_value() {
        assert_eq!(shell_line(parse("api --test").words()), "--test -- api");
    }

    #[test]
    fn what_we_do_not_know_is_left_for_cargo() {
        assert_eq!(
            shell_line(parse("--timings=html -x --test --lib").words()),
            "--timings=html -x --test --lib"
        );
    }
}
