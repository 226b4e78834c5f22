//! Spots our own options and commands, mistyped, among the words that were left for cargo.

use std::collections::BTreeMap;

use clap::Command;

use crate::app::RequiredFilter;
use crate::cargo::CargoArgs;

/// How alike two words must be, from 0 to 1. Two swapped letters in four just pass.
const LIKENESS: f64 = 0.75;
/// Keeps cargo's `--no-fail-fast` and `--tests` apart from our `--fail-fast` and `--no-tests`.
const MAX_LETTERS_APART: usize = 2;

/// No reason to refuse what cargo accepts: a later cargo may have an option that looks like ours.
pub fn tip(command: &Command, cargo: &CargoArgs) -> Option<String> {
    let words = cargo.words();
    let words = words.iter().filter_map(|word| word.to_str());
    let ours = || command.get_arguments().filter_map(clap::Arg::get_long);
    let option = (words.take_while(|word| *word != "--"))
        .filter_map(|word| word.strip_prefix("--")?.split('=').next())
        .find_map(|typed| Some((typed, nearest(typed, ours())?)));
    if let Some((typed, meant)) = option {
        return Some(format!("for `--{typed}`, did you mean `--{meant}`?"));
    }
    // One name is a filter. Cargo takes no second.
    let [first, _, ..] = cargo.names() else {
        return None;
    };
    let typed = first.to_str()?;
    let meant = nearest(typed, command.get_subcommands().map(Command::get_name))?;
    Some(format!(
        "for `{typed}`, did you mean the command `{meant}`?"
    ))
}

/// The filter, if it may be a mistyped command, or an option without its dashes. `command` is the
/// one that was named, or else the root.
pub fn lookalike(root: &Command, command: &Command, cargo: &CargoArgs) -> Option<RequiredFilter> {
    let filter = cargo.names().first()?.to_str()?;
    // This command says that a filter follows.
    if command.get_name() == "test" {
        return None;
    }
    // Each word that somebody may have aimed at, and what they would have to type.
    let mut meanings = BTreeMap::new();
    let as_in_nextest = "`cargo failure-classify` alone, or `--runner nextest`";
    for word in ["run", "nextest"] {
        meanings.insert(word.to_owned(), as_in_nextest.to_owned());
    }
    let options = root.get_arguments().chain(command.get_arguments());
    for option in options.filter_map(clap::Arg::get_long) {
        meanings.insert(option.to_owned(), format!("`--{option}`"));
    }
    for command in root.get_subcommands() {
        let name = command.get_name();
        let first_word = name.split('-').next().unwrap_or(name);
        for word in [name, first_word] {
            meanings.insert(word.to_owned(), format!("`{name}`"));
        }
        let inner = command.get_subcommands().map(Command::get_name);
        for inner in inner.filter(|inner| *inner != "help" && name != "help") {
            let meant = format!("`{name} {inner}`");
            meanings.insert(format!("{name}-{inner}"), meant.clone());
            meanings.entry(inner.to_owned()).or_insert(meant);
        }
    }
    // A word processor turns two hyphens into a dash.
    let typed = filter.trim_start_matches(['–', '—']).to_lowercase();
    let typed = typed.split('=').next()?;
    let word = nearest(
        &typed.replace(['_', ' '], "-"),
        meanings.keys().map(String::as_str),
    )?;
    let meant = &meanings[word];
    Some(RequiredFilter {
        filter: filter.to_owned(),
        complaint: format!(
            "`{filter}` is no command, and as a filter it matches no test; did you mean {meant}? \
             If it is a filter, put it after `--`"
        ),
    })
}

fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known
        .filter(|word| word.len().abs_diff(typed.len()) <= MAX_LETTERS_APART)
        .map(|word| (word, strsim::normalized_damerau_levenshtein(typed, word)))
        .filter(|&(_, likeness)| likeness >= LIKENESS)
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(word, _)| word)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn tip_for(line: &str) -> Option<String> {
        let cargo = CargoArgs::parse(line.split(' ').map(Into::into));
        tip(&crate::cli::Cli::command(), &cargo)
    }

    #[test]
    fn a_near_miss_gets_a_tip() {
        for (line, meant) in [
            ("--lib --diagnos", "`--diagnose`"),
            ("--formt=full", "`--format`"),
            ("--paralell", "`--parallel`"),
            ("explian sums", "`explain`"),
            ("gaet check", "`gate`"),
        ] {
            assert!(tip_for(line).unwrap().contains(meant), "{line}");
        }
    }

    #[test]
    fn a_filter_may_resemble_a_command_or_an_option() {
        for (filter, meant) in [
            ("gate-check", Some("`gate check`")),
            ("gate check", Some("`gate check`")),
            ("check", Some("`gate check`")),
            ("Agent_Hook", Some("`agent-hook`")),
            ("agent", Some("`agent-hook`")),
            ("histroy", Some("`history`")),
            ("—staged", Some("`--staged`")),
            ("diagnose", Some("`--diagnose`")),
            ("allow=flaky", Some("`--allow`")),
            ("zebra", None),
            ("parse::tests", None),
        ] {
            let cargo = CargoArgs::parse([filter.into()]);
            let root = crate::cli::Cli::command();
            match (lookalike(&root, &root, &cargo), meant) {
                (Some(found), Some(meant)) => assert!(found.complaint.contains(meant), "{filter}"),
                (found, meant) => assert!(found.is_none() && meant.is_none(), "{filter}"),
            }
        }
    }

    #[test]
    fn cargos_own_words_get_none() {
        let line = "--no-fail-fast --tests --target a --locked --timings logs -- --formt";
        assert_eq!(tip_for(line), None);
    }
}
