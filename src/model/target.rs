//! Cargo's targets, and the names of their suites.

/// What a suite's tests are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetKind {
    Lib,
    Bin,
    Test,
    Example,
    Bench,
    /// The library's doctests.
    Doc,
}

impl TargetKind {
    /// From the words that cargo's messages have for it. A library has those of its crate types.
    pub fn named(words: &[impl ToString]) -> Self {
        let is_named = |kind: &Self| words.iter().any(|word| word.to_string() == kind.as_str());
        let mut kinds = [Self::Test, Self::Bin, Self::Example, Self::Bench].into_iter();
        kinds.find(is_named).unwrap_or(Self::Lib)
    }

    /// As in cargo's options and a manifest's tables.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lib => "lib",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::Bench => "bench",
            Self::Doc => "doc",
        }
    }
}

/// One test binary, or one package's doctests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub package: String,
    pub kind: TargetKind,
    /// Empty for a library and its doctests, since a package has only one.
    pub name: String,
}

impl Target {
    pub fn new(package: &str, kind: TargetKind, name: &str) -> Self {
        let is_named = !matches!(kind, TargetKind::Lib | TargetKind::Doc);
        Self {
            package: package.to_owned(),
            kind,
            name: if is_named { name } else { "" }.to_owned(),
        }
    }

    /// The name of its suite. A binary's is nextest's binary id.
    pub fn suite(&self) -> String {
        let (package, name) = (&self.package, &self.name);
        match self.kind {
            TargetKind::Lib => package.clone(),
            TargetKind::Test => format!("{package}::{name}"),
            TargetKind::Doc => format!("{package}::doc/lib"),
            kind => format!("{package}::{}/{name}", kind.as_str()),
        }
    }

    /// The reverse of [`Self::suite`]. `None` for a name that only a log would give.
    pub(super) fn of_suite(suite: &str) -> Option<Self> {
        use TargetKind::{Bench, Bin, Doc, Example, Lib, Test};
        // A build for several platforms names each behind its suites.
        let suite = suite.split('@').next()?;
        let (package, rest) = suite.split_once("::").unwrap_or((suite, ""));
        let (kind, name) = match rest.split_once('/') {
            None if rest.is_empty() => (Lib, rest),
            None => (Test, rest),
            Some((word, name)) => {
                let mut kinds = [Bin, Example, Bench, Doc].into_iter();
                (kinds.find(|kind| kind.as_str() == word)?, name)
            }
        };
        (!package.contains([' ', '/'])).then(|| Self::new(package, kind, name))
    }

    /// Whether a log of `cargo test` can call it `suite`: `[CRATE] FILE`, or `CRATE doctests`.
    pub fn is_logged_as(&self, suite: &str) -> bool {
        let (owner, file) = suite.split_once(' ').unwrap_or(("", suite));
        let is_owner = |name: &str| owner.replace('-', "_") == name.replace('-', "_");
        let is_file_in = |folder: &str| {
            let ends = [".rs", "/main.rs"].iter();
            (ends.map(|end| format!("{folder}/{}{end}", self.name))).any(|usual| usual == file)
        };
        match self.kind {
            TargetKind::Lib => is_owner(&self.package) && file.ends_with("lib.rs"),
            TargetKind::Doc => is_owner(&self.package) && file == "doctests",
            TargetKind::Bin => {
                is_owner(&self.name) && (file == "src/main.rs" || is_file_in("src/bin"))
            }
            TargetKind::Example => is_file_in("examples"),
            TargetKind::Test => {
                (owner.is_empty() || is_owner(&self.package)) && is_file_in("tests")
            }
            TargetKind::Bench => is_file_in("benches"),
        }
    }

    /// Cargo's options that choose it, among the packages that are chosen.
    pub fn selector(&self) -> Vec<String> {
        let name = (!self.name.is_empty()).then(|| self.name.clone());
        let option = format!("--{}", self.kind.as_str());
        [option].into_iter().chain(name).collect()
    }
}
