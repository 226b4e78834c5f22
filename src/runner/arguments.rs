//! Arguments that choose tests by name.

use std::ffi::OsString;

use crate::process::MAX_ARGUMENT_BYTES;

/// Each argument also costs a pointer and a terminator.
const BYTES_PER_ARGUMENT: usize = 9;

pub fn exact(wanted: &[&str]) -> Vec<OsString> {
    ["--exact"]
        .iter()
        .chain(wanted)
        .map(OsString::from)
        .collect()
}

/// Rustdoc splits its arguments at spaces, so a doctest cannot be named exactly. Each is chosen by
/// the rarest word of its name, and what else that matches is skipped by a word of its own.
///
/// `all` has only those that the user's filters, `given`, leave. So the word must hold such a filter,
/// or it could match doctests of which nothing is known.
pub fn doctests(wanted: &[&str], all: &[String], given: &[OsString]) -> Vec<OsString> {
    let matches = |word: &&str| all.iter().filter(|name| name.contains(*word)).count();
    let given: Vec<&str> = given
        .iter()
        .filter_map(|filter| filter.to_str())
        .flat_map(str::split_whitespace)
        .collect();
    let is_beyond = |word: &&str| !given.iter().any(|filter| word.contains(filter));
    let mut filters: Vec<&str> = wanted
        .iter()
        .filter_map(|name| words(name).min_by_key(|word| (is_beyond(word), matches(word))))
        .collect();
    filters.sort_unstable();
    filters.dedup();

    let mut skips: Vec<&str> = Vec::new();
    let holds_any = |name: &str, words: &[&str]| words.iter().any(|word| name.contains(word));
    for name in all.iter().filter(|name| holds_any(name, &filters)) {
        if !holds_any(name, &skips) {
            skips.extend(words(name).find(|word| !wanted.iter().any(|name| name.contains(word))));
        }
    }
    let skips = skips.into_iter().flat_map(|word| ["--skip", word]);
    filters
        .into_iter()
        .chain(skips)
        .map(OsString::from)
        .collect()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split_whitespace()
        .filter(|word| !word.starts_with('-') && *word != "(line")
}

pub fn fits<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    names
        .map(|name| name.len() + BYTES_PER_ARGUMENT)
        .sum::<usize>()
        <= MAX_ARGUMENT_BYTES
}

/// As many of the first names as fit on one command line; at least one.
pub fn batch<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut bytes = 0;
    let fits = |name: &&str| {
        let had_room = bytes < MAX_ARGUMENT_BYTES;
        bytes += name.len() + BYTES_PER_ARGUMENT;
        had_room
    };
    names.take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doctest_is_chosen_without_its_neighbours() {
        let all = [
            "a.rs - f (line 2)",
            "a.rs - f (line 12)",
            "a.rs - g (line 32)",
            "b.rs - h (line 5)",
        ];
        let all = all.map(String::from);
        assert_eq!(doctests(&["a.rs - g (line 32)"], &all, &[]), ["g"]);
        assert_eq!(doctests(&[&all[2]], &all[2..3], &["g".into()]), ["g"]);
        assert_eq!(
            doctests(&["a.rs - f (line 2)"], &all, &[]),
            ["f", "--skip", "12)"]
        );
    }
}
