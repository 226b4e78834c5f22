//! Everything here runs against real repositories in temporary folders.

mod absent;
mod base;
mod trees;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::command::Git;
use super::{Repo, Tree};
use crate::model::Files;
use crate::process::resolved;

/// A repository at `above/project`, with room around it.
pub struct Project {
    pub outside: PathBuf,
    pub root: PathBuf,
    _dir: TempDir,
}

impl Project {
    pub fn empty() -> Self {
        let dir = TempDir::new().unwrap();
        let outside = resolved(dir.path());
        let root = outside.join("above/project");
        fs::create_dir_all(&root).unwrap();
        let project = Self {
            outside,
            root,
            _dir: dir,
        };
        project.git("init -b main");
        project
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        project.commit(files);
        project
    }

    pub fn git(&self, line: &str) -> String {
        git(&self.root, line)
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            let path = self.root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        self.write(files);
        self.git("add -A");
        self.git("commit -m change");
        self.git("rev-parse HEAD")
    }

    pub fn repo(&self) -> Repo {
        Repo::discover(&self.root).unwrap()
    }

    /// Every file's bytes, those in `.git` included.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let entries = WalkDir::new(&self.root).into_iter().map(Result::unwrap);
        let read = |path: &Path| (path.to_owned(), fs::read(path).ok());
        entries.map(|entry| read(entry.path())).collect()
    }
}

fn text(tree: &Tree, path: &str) -> Option<String> {
    tree.text(Path::new(path))
}

fn paths(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(PathBuf::from).collect()
}

impl Repo {
    /// A new repository, of the files that are in `root`.
    pub fn with_one_commit(root: &Path) -> Self {
        for line in ["init -b main", "add -A", "commit -m first"] {
            git(root, line);
        }
        Self::discover(root).unwrap()
    }
}

pub fn git(root: &Path, line: &str) -> String {
    let settings = "-c user.name=test -c user.email=test@example.com \
                    -c commit.gpgsign=false -c protocol.file.allow=always";
    let args: Vec<_> = settings.split_whitespace().chain(line.split(' ')).collect();
    let output = Git::new(root, &args).online().run().unwrap();
    String::from_utf8(output).unwrap().trim().to_owned()
}
