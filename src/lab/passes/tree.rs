//! A surveyed place, as the record of passes asks about it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::survey::{File, Scope, Survey, TARGET};
use crate::changed::{self, FileNames, Reads};
use crate::git::{LOCK_FILE, Repo};
use crate::process::{Digests, Opened, resolved};
use crate::runner::Suite;
use crate::text::digest;

/// The size of the largest file that is read for a digest, unless cargo built it. A larger one goes
/// by its stamp, since it may be a data set of many gigabytes.
const LARGEST_READ: u64 = 64 << 20;

const LARGEST_SCRIPT: u64 = 1 << 20;
/// Among the files that a suite has read, it stands for the commit that is checked out, and the tags.
const GIT: &str = ".git";

pub struct Surveyed<'a> {
    scope: &'a Scope<'a>,
    pub survey: Survey,
    digests: &'a RefCell<Digests>,
    contents: RefCell<HashMap<String, Option<String>>>,
    everything: OnceCell<Option<String>>,
}

impl changed::Tree for Surveyed<'_> {
    fn names(&self) -> &str {
        &self.survey.names
    }

    /// A digest of the file as it was at the survey. `None` if it is not there, or has changed
    /// since.
    fn content(&self, name: &str) -> Option<String> {
        let read = || {
            if name == GIT {
                let repo = Repo::discover(&self.scope.root).ok()?;
                return Some(digest([repo.names_of_commits().ok()?], 16));
            }
            let file = self.survey.files.get(name)?;
            if file.stamp.len() > LARGEST_READ && !name.starts_with(TARGET) {
                return Some(digest([format!("{:?}", file.stamp)], 16));
            }
            self.digests.borrow_mut().of(&file.path, file.stamp)
        };
        let mut contents = self.contents.borrow_mut();
        contents.entry(name.to_owned()).or_insert_with(read).clone()
    }

    fn everything(&self) -> Option<String> {
        let read = || {
            let mut parts = Vec::new();
            for name in self.survey.files.keys() {
                if !self.scope.roles.is_harmless(name) {
                    // What we cannot read, a test cannot either.
                    parts.extend([name.clone(), self.content(name).unwrap_or_default()]);
                }
            }
            Some(digest(parts, 16))
        };
        self.everything.get_or_init(read).clone()
    }

    fn is_code(&self, name: &str) -> bool {
        let endings = [".rs", "Cargo.toml", LOCK_FILE];
        name.starts_with(TARGET) || endings.iter().any(|ending| name.ends_with(ending))
    }
}

/// Why a suite that has passed gets no record.
pub enum Unsteady {
    /// This file changed while the tests ran.
    File(String),
    /// What git says changes with every commit.
    Git,
}

impl<'a> Surveyed<'a> {
    /// Surveys the place. `None` if there are too many files.
    pub fn now(scope: &'a Scope<'a>, digests: &'a RefCell<Digests>) -> Option<Self> {
        Some(Self {
            scope,
            survey: Survey::take(scope)?,
            digests,
            contents: RefCell::default(),
            everything: OnceCell::new(),
        })
    }

    /// The files that `read-by` gives to the suite's package.
    pub fn declared_for(&self, suite: &Suite) -> Vec<&str> {
        let Some(globs) = self.scope.roles.read_by.get(&suite.target.package) else {
            return Vec::new();
        };
        let names = self.survey.files.keys().map(String::as_str);
        names.filter(|name| globs.is_match(name)).collect()
    }

    /// What a suite has read that was the same before the tests and `after` them, and the first thing
    /// that was not. `opened` is `None` if it was not observed. `named` has the files that its code names.
    pub fn reads_of(
        &self,
        suite: &Suite,
        opened: Option<&Opened>,
        named: Vec<&str>,
        after: &Survey,
    ) -> (Reads, Option<Unsteady>) {
        let mut unsteady = self.survey.first_difference(after).map(Unsteady::File);
        let mut names: BTreeSet<String> = BTreeSet::new();
        let (mut may_read_any, mut has_opened_git) = (opened.is_none(), false);
        for path in opened.into_iter().flat_map(|opened| &opened.all) {
            if path.starts_with(self.scope.root.join(".git")) || path.ends_with(".git") {
                has_opened_git = true;
            }
            // A cargo that a test starts opens no source that it finds fresh, only asks for its age.
            may_read_any |= path.ends_with("Cargo.toml");
            if let Some(listed) = self.survey.folders.get(path) {
                if !self.is_searched_by_rustc(path) {
                    names.extend(self.survey.files_in(listed).map(str::to_owned));
                }
            } else if let Some(name) = self.survey.name_of(path) {
                names.insert(name);
            }
        }
        names.extend(named.into_iter().map(str::to_owned));
        names.extend(self.declared_for(suite).into_iter().map(str::to_owned));
        // The rest are test binaries, dependencies, and files that came and went.
        names.retain(|name| self.survey.files.contains_key(name));

        // Editors and shell prompts run git all the time, and who opened a file cannot be told.
        may_read_any |= has_opened_git;
        if has_opened_git && self.speaks_of_git(suite, &names) {
            unsteady.get_or_insert(Unsteady::Git);
        } else if has_opened_git {
            // A dependency may have asked git for it.
            names.insert(GIT.to_owned());
        }

        let has_changed = |name: &String| {
            let stamp = |survey: &Survey| Some(survey.files.get(name)?.stamp);
            stamp(&self.survey) != stamp(after)
        };
        let mut reads = Reads::default();
        if may_read_any {
            let mut all = self.survey.files.keys();
            if let Some(name) =
                all.find(|name| has_changed(name) && !self.scope.roles.is_harmless(name))
            {
                unsteady.get_or_insert(Unsteady::File(name.clone()));
            }
            reads.everything = changed::Tree::everything(self);
        }
        for name in names {
            if let Some(content) = changed::Tree::content(self, &name)
                && !has_changed(&name)
            {
                reads.files.insert(name, content);
            } else if !self.is_output(&name, opened) {
                unsteady.get_or_insert(Unsteady::File(name));
            }
        }
        (reads, unsteady)
    }

    /// Whether it is a file such as a log, which a person has declared harmless and nobody has read.
    fn is_output(&self, name: &str, opened: Option<&Opened>) -> bool {
        let was_read =
            |file: &File| opened.is_some_and(|opened| opened.to_read.contains(&file.path));
        self.scope.roles.is_harmless(name) && !self.survey.files.get(name).is_some_and(was_read)
    }

    /// Whether the suite's code, the workspace's, or a script that it has read, names git or a library for it.
    fn speaks_of_git(&self, suite: &Suite, read: &BTreeSet<String>) -> bool {
        let parts = self.scope.parts;
        let own = suite
            .executable
            .as_ref()
            .and_then(|binary| parts.test_binaries.get(binary));
        let mut files: Vec<&PathBuf> = own.into_iter().flatten().collect();
        files.extend(&parts.product_sources);
        for file in read.iter().filter_map(|name| self.survey.files.get(name)) {
            let is_prose = file.path.extension().is_some_and(|ending| ending == "md");
            if file.stamp.len() <= LARGEST_SCRIPT && !is_prose {
                files.push(&file.path);
            }
        }
        let is_gits = |word: &str| ["git", "git2", "gix", "libgit2"].contains(&word);
        for file in files {
            let text = fs::read_to_string(file).unwrap_or_default();
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
            if words.any(is_gits) {
                return true;
            }
        }
        false
    }

    /// Whether it is a folder of libraries. The compiler lists that and then opens those that it
    /// needs, so the listing is no read of them all.
    fn is_searched_by_rustc(&self, folder: &Path) -> bool {
        let is_a_units = |name: &String| {
            name.starts_with(TARGET) && (name.ends_with("/deps") || name.ends_with("/out"))
        };
        let is_an_out_dir = || {
            let mut scripts = self.scope.parts.local_scripts().into_iter();
            scripts.any(|(out_dir, _)| resolved(out_dir) == folder)
        };
        self.survey.folders.get(folder).is_some_and(is_a_units) && !is_an_out_dir()
    }
}

/// Finds the files that each suite's code names, and reads no source twice.
pub struct Named<'a> {
    names: FileNames<'a>,
    by_source: HashMap<&'a Path, Vec<&'a str>>,
    /// The files named by the libraries and programs that ask for a file's size or age. Any suite
    /// may call those.
    by_the_product: Vec<&'a str>,
    scope: &'a Scope<'a>,
}

impl<'a> Named<'a> {
    pub fn new(tree: &'a Surveyed<'a>) -> Self {
        // A program is run, and so opened. Its name alone is in too many strings.
        let all = tree.survey.files.keys().map(String::as_str);
        let names = FileNames::new(
            all.filter(|name| !name.starts_with(TARGET) && !tree.scope.roles.is_harmless(name)),
        );
        let mut by_the_product = Vec::new();
        for source in &tree.scope.parts.product_sources {
            if let Some(text) = rust_in(source)
                && text.contains("metadata(")
            {
                by_the_product.extend(names.named_in(&text));
            }
        }
        Self {
            names,
            by_source: HashMap::new(),
            by_the_product,
            scope: tree.scope,
        }
    }

    /// The files that the suite's code names, or the product's.
    pub fn by(&mut self, suite: &Suite) -> Vec<&'a str> {
        let mut named = self.by_the_product.clone();
        let binaries = &self.scope.parts.test_binaries;
        let sources = suite
            .executable
            .as_ref()
            .and_then(|binary| binaries.get(binary));
        for source in sources.into_iter().flatten() {
            let scan = || self.names.named_in(&rust_in(source).unwrap_or_default());
            named.extend(self.by_source.entry(source).or_insert_with(scan).iter());
        }
        named
    }
}

/// The text of a source file, unless it is data that the code includes.
pub fn rust_in(source: &Path) -> Option<String> {
    if source.extension()? != "rs" {
        return None;
    }
    fs::read_to_string(source).ok()
}
