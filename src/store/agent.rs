//! What `agent-hook` remembers between turns. It is in the user's cache folder, which neither
//! `cargo clean` nor `clean-cache` empties.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::versioned::{self, Unreadable, Versioned};
use super::{Store, files};
use crate::model::TestId;
use crate::process::{OwnFolder, StoredPath, create_private_dir, write_atomically};
use crate::text::digest;

const ALL: &str = "agents";
const FILE: &str = "agent-hook.json";
const VERSION: u32 = 2;
const MAX_BRANCHES: usize = 50;
/// Holds the contents of the accepted files that no commit has.
const CONTENTS: &str = "contents";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentMemory {
    /// One for each branch, the latest first.
    pub accepted: Vec<AcceptedTree>,
    /// The commits that were made while the agent was at work, and are not accepted. Oldest first.
    pub own_commits: Vec<String>,
    /// When the hook last looked, in seconds since 1970.
    pub looked: Option<u64>,
    /// The last turn's, if that was sent back.
    pub block: Option<Block>,
}

impl AgentMemory {
    /// It takes the place of its branch's.
    pub fn put_first(&mut self, accepted: AcceptedTree) -> &mut AcceptedTree {
        self.accepted
            .retain(|other| other.branch != accepted.branch);
        self.accepted.insert(0, accepted);
        self.accepted.truncate(MAX_BRANCHES);
        &mut self.accepted[0]
    }
}

/// The last version that the hook accepted, or else the one that it first saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AcceptedTree {
    pub commit: String,
    pub branch: Option<String>,
    /// How its files differ from the commit's: each with the id of its content, or removed.
    pub edits: BTreeMap<StoredPath, Option<String>>,
    /// The tests that failed on it, by a digest of cargo's options. All others passed with those.
    pub failing: BTreeMap<String, BTreeSet<TestId>>,
    /// The crashes and build errors that it was accepted with. No experiment can excuse those.
    pub broken: BTreeSet<String>,
    /// What `--accept` let through, and nobody has been told of: tests, findings and files.
    pub waived: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// Digests of the files before and after the check: a test may write files.
    pub states: [String; 2],
    /// The tests and the findings that the agent was sent back for.
    pub subjects: BTreeSet<String>,
    /// How often in a row it has been sent back for just these.
    pub times: u32,
}

#[derive(Serialize, Deserialize)]
struct File {
    format_version: u32,
    checkout: StoredPath,
    workspace: StoredPath,
    memory: AgentMemory,
}

impl Versioned for File {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

/// The hook's folder for one workspace.
pub struct AgentStore {
    /// The folder of all workspaces.
    all: OwnFolder,
    folder: PathBuf,
    checkout: PathBuf,
    workspace: PathBuf,
}

impl AgentStore {
    pub fn open(cache: &Path, checkout: &Path, workspace: &Path) -> Result<Self> {
        let all = cache.join(ALL);
        let opened = create_private_dir(&all).and_then(|()| OwnFolder::open(&all));
        Ok(Self {
            all: opened.with_context(|| format!("cannot write to {}", all.display()))?,
            folder: folder_of(cache, workspace),
            checkout: checkout.to_owned(),
            workspace: workspace.to_owned(),
        })
    }

    /// The workspaces of this checkout that the hook has looked at. Some may be gone.
    pub fn workspaces_in(cache: &Path, checkout: &Path) -> Vec<PathBuf> {
        let mut workspaces = Vec::new();
        for folder in entries_of(&cache.join(ALL)) {
            if let Ok(file) = read(&folder)
                && *file.checkout == *checkout
            {
                workspaces.push(file.workspace.to_path_buf());
            }
        }
        workspaces
    }

    /// A file that is damaged is the same as none.
    pub fn load(&self) -> Result<AgentMemory> {
        match read(&self.folder) {
            Ok(file) => Ok(file.memory),
            Err(Unreadable::Corrupt(_)) => Ok(AgentMemory::default()),
            Err(later) => {
                let file = self.folder.join(FILE);
                bail!(
                    "{} {later}; upgrade cargo-failure-classify, or delete it",
                    file.display()
                )
            }
        }
    }

    /// Also removes the contents that are no longer needed, and the folders of checkouts that are gone.
    pub fn save(&self, memory: &AgentMemory) -> Result<()> {
        let file = File {
            format_version: VERSION,
            checkout: self.checkout.as_path().into(),
            workspace: self.workspace.as_path().into(),
            memory: memory.clone(),
        };
        files::write_compact_json(&self.folder.join(FILE), &file)?;

        let ids = memory
            .accepted
            .iter()
            .flat_map(|accepted| accepted.edits.values().flatten());
        let needed: BTreeSet<PathBuf> = ids.map(|id| self.content_file(id)).collect();
        for content in entries_of(&self.folder.join(CONTENTS)) {
            if !needed.contains(&content) {
                let _ = self.all.remove(&content);
            }
        }
        for other in entries_of(self.all.path()) {
            let is_gone = |file: File| file.checkout.try_exists().is_ok_and(|exists| !exists);
            if other != self.folder && read(&other).is_ok_and(is_gone) {
                let _ = self.all.remove(&other);
            }
        }
        Ok(())
    }

    /// `read` is called only if that content is not kept yet.
    pub fn keep_content(&self, id: &str, read: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<()> {
        let file = self.content_file(id);
        if !file.exists() {
            write_atomically(&file, &read()?)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(())
    }

    pub fn content(&self, id: &str) -> Option<Vec<u8>> {
        fs::read(self.content_file(id)).ok()
    }

    fn content_file(&self, id: &str) -> PathBuf {
        self.folder.join(CONTENTS).join(digest([id], 16))
    }
}

fn folder_of(cache: &Path, workspace: &Path) -> PathBuf {
    let name = digest([workspace.as_os_str().as_encoded_bytes()], 8);
    cache.join(ALL).join(name)
}

fn read(folder: &Path) -> Result<File, Unreadable> {
    versioned::parse(&fs::read(folder.join(FILE)).unwrap_or_default(), VERSION)
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Version 1 was in the store. Its other fields only spared a repeat of the last turn's answer.
#[derive(Deserialize)]
struct Version1 {
    checked: Option<String>,
}

impl Store {
    /// The commit up to which version 0.2 of the hook had accepted the work.
    pub fn commit_accepted_by_0_2(&self) -> Option<String> {
        let file: Version1 = serde_json::from_slice(&fs::read(self.dir.join(FILE)).ok()?).ok()?;
        file.checked
    }
}
