//! Tells our own arguments from those meant for `cargo test`.

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::Command;

use crate::cargo::CargoArgs;

/// The commands that take cargo's arguments beside their own.
const TAKE_CARGO_ARGS: &[&str] = &["test", "agent-hook", "drill", "gate", "repro", "why-flaky"];

pub struct Split<'a> {
    /// The innermost command that was named, or else the root.
    pub command: &'a Command,
    /// For clap.
    pub ours: Vec<OsString>,
    pub cargo: CargoArgs,
}

pub fn split(root: &Command, args: Vec<OsString>) -> Result<Split<'_>> {
    let named = args.first().and_then(|first| root.find_subcommand(first));
    let inner = named
        .zip(args.get(1))
        .and_then(|(command, second)| command.find_subcommand(second));
    let command = inner.or(named).unwrap_or(root);
    let is_all_ours =
        |named: &Command| !TAKE_CARGO_ARGS.contains(&named.get_name()) || command.has_subcommands();
    if named.is_some_and(is_all_ours) {
        return Ok(Split {
            command,
            ours: args,
            cargo: CargoArgs::default(),
        });
    }

    let mut args = args.into_iter();
    let mut ours: Vec<_> = args
        .by_ref()
        .take(named.iter().chain(&inner).count())
        .collect();
    let mut theirs = Vec::new();
    while let Some(arg) = args.next() {
        if arg == "--" {
            theirs.push(arg);
            theirs.extend(args.by_ref());
        } else if let Some(words) = words_of_our_option(command, &arg.to_string_lossy()) {
            ours.push(arg);
            ours.extend(args.by_ref().take(words - 1));
        } else {
            theirs.push(arg);
        }
    }

    let cargo = CargoArgs::parse(theirs);
    let misplaced = cargo
        .names()
        .iter()
        .find_map(|name| root.find_subcommand(name));
    if let (None, Some(misplaced)) = (named, misplaced) {
        let name = misplaced.get_name();
        bail!(
            "`{name}` is a command, and a command must come first: `cargo failure-classify {name} ...`\n\
             To run the tests whose names hold \"{name}\", use `cargo failure-classify test {name}`"
        );
    }
    Ok(Split {
        command,
        ours,
        cargo,
    })
}

/// How many words the option takes up, if it is one of ours.
fn words_of_our_option(command: &Command, arg: &str) -> Option<usize> {
    let name = arg.split('=').next()?;
    let option = command.get_arguments().find(|option| {
        option
            .get_long()
            .is_some_and(|long| name == format!("--{long}"))
            || option
                .get_short()
                .is_some_and(|short| name == format!("-{short}"))
    })?;
    Some(if name == arg && option.get_action().takes_values() {
        2
    } else {
        1
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::text::shell_line;

    fn split_line(line: &str) -> Result<(String, String)> {
        let mut root = crate::cli::Cli::command();
        root.build();
        let Split { ours, cargo, .. } =
            split(&root, line.split(' ').map(OsString::from).collect())?;
        Ok((shell_line(ours), shell_line(cargo.words())))
    }

    #[test]
    fn our_options_are_taken_from_anywhere_before_the_separator() {
        let (ours, cargo) =
            split_line("--lib --timeout 5s parse --format=full -- --format terse").unwrap();
        assert_eq!(ours, "--timeout 5s --format=full");
        assert_eq!(cargo, "--lib parse -- --format terse");
    }

    #[test]
    fn a_commands_name_is_a_filter_only_after_test() {
        assert!(
            split_line("-q log")
                .unwrap_err()
                .to_string()
                .contains("failure-classify test log")
        );
        assert_eq!(split_line("test -q log").unwrap().1, "--quiet log");
        assert_eq!(split_line("-p log").unwrap().1, "--package log");
    }
}
