//! Reads the working tree, the index or a commit into a [`Tree`].

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::command::Git;
use super::content::Content;
use super::entry::{Entries, Entry, metadata};
use super::listing::{Object, Objects};
use super::tree::Revision;
use super::{Repo, Tree};

impl Repo {
    /// The tracked and untracked files, without the ignored ones, as they were when any tree was
    /// first asked for. That should be before any test runs.
    pub fn working_tree(&self) -> Result<Tree> {
        let entries = match self.known.working.get() {
            Some(entries) => entries,
            None => {
                let entries = Arc::new(self.working_entries()?);
                self.known.working.get_or_init(|| entries)
            }
        };
        Ok(self.tree(Arc::clone(entries), Revision::Index))
    }

    /// What `git commit` would record.
    pub fn staged_tree(&self) -> Result<Tree> {
        self.working_tree()?;
        let index = self.index_of_hook()?;
        let conflicts = self
            .git(&["ls-files", "--unmerged"])
            .index(index.as_deref());
        ensure!(
            conflicts.run()?.is_empty(),
            "the index has unresolved conflicts; resolve them, and `git add` the files"
        );
        let objects = self.staged_objects(index.as_deref())?;
        // A file that has just been added may have other line endings than a checkout will give it.
        let committed = match self.head()? {
            Some(head) => self.objects_at(&head)?,
            None => Objects::new(),
        };
        let is_new = |(path, object): &(PathBuf, Object)| {
            committed.get(path) != Some(object) && self.root().join(path).is_file()
        };
        let (new, old) = objects.into_iter().partition(is_new);
        let mut entries = self.entries_of(old)?;
        entries.extend(self.check_out(new)?);
        Ok(self.tree(entries.into(), Revision::Index))
    }

    pub fn tree_at(&self, commit: &str) -> Result<Tree> {
        self.working_tree()?;
        let revision = Revision::Commit(commit.to_owned());
        Ok(self.tree(self.entries_at(commit)?.into(), revision))
    }

    fn tree(&self, entries: Arc<Entries>, revision: Revision) -> Tree {
        Tree {
            entries,
            revision,
            known: Arc::clone(&self.known),
        }
    }

    /// The working tree's entries. Only the files that differ from the index are read. The others
    /// are taken from the disk when they are needed, in every version that has them, whatever
    /// filter they were checked out with.
    fn working_entries(&self) -> Result<Entries> {
        let rows = self.index_rows(None)?;
        // Before git is asked, so that a file that is saved in between cannot pass for unchanged.
        let mut before = BTreeMap::new();
        for (_, path, _) in &rows {
            let file = self.root().join(path);
            before.insert(
                path.clone(),
                metadata(&file).with_context(cannot_read(&file))?,
            );
        }
        let survey = self.survey_of(rows)?;

        for (path, object) in self.never_fetched(&survey.sparse)? {
            self.known.add_absent(&self.prefix.join(path), object);
        }
        let mut entries = self.entries_of(survey.sparse)?;
        let unchanged = survey.unchanged.into_iter();
        let unchanged = unchanged.map(|(path, object)| (path, Some(object)));
        let changed = survey.changed.into_iter().map(|path| (path, None));
        for (path, object) in unchanged.chain(changed) {
            let file = self.root().join(&path);
            let found = match object {
                Some(_) => before.remove(&path).flatten(),
                None => metadata(&file).with_context(cannot_read(&file))?,
            };
            let Some(found) = found else { continue };
            let content = || match &object {
                Some(object) => Ok(Content::committed(&file, &found, &object.id)),
                None => Content::uncommitted(&file, &found, &self.known.spool),
            };
            let entry = Entry::on_disk(&file, &found, content).with_context(cannot_read(&file))?;
            if let Some(entry) = entry {
                let path = self.prefix.join(path);
                let entry = self.known.add(&path, object, entry);
                entries.insert(path, entry);
            } else if let Some(nested) = self.nested(&path) {
                entries.extend(nested.working_entries()?);
            }
        }
        Ok(entries)
    }

    fn entries_at(&self, rev: &str) -> Result<Entries> {
        let Some(commit) = self.commit_of(rev)? else {
            let root = self.root().display();
            bail!("{root} does not have the commit {rev}; run `git fetch origin {rev}` there");
        };
        self.entries_of(self.objects_at(&commit)?)
    }

    /// The entries for these objects. Git is asked only for those that no earlier tree had.
    fn entries_of(&self, objects: Objects) -> Result<Entries> {
        let mut entries = Entries::new();
        for (_, nested, commit) in self.submodules(&objects) {
            entries.extend(nested.entries_at(&commit)?);
        }
        let mut unknown = Objects::new();
        for (path, object) in objects {
            let from_the_top = self.prefix.join(&path);
            match self.known.entry_of(&from_the_top, &object) {
                Some(Some(entry)) => {
                    entries.insert(from_the_top, entry);
                }
                None if !object.is_submodule() => {
                    unknown.insert(path, object);
                }
                _ => {}
            }
        }
        entries.extend(self.check_out(unknown)?);
        Ok(entries)
    }

    /// Has git write the files to a temporary folder, through an index that is ours.
    fn check_out(&self, objects: Objects) -> Result<Entries> {
        if objects.is_empty() {
            return Ok(Entries::new());
        }
        let folder = TempDir::new().context("cannot create a temporary folder")?;
        let (index, files) = (folder.path().join("index"), folder.path().join("files"));
        self.write_index(&objects, &index)?;
        let mut prefix = OsString::from("--prefix=");
        prefix.extend([files.as_os_str(), "/".as_ref()]);
        let check_out = self.with_index(&index, &["checkout-index", "--all"]);
        (check_out.arg(prefix).run()).map_err(|error| self.explain_absence(error))?;

        let mut entries = Entries::new();
        for (path, object) in objects {
            let file = files.join(&path);
            let entry = Entry::set_aside(&file, &self.known.spool);
            if let Some(entry) = entry.with_context(cannot_read(&file))? {
                let mut entry = self.with_lfs_content(entry)?;
                if entry.is_file() {
                    entry.content = entry.content.with_object_id(&object.id);
                }
                let path = self.prefix.join(path);
                let entry = self.known.add(&path, Some(object), entry);
                entries.insert(path, entry);
            }
        }
        Ok(entries)
    }

    pub(super) fn write_index(&self, objects: &Objects, index: &Path) -> Result<()> {
        let mut rows = Vec::new();
        for (path, Object { mode, id }) in objects {
            rows.extend(format!("{mode} {id}\t").bytes());
            rows.extend(path.as_os_str().as_encoded_bytes());
            rows.push(0);
        }
        let fill = self.with_index(index, &["update-index", "-z", "--index-info"]);
        fill.input(&rows)?.run().map(drop)
    }

    fn with_index(&self, index: &Path, args: &[&str]) -> Git {
        let git = self.git(&[&["-c", "core.sparseCheckout=false"], args].concat());
        git.index(Some(index))
    }

    /// The submodules that are checked out: each one's path, its repository, and its commit in
    /// `objects`.
    pub(super) fn submodules(&self, objects: &Objects) -> Vec<(PathBuf, Self, String)> {
        let mut submodules = Vec::new();
        for (path, object) in objects {
            if object.is_submodule()
                && let Some(nested) = self.nested(path)
            {
                submodules.push((path.clone(), nested, object.id.clone()));
            }
        }
        submodules
    }
}

fn cannot_read(file: &Path) -> impl FnOnce() -> String {
    move || format!("cannot read {}", file.display())
}
