//! Links failures that share an exact signal. "Similar" is no link.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::model::{Case, Class, Ending, Group, Language, Location, TestAnalysis};
use crate::text::{Masker, with_slashes};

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

/// What the members of a group share.
#[derive(PartialEq, Eq, Hash)]
enum Link<'a> {
    /// With the class that they have in the end.
    Signal(Signal<'a>, Class),
    Nothing(&'a str),
    /// A group of the shards' reports, or of one of them.
    Published(String, Option<usize>),
}

/// Gathers failures into groups, in first-seen order.
#[derive(Default)]
pub struct Groups<'a> {
    groups: IndexMap<Link<'a>, Group>,
    ids: HashSet<String>,
}

impl<'a> Groups<'a> {
    /// `test` describes `case`. The signal is read before masking: two different secrets are no link.
    pub fn add(&mut self, test: &mut TestAnalysis, case: &'a Case, masker: &Masker) {
        let class = case.classification.class;
        let (link, id) = match signal(case, class) {
            Some(it) => (Link::Signal(it, test.class), signal_id(it, masker)),
            None => (Link::Nothing(&case.id), digest(&[&case.id])),
        };
        // A group has one class, so the members that were given another leave it together.
        test.group = match test.class {
            same if same == class => id,
            corrected => digest(&[&id, corrected.as_str()]),
        };
        self.join(link, test);
    }

    /// For a failure of a shard's report. Shards give one id to one signal, but an id is made from
    /// masked text, so where a secret was hidden only its own shard knows what is linked.
    pub fn add_published(&mut self, test: &mut TestAnalysis, shard: usize) {
        let file = test.location.as_ref().map_or("", |site| &site.file);
        let texts = [&test.message, &test.suite, file];
        let is_masked = texts.into_iter().any(Masker::hid_something);
        let link = Link::Published(test.group.clone(), is_masked.then_some(shard));
        self.join(link, test);
    }

    /// A new group takes the test's id for it, unless another has that.
    fn join(&mut self, link: Link<'a>, test: &mut TestAnalysis) {
        let group = self.groups.entry(link).or_insert_with(|| {
            let mut id = test.group.clone();
            while !self.ids.insert(id.clone()) {
                id = digest(&[&id, &test.id]);
            }
            Group {
                id,
                class: test.class,
                link: None,
                tests: Vec::new(),
            }
        });
        if group.tests.len() == 1 {
            group.link = Some(match (test.ending, &test.location) {
                (Ending::BuildError, Some(site)) => format!("the same build error at {site}"),
                (Ending::BuildError, None) => "the same build error".to_owned(),
                (_, Some(site)) => format!("the same error at {site}"),
                (_, None) => format!("the same dead binary, {}", test.suite),
            });
        }
        group.tests.push(test.name.clone());
        test.group.clone_from(&group.id);
    }

    pub fn finish(self) -> Vec<Group> {
        self.groups.into_values().collect()
    }
}

fn signal(case: &Case, class: Class) -> Option<Signal<'_>> {
    let failure = &case.failure;
    let message = failure.error.message.as_str();
    if message.trim().is_empty() || failure.ending == Ending::Rejected {
        return None;
    }
    let location = case.place.as_ref();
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
    match language {
        _ if site.is_foreign() => false,
        // Cargo gives relative paths to the workspace's members, and to nothing else.
        Some(Language::Rust) => !is_absolute,
        // Go and Java print a bare file name, which two packages may share.
        Some(Language::Go | Language::Other) => is_absolute,
        _ => true,
    }
}

/// Made from masked text, since a digest of a short secret gives it away.
fn signal_id(signal: Signal<'_>, masker: &Masker) -> String {
    let site = signal.location.map_or(String::new(), Location::with_column);
    let [suite, site, message] =
        [signal.suite.unwrap_or_default(), &site, signal.message].map(|text| masker.mask(text));
    digest(&[signal.class.as_str(), &suite, &site, &message])
}

fn digest(parts: &[&str]) -> String {
    crate::text::digest(parts, 6)
}
