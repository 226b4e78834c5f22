//! Which path in a copy stands for which of the user's.

use std::env;
use std::path::{Component, Path, PathBuf};

use crate::cargo::{Relocation, Workspace, tool_homes};
use crate::process::{resolved, resolved_above};
use crate::text::normalize;

/// The name of each folder above the repository. A socket's path must fit in about 100 bytes, so
/// every byte that a copy adds can fail a test.
const ABOVE: &str = "_";
/// The target folder, where the user's is not in the repository.
const TARGET_APART: &str = ".builds/target";

/// A copy is as deep in its folder as the repository is in the file system. So `..` leads to like
/// places, and never out.
#[derive(Debug, Clone)]
pub struct Mirror {
    /// Stands for the root of the file system.
    top: PathBuf,
    repository: PathBuf,
    /// The user's target folder, as cargo spells it and with its links resolved.
    users_target: Vec<PathBuf>,
    target_dir: PathBuf,
}

impl Mirror {
    pub fn new(top: &Path, repository: &Path, workspace: &Workspace) -> Self {
        let mut mirror = Self {
            top: top.to_owned(),
            repository: repository.to_owned(),
            users_target: Vec::new(),
            target_dir: top.join(TARGET_APART),
        };
        let named = &workspace.target_dir;
        let spellings = [normalize(named), resolved_above(named), resolved(named)];
        let root = resolved(&workspace.root);
        mirror.users_target = (spellings.into_iter())
            .filter(|target| !root.starts_with(target))
            .collect();
        // Tests look for it beside the manifest, and for the manifest above their own binary.
        let mut spellings = mirror.users_target.iter();
        if let Some(inside) = spellings.find(|target| target.starts_with(repository)) {
            mirror.target_dir = mirror.place_of(inside);
        }
        mirror
    }

    /// The user's.
    pub fn repository(&self) -> &Path {
        &self.repository
    }

    /// The copy of the repository's root.
    pub fn root(&self) -> PathBuf {
        self.place_of(&self.repository)
    }

    pub fn target_dir(&self) -> &Path {
        &self.target_dir
    }

    /// Where an absolute path is in the copy.
    pub fn place_of(&self, real: &Path) -> PathBuf {
        let above = self.repository.parent().unwrap_or(&self.repository);
        let mut of_the_repository = above.components();
        let mut is_above = true;
        let mut place = self.top.clone();
        for component in real.components() {
            is_above &= of_the_repository.next() == Some(component);
            match component {
                Component::Normal(_) if is_above => place.push(ABOVE),
                Component::Normal(name) => place.push(name),
                _ => {}
            }
        }
        place
    }

    /// The link by which a folder above the repository is found under its real name too.
    pub fn alias_of(&self, above: &Path) -> Option<(PathBuf, &'static Path)> {
        let name = above.file_name()?;
        Some((self.place_of(above).with_file_name(name), Path::new(ABOVE)))
    }

    /// The copy's own counterpart of a path in the repository or in the user's target folder, also
    /// if it gets there through a link.
    pub fn own_place_of(&self, real: &Path) -> Option<PathBuf> {
        let mut start = PathBuf::new();
        let mut rest = real.components();
        let mut entered = real.to_owned();
        while !self.is_own(&entered) {
            start.push(rest.next()?);
            entered = resolved(&start);
            entered.extend(rest.clone());
        }
        for target in &self.users_target {
            if let Ok(below) = entered.strip_prefix(target) {
                return Some(self.target_dir.iter().chain(below).collect());
            }
        }
        Some(self.place_of(&entered))
    }

    fn is_own(&self, real: &Path) -> bool {
        let mut targets = self.users_target.iter();
        real.starts_with(&self.repository) || targets.any(|target| real.starts_with(target))
    }

    /// For the paths that variables, arguments and ignored files spell out.
    pub fn relocation(&self) -> Relocation {
        let mut moves: Vec<(PathBuf, PathBuf)> = Vec::new();
        for home in tool_homes() {
            moves.push((home.clone(), home));
        }
        for target in &self.users_target {
            moves.push((target.clone(), self.target_dir.clone()));
        }
        moves.push((self.repository.clone(), self.root()));
        // A variable may reach the repository through a link.
        for (_, value) in env::vars_os() {
            let path = PathBuf::from(value);
            let mut folders = path.ancestors().filter(|folder| folder.is_absolute());
            if let Some(alias) = folders.find(|folder| resolved(folder) == self.repository)
                && alias != self.repository
            {
                moves.push((alias.to_owned(), self.root()));
            }
        }
        Relocation::new(self.target_dir.clone(), moves)
    }
}

/// The way from a folder to a path, which may go up first.
pub fn relative(path: &Path, from: &Path) -> PathBuf {
    let mut way = PathBuf::new();
    for above in from.ancestors() {
        if let Ok(below) = path.strip_prefix(above) {
            way.extend(below);
            return way;
        }
        way.push("..");
    }
    path.to_owned()
}
