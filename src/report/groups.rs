//! Links failures that share an exact signal. "Similar" is no link.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::model::{Case, Class, Ending, Failure, Group, Language, Location, TestAnalysis};
use crate::text::{Masker, with_slashes};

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
pub struct Signal<'a> {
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

/// Gathers failures into groups, in first-seen order. What links them is a `K`.
pub struct Groups<K> {
    groups: IndexMap<K, Group>,
    ids: HashSet<String>,
}

impl<K> Default for Groups<K> {
    fn default() -> Self {
        Self {
            groups: IndexMap::new(),
            ids: HashSet::new(),
        }
    }
}

/// A signal, or else the failure's own id; and the class that it has in the end.
type Link<'a> = (Result<Signal<'a>, &'a str>, Class);

impl<'a> Groups<Link<'a>> {
    /// Returns the group's id. The signal is read before masking: two different secrets are no link.
    pub fn add(&mut self, case: &'a Case, masker: &Masker) -> String {
        let (failure, class) = (&case.failure, case.classification.class);
        let signal = signal(failure, class);
        let id = || {
            let id = signal.map_or_else(|| digest(&[&case.id]), |it| signal_id(it, masker));
            // A group has one class, so the members that were given another leave it together.
            match case.class() {
                same if same == class => id,
                corrected => digest(&[&id, corrected.as_str()]),
            }
        };
        let member = Member {
            name: &case.name,
            id: &case.id,
            class: case.class(),
            suite: &failure.suite,
            ending: failure.ending,
            location: failure.error.location.as_ref(),
        };
        self.join((signal.ok_or(&*case.id), case.class()), id, &member)
    }
}

impl Groups<(String, Option<usize>)> {
    /// For a failure of a shard's report. Shards give one id to one signal, but an id is made from
    /// masked text, so where a secret was hidden only its own shard knows what is linked.
    pub fn add_published(&mut self, test: &TestAnalysis, shard: usize) -> String {
        let file = test.location.as_ref().map_or("", |site| &site.file);
        let is_masked = [&test.message, &test.suite, file]
            .into_iter()
            .any(Masker::hid_something);
        let member = Member {
            name: &test.name,
            id: &test.id,
            class: test.class,
            suite: &test.suite,
            ending: test.ending,
            location: test.location.as_ref(),
        };
        let key = (test.group.clone(), is_masked.then_some(shard));
        self.join(key, || test.group.clone(), &member)
    }
}

struct Member<'a> {
    name: &'a str,
    id: &'a str,
    class: Class,
    suite: &'a str,
    ending: Ending,
    location: Option<&'a Location>,
}

impl<K: Eq + std::hash::Hash> Groups<K> {
    fn join(&mut self, key: K, id: impl FnOnce() -> String, member: &Member<'_>) -> String {
        let group = self.groups.entry(key).or_insert_with(|| {
            let mut id = id();
            while !self.ids.insert(id.clone()) {
                id = digest(&[&id, member.id]);
            }
            Group {
                id,
                class: member.class,
                link: None,
                tests: Vec::new(),
            }
        });
        if group.tests.len() == 1 {
            let at = (member.location).map_or(String::new(), |site| format!(" at {site}"));
            group.link = Some(match (member.ending, member.location) {
                (Ending::BuildError, _) => format!("the same build error{at}"),
                (_, Some(_)) => format!("the same error{at}"),
                (_, None) => format!("the same dead binary, {}", member.suite),
            });
        }
        group.tests.push(member.name.to_owned());
        group.id.clone()
    }

    pub fn finish(self) -> Vec<Group> {
        self.groups.into_values().collect()
    }
}

fn signal(failure: &Failure, class: Class) -> Option<Signal<'_>> {
    let message = failure.error.message.as_str();
    if message.trim().is_empty() || failure.ending == Ending::Rejected {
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
    let path = with_slashes(&site.file);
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

/// Made from masked text, since a digest of a short secret gives it away.
fn signal_id(signal: Signal<'_>, masker: &Masker) -> String {
    let site = signal
        .location
        .map(Location::with_column)
        .unwrap_or_default();
    let [suite, site, message] =
        [signal.suite.unwrap_or_default(), &site, signal.message].map(|text| masker.mask(text));
    digest(&[signal.class.as_str(), &suite, &site, &message])
}

fn digest(parts: &[&str]) -> String {
    crate::text::digest(parts, 6)
}
