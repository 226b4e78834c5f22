//! Asks a suite for the names of its tests.

use std::time::Duration;
use std::{fs, io};

use tempfile::NamedTempFile;

use super::command::{command, run_tests};
use crate::process::Streams;
use crate::runner::{Harness, Reporter, Suite};

pub fn list(suite: &Suite, timeout: Option<Duration>, reporter: &dyn Reporter) -> Vec<String> {
    // What a runner or a constructor says on stderr would run into the names.
    let stdout = || -> io::Result<_> {
        let (file, args) = (NamedTempFile::new()?, suite.libtest_args().listing());
        let (command, streams) = (command(suite, &args), Streams::StdoutTo(file.reopen()?));
        let exit = run_tests(command, streams, timeout, reporter, &mut |_| false)?;
        exit.is_success().then(|| fs::read(&file)).transpose()
    };
    let stdout = stdout().ok().flatten().unwrap_or_default();
    names_in(&String::from_utf8_lossy(&stdout), suite.harness)
}

/// None, if they are not as many as the list's last line says.
fn names_in(listing: &str, harness: Harness) -> Vec<String> {
    let in_a_path = |c: char| c.is_alphanumeric() || "_:#".contains(c);
    let names = listing.lines().filter_map(listed_name);
    let names = Vec::from_iter(names.map(|name| match harness {
        // Anything else was printed in front of it.
        Harness::Libtest => name[name.trim_end_matches(in_a_path).len()..].to_owned(),
        _ => name.to_owned(),
    }));
    let totals = listing.lines().filter(|_| harness == Harness::Libtest);
    match totals.rev().find_map(listed_total) {
        Some(total) if total != names.len() => Vec::new(),
        _ => names,
    }
}

/// From `3 tests, 1 benchmark`.
fn listed_total(line: &str) -> Option<usize> {
    let (tests, rest) = line.split_once(" test")?;
    let (benchmarks, _) = rest.split_once(", ")?.1.split_once(" benchmark")?;
    usize::checked_add(tests.parse().ok()?, benchmarks.parse().ok()?)
}

fn listed_name(line: &str) -> Option<&str> {
    let name = [": test", ": bench", ": benchmark"]
        .iter()
        .find_map(|kind| line.strip_suffix(kind))?;
    // libtest-mimic puts a `[kind]` in front, which is no part of the name.
    let kind_and_name = name
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "));
    Some(kind_and_name.map_or(name, |(_, name)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_past_a_banner_and_only_if_it_adds_up() {
        let names = |listing| names_in(listing, Harness::Libtest);
        let banner = "starting...a::r#in: test\nb: benchmark\n\n1 test, 1 benchmark\n";
        assert_eq!(names(banner), ["a::r#in", "b"]);
        assert!(names("database: test\na: test\n\n1 test, 0 benchmarks\n").is_empty());
    }
}
