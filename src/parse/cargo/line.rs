//! What cargo prints around each test binary.

use crate::text::{Landmark, starts_with_any, with_slashes};

/// The line that cargo prints before it runs a binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    /// Such as `tests/api.rs`, `kiln src/lib.rs` or `kiln doctests`.
    pub suite: String,
    /// Tells apart suites of one name: the binary's file name, with its hash.
    pub binary: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum CargoLine<'a> {
    Heading(Heading),
    /// A binary failed. Holds the arguments that select it, if cargo gave them.
    Failed(Option<&'a str>),
    /// How it ended, such as `signal: 11, SIGSEGV: invalid memory reference`.
    Exit(&'a str),
    /// The same of a test binary, which is all that old versions say of a crash.
    Died(&'a str),
}

/// Reads one of cargo's lines. A binary that dies may leave its last line open, so the text in
/// front is returned too.
pub fn parse(line: &str) -> Option<(&str, CargoLine<'_>)> {
    if line.ends_with(" ok") {
        return None;
    }
    failed(line)
        .or_else(|| Some(("", exit(line)?)))
        .or_else(|| heading(line))
}

/// Finds an error of cargo's or the compiler's behind whatever was put in front of it.
pub fn landmark(line: &str) -> Option<Landmark> {
    let errors = [
        "error[E",
        "error: could not compile `",
        "error: test failed, to rerun",
    ];
    let mut places = line.match_indices("error").map(|(start, _)| start);
    let start = places.find(|&start| starts_with_any(&line[start..], &errors))?;
    Some(Landmark {
        start,
        stands_alone: line[start..].starts_with("error: ") && !line[..start].contains('"'),
        ends_suite: false,
    })
}

/// Whether cargo says that it compiles a package, or has finished a build.
pub fn is_of_a_build(line: &str) -> bool {
    let text = line.trim_start();
    match text
        .strip_prefix("Compiling ")
        .or(text.strip_prefix("Checking "))
    {
        Some(package) => package.split(' ').nth(1).is_some_and(is_a_version),
        None => text.starts_with("Finished ") && text.contains(" target(s) in "),
    }
}

fn is_a_version(word: &str) -> bool {
    matches!(word.as_bytes(), [b'v', b'0'..=b'9', ..])
}

fn failed(line: &str) -> Option<(&str, CargoLine<'_>)> {
    let (before, rest) = line.rsplit_once("error: ")?;
    let mut kinds = ["test failed", "doctest failed", "bench failed"].into_iter();
    let rest = kinds.find_map(|kind| rest.strip_prefix(kind))?.trim_end();
    let hint = rest.strip_prefix(", to rerun pass ");
    let hint = hint.map(|arguments| arguments.trim_matches(['`', '\'']));
    (hint.is_some() || rest.is_empty() && before.is_empty())
        .then_some((before, CargoLine::Failed(hint)))
}

fn exit(line: &str) -> Option<CargoLine<'_>> {
    let rest = line.trim_start();
    let rest = rest.strip_prefix("error: ").unwrap_or(rest);
    let command = rest.strip_prefix("process didn't exit successfully: ");
    let command = command.or_else(|| rest.strip_prefix("could not execute process "))?;
    let (command, status) = command.trim_end().rsplit_once("` (")?;
    let status = status.strip_suffix(')').unwrap_or(status);
    let program = command.split(' ').next()?;
    if program.contains("deps") && test_binary(program).is_some() {
        return Some(CargoLine::Died(status));
    }
    (!line.starts_with("error: ")).then_some(CargoLine::Exit(status))
}

/// The file's name, and the target's name in front of its hash.
fn test_binary(path: &str) -> Option<(&str, &str)> {
    let binary = path.rsplit(['/', '\\']).next()?;
    let (target, hash) = binary.split('.').next()?.rsplit_once('-')?;
    let is_hash = hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some((binary, target))
}

fn heading(line: &str) -> Option<(&str, CargoLine<'_>)> {
    let status = |word: &str| {
        let (before, rest) = line.rsplit_once(word)?;
        let is_aligned = before.trim().is_empty() || before.ends_with("   ");
        is_aligned.then(|| (before.trim_end(), rest.trim_end()))
    };
    if let Some((before, name)) = status("Doc-tests ").filter(|(_, name)| !name.contains(' ')) {
        let suite = format!("{name} doctests");
        let binary = suite.clone();
        return Some((before, CargoLine::Heading(Heading { suite, binary })));
    }
    let (before, rest) = status("Running ")?;
    let (source, path) = match rest
        .strip_suffix(')')
        .and_then(|rest| rest.split_once(" ("))
    {
        Some((source, path)) => (source, path),
        // With `--verbose` it is a whole command, and rustc's are shown too.
        None if rest.starts_with('`') => {
            let mut words = rest.trim_matches('`').split(' ');
            ("", words.find(|word| !word.contains('='))?)
        }
        None => ("", rest),
    };
    let (binary, target) = test_binary(path)?;
    let suite = match source.strip_prefix("unittests") {
        Some(file) => format!("{target}{file}"),
        None if source.is_empty() => target.to_owned(),
        None => source.to_owned(),
    };
    let (suite, binary) = (with_slashes(&suite), binary.to_owned());
    Some((before, CargoLine::Heading(Heading { suite, binary })))
}
