//! A place outside the repository where one version after another is built and tested.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::borrow::Lender;
use super::gather::Finder;
use super::ignored::IgnoredFiles;
use super::mirror::{Mirror, relative};
use super::prying::prying_scripts;
use super::record::Record;
use super::surroundings::{Search, Surroundings};
use super::switch::{is_of_git, switch_to};
use super::walk::{Contents, walk};
use super::wanted::{self, Version, Wanted};
use super::{builds, cache, lay_out, private};
use crate::cargo::{BuildParts, Project, Relocation, Workspace};
use crate::git::{Entries, Repo};
use crate::process::{OpenWatch, OwnFolder, Period, Stamp, resolved};

/// A copy of the repository with a target folder of its own. It is locked until it is dropped.
pub struct Checkout {
    repo: Repo,
    /// The folder of all workspaces' copies.
    cache: PathBuf,
    /// The folder of this workspace's copies, and that of this one.
    copies: OwnFolder,
    folder: OwnFolder,
    mirror: Mirror,
    relocation: Relocation,
    record: Record,
    wanted: Wanted,
    /// Whether it holds the code that the user is working on, which may have links to their files.
    has_todays_code: bool,
    surroundings: Surroundings,
    /// The ignored files as this copy has them, once a version has been laid out.
    ignored: Option<Entries>,
    /// The `OUT_DIR`s that hold nothing which only another version would have made.
    clean_out_dirs: BTreeSet<PathBuf>,
    /// The user's paths that this version has tried to reach, and that the copy lacks.
    missed: BTreeSet<PathBuf>,
    is_first: bool,
    _locks: [File; 2],
}

/// A build that is under way in a copy.
pub struct Building(Option<(Period, OpenWatch)>);

impl Checkout {
    /// Opens the workspace's copy of this name, waiting while another run uses it.
    /// It is in `cache`, or else in the usual place.
    pub fn open(
        cache: Option<&Path>,
        repo: &Repo,
        workspace: &Workspace,
        name: &str,
        has_todays_code: bool,
    ) -> Result<Self> {
        let root = resolved(&workspace.root);
        ensure!(
            root.starts_with(repo.root()),
            "{} is not in the repository",
            root.display()
        );
        let cache = match cache {
            Some(folder) => resolved(folder),
            None => cache::locate(Some(repo.root()))?,
        };
        let cannot = || format!("cannot make a copy in {}", cache.display());
        let claim = cache::claim(&cache, &root).with_context(cannot)?;
        let top = claim.copies.path().join(name);
        let lock = cache::lock(&top.with_extension(cache::LOCK_ENDING))?;
        let record = match Record::load(&record_file(&top)) {
            Some(record) if !top.is_symlink() => record,
            _ => {
                claim.copies.remove(&top).with_context(cannot)?;
                Record::new()
            }
        };
        let mirror = Mirror::new(&top, repo.root(), workspace);
        Ok(Self {
            repo: repo.clone(),
            folder: claim.copies.subfolder(&top).with_context(cannot)?,
            copies: claim.copies,
            relocation: mirror.relocation(),
            mirror,
            record,
            wanted: Wanted::default(),
            has_todays_code,
            surroundings: Surroundings::default(),
            ignored: None,
            clean_out_dirs: BTreeSet::new(),
            missed: BTreeSet::new(),
            is_first: claim.is_new,
            _locks: [lock, claim.in_use],
            cache,
        })
    }

    /// The folder of the workspace's copies, if this is the first of them.
    pub fn new_folder(&self) -> Option<&Path> {
        self.is_first.then_some(self.copies.path())
    }

    /// The folder that holds all the copies of this workspace, and goes when they do.
    pub fn folder_of_copies(&self) -> &Path {
        self.copies.path()
    }

    /// The copy of the repository's root.
    pub fn root(&self) -> PathBuf {
        self.mirror.root()
    }

    pub fn target_dir(&self) -> &Path {
        self.mirror.target_dir()
    }

    pub fn relocation(&self) -> &Relocation {
        &self.relocation
    }

    /// Makes the copy hold this version, and has cargo build again whatever may depend on the last.
    pub fn sync(&mut self, version: Version<'_>, ignored: &IgnoredFiles) -> Result<()> {
        let relocated = match &mut self.ignored {
            Some(relocated) => relocated,
            none => none.insert(wanted::relocated(ignored, &self.relocation, &self.repo)?),
        };
        let search = Search {
            found: &mut self.surroundings,
            finder: Finder {
                repo: &self.repo,
                shared: &ignored.shared,
            },
            mirror: &self.mirror,
            cache: &self.cache,
            has_todays_code: self.has_todays_code,
        };
        self.wanted = wanted::of_version(version, ignored, relocated, search)?;
        self.missed.clear();

        let mut contents = self.contents();
        let plan = switch_to(&self.wanted, &mut self.record, &contents, &self.mirror);
        // If a removal fails, the next run must not trust what is left.
        self.record.is_untrusted = true;
        for out_dir in &plan.scripts_to_run {
            builds::forget_run(&self.folder, out_dir).context("cannot update the copy")?;
        }
        if plan.clears_target_dir {
            (self.folder.remove(self.mirror.target_dir())).context("cannot update the copy")?;
            contents = self.contents();
        }
        self.record.is_untrusted = false;
        self.clean_out_dirs = plan.trusted_out_dirs;
        self.lay_out(&contents).context("cannot update the copy")
    }

    /// Undoes what tests have done. False if they have changed what a build made: the version must
    /// then be synced and built again.
    pub fn reset(&mut self) -> Result<bool> {
        let contents = self.contents();
        for (path, product) in &self.record.products {
            if product.stamp.is_some() && contents.found.get(&**path) != Some(&product.stamp) {
                return Ok(false);
            }
        }
        self.lay_out(&contents).context("cannot update the copy")?;
        Ok(true)
    }

    /// If this is cut short, the record has no stamp for what is yet to be written.
    fn lay_out(&mut self, contents: &Contents) -> Result<()> {
        lay_out::remove_the_rest(&self.folder, &self.wanted, &self.record, contents)?;
        self.save()?;
        private::announce(self.folder.path(), &self.wanted.private)?;
        lay_out::write_the_missing(&self.folder, &self.wanted, &mut self.record, contents)
    }

    fn contents(&self) -> Contents {
        walk(&self.folder, self.target_dir(), &self.record.unit_folders)
    }

    fn save(&self) -> Result<()> {
        self.record.save(&record_file(self.folder.path()))
    }

    /// Whether dependencies have been borrowed for this digest of a lock file and arguments.
    pub fn has_borrowed_for(&self, build: &str) -> bool {
        self.record.borrowed_for == build
    }

    /// Call it once a version is laid out. Cargo builds whatever cannot be borrowed.
    pub fn borrow(&mut self, lender: &Lender, build: String) {
        let _ = lender.lend(&self.folder, self.mirror.target_dir());
        self.record.borrowed_for = build;
    }

    pub fn begin_build(&mut self) -> Result<Building> {
        self.record.is_untrusted = true;
        self.save()?;
        let root = self.root();
        let mut folders = BTreeSet::new();
        for path in self.wanted.entries.keys() {
            if !is_of_git(path, &root) && !path.starts_with(self.target_dir()) {
                let above = path.ancestors().skip(1);
                folders.extend(above.take_while(|folder| *folder != self.folder.path()));
            }
        }
        let watch = OpenWatch::start(folders);
        Ok(Building(
            watch.map(|watch| (watch.begin(BTreeSet::new()), watch)),
        ))
    }

    /// From now on, what the build wrote belongs to this version. False if it used something that a
    /// build script made for another: that is gone now, and the build must be repeated.
    pub fn end_build(
        &mut self,
        build: Building,
        parts: &BuildParts,
        project: &Project,
    ) -> Result<bool> {
        let opened = build.0.and_then(|(period, watch)| watch.end(period));
        let opened = opened.map(|opened| opened.all);
        builds::note_inputs(&mut self.record, parts, opened, &project.workspace.root);
        let prying = prying_scripts(parts, &project.variables_leading_into(&self.root()));
        (self.record.prying).extend(prying.into_iter().map(Into::into));
        let mut is_sound = true;
        for (out_dir, script) in parts.local_scripts() {
            let is_suspect = !self.clean_out_dirs.contains(out_dir);
            if is_suspect && builds::kept_old_output(&self.record, out_dir) {
                // Without what it printed, cargo runs the script again.
                self.folder.remove(out_dir.parent().unwrap_or(out_dir))?;
                self.clean_out_dirs.insert(out_dir.to_owned());
                is_sound = false;
            }
            let run = builds::script_run(script, out_dir, &project.workspace.root);
            if self.record.scripts.insert(out_dir.into(), run).is_none() {
                self.clean_out_dirs.insert(out_dir.to_owned());
            }
        }
        let contents = self.contents();
        self.record.products =
            builds::products(&self.record, &contents, &self.wanted, parts, &self.mirror);
        self.record.is_untrusted = false;
        self.save()?;
        Ok(is_sound)
    }

    /// What this version needs outside the repository, and the copy lacks, with the way out.
    pub fn shortfall(&mut self) -> Option<String> {
        self.note_missed();
        let lacking = self.missed.union(&self.surroundings.too_large);
        let names: Vec<String> = lacking
            .map(|path| relative(path, self.repo.root()).display().to_string())
            .collect();
        if let Some(link) = self.wanted.links_to_other_versions.first() {
            let link = relative(link, self.repo.root());
            return Some(format!(
                "{} is a link to the working tree, whose files differ from this version's",
                link.display()
            ));
        }
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "its copy lacks {}, which the tests may need; list it in `shared` under [run]",
            names.join(", ")
        ))
    }

    /// Call it after tests have run, before the copy is reset.
    pub fn note_missed(&mut self) {
        for (link, users) in &self.wanted.tripwires {
            let Ok(found) = link.symlink_metadata() else {
                continue;
            };
            if found.is_symlink() && found.accessed().ok() > found.modified().ok() {
                self.missed.insert(users.clone());
                // It will be made anew, as it has no way to tell of a second use.
                if let Some(laid) = self.record.files.get_mut(link.as_path()) {
                    laid.stamp = None;
                }
            }
        }
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        self.note_missed();
        for file in &self.wanted.private {
            if let Some(laid) = self.record.files.get_mut(file.as_path()) {
                laid.keeps_its_time |= laid.stamp.is_some() && laid.stamp == Stamp::at(file);
            }
        }
        private::remove(&self.copies, self.folder.path());
        // An older record only has more written and built again.
        let _ = self.save();
    }
}

fn record_file(copy: &Path) -> PathBuf {
    copy.with_extension("json")
}
