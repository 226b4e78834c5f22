//! Links failures that share an exact signal. "Similar" is no link.

use std::collections::{HashMap, HashSet};

use crate::model::{Class, Ending, Failure, Group, Language, Location, TestAnalysis};

/// Parts of paths that lead to a standard library, a dependency or a doctest's temporary file.
const FOREIGN_PATHS: &[&str] = &[
    "/rustc/",
    "/rustlib/",
    "/library/core/",
    "/library/std/",
    "/library/alloc/",
    "/library/test/",
    "/registry/src/",
    "/git/checkouts/",
    "/vendor/",
    "/rustdoctest",
    "/doctest_bundle",
    "/site-packages/",
    "/lib/python",
    "/pkg/mod/",
];

/// All that two failures must have in common to be linked.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Signal<'a> {
    class: Class,
    kind: Kind,
    /// Set where the rest means nothing outside one suite.
    suite: Option<&'a str>,
    location: Option<&'a Location>,
    message: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Site,
    BuildError,
    DeadBinary(Ending),
}

/// Fills in each test's `group`, and returns the groups in first-seen order.
///
/// Signals are read from `failures`, before masking: two different secrets are no link.
pub fn assign(tests: &mut [TestAnalysis], failures: &[Failure]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_signal = HashMap::new();
    let mut ids = HashSet::new();
    for (test, failure) in tests.iter_mut().zip(failures) {
        let signal = signal(failure, test.class);
        let next = groups.len();
        let index = signal.map_or(next, |signal| *by_signal.entry(signal).or_insert(next));
        if index == next {
            let mut id = signal_id(signal, test);
            while !ids.insert(id.clone()) {
                id = digest(&[&id, &test.id]);
            }
            groups.push(Group {
                id,
                class: test.class,
                link: None,
                tests: Vec::new(),
            });
        }
        let group = &mut groups[index];
        if group.tests.len() == 1 {
            group.link = signal.map(|signal| describe(signal.kind, test));
        }
        group.tests.push(test.name.clone());
        test.group = group.id.clone();
    }
    groups
}

fn signal(failure: &Failure, class: Class) -> Option<Signal<'_>> {
    let message = failure.error.message.as_str();
    if message.trim().is_empty() {
        return None;
    }
    let location = failure.error.location.as_ref();
    let (kind, needs_suite) = match (failure.ending, location) {
        (Ending::BuildError, _) => (Kind::BuildError, false),
        (_, Some(site)) => (Kind::Site, !is_project_site(site, failure.language)),
        (Ending::Crashed | Ending::Exited | Ending::TimedOut, None) => {
            (Kind::DeadBinary(failure.ending), true)
        }
        (Ending::Failed | Ending::Unnamed | Ending::Rejected, None) => return None,
    };
    if needs_suite && failure.suite.is_empty() {
        return None;
    }
    Some(Signal {
        class,
        kind,
        suite: needs_suite.then_some(failure.suite.as_str()),
        location,
        message,
    })
}

/// Whether the path names one of the project's own files, the same one from every suite.
fn is_project_site(site: &Location, language: Option<Language>) -> bool {
    let path = site.file.replace('\\', "/");
    let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
    let rooted = format!("/{path}");
    let mut tails = rooted.match_indices('/').map(|(at, _)| &rooted[at..]);
    if tails.any(|tail| FOREIGN_PATHS.iter().any(|part| tail.starts_with(part))) {
        return false;
    }
    match language {
        // Cargo gives relative paths to the workspace's members, and to nothing else.
        Some(Language::Rust) => !is_absolute,
        // Go and Java print a bare file name, which two packages may share.
        Some(Language::Go | Language::Other) => is_absolute,
        _ => true,
    }
}

fn describe(kind: Kind, test: &TestAnalysis) -> String {
    let at = (test.location.as_ref()).map_or(String::new(), |site| format!(" at {site}"));
    match kind {
        Kind::Site => format!("the same error{at}"),
        Kind::BuildError => format!("the same build error{at}"),
        Kind::DeadBinary(_) => format!("the same dead binary, {}", test.suite),
    }
}

/// Made from masked text, since a digest of a short secret gives it away.
fn signal_id(signal: Option<Signal<'_>>, test: &TestAnalysis) -> String {
    let Some(signal) = signal else {
        return digest(&[&test.id]);
    };
    let suite = signal.suite.map_or("", |_| &test.suite);
    let site = test.location.as_ref().map(super::style::site);
    let site = site.unwrap_or_default();
    digest(&[test.class.as_str(), suite, &site, &test.message])
}

fn digest(parts: &[&str]) -> String {
    crate::text::digest(parts, 6)
}
