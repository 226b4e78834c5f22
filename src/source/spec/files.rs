//! Which files hold the specification.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};

use crate::text::{belongs_to_a_tool, normalize, with_slashes};

/// Lists the files in a folder, down to a depth.
pub type ListFiles = fn(&Path, usize) -> io::Result<Vec<PathBuf>>;

/// The patterns of `[spec] files`.
pub type SpecFiles = Vec<SpecPattern>;

/// A glob from the workspace's root.
#[derive(Clone, Debug)]
pub struct SpecPattern {
    source: String,
    /// The leading folders that hold no wildcard. Only they are searched.
    pub(super) folder: PathBuf,
    rest: GlobMatcher,
    depth: usize,
}

impl SpecPattern {
    pub fn new(source: &str) -> Result<Self, globset::Error> {
        let portable = with_slashes(source);
        let literal = portable.split(['*', '?', '[', '{']).next();
        let cut = literal.and_then(|literal| literal.rfind('/'));
        let (folder, rest) = portable.split_at(cut.map_or(0, |slash| slash + 1));
        let glob = GlobBuilder::new(rest).literal_separator(true).build()?;
        Ok(Self {
            source: source.to_owned(),
            folder: normalize(Path::new(folder)),
            rest: glob.compile_matcher(),
            depth: if rest.contains("**") {
                usize::MAX
            } else {
                rest.split('/').count()
            },
        })
    }

    /// The names of the matching files, from the workspace's root.
    pub(super) fn search(&self, root: &Path, list: ListFiles) -> Result<Vec<String>> {
        let folder = root.join(&self.folder);
        let paths = list(&folder, self.depth);
        let paths = paths.with_context(|| format!("cannot search `{}`", self.source))?;
        let names = Vec::from_iter(paths.iter().filter_map(|path| self.name(path, &folder)));
        ensure!(
            !names.is_empty(),
            "the specification's pattern `{}` matches no file in {}\n  fix: correct `files` under \
             [spec] in .config/failure-classify.toml; a pattern starts at the workspace's root, \
             as in \"docs/spec/*.md\"",
            self.source,
            root.display()
        );
        Ok(names)
    }

    /// If the path matches, its name from the workspace's root.
    pub(super) fn name(&self, path: &Path, folder: &Path) -> Option<String> {
        let below = path.strip_prefix(folder).ok()?;
        // A tool's folders hold copies, which would define every id twice.
        let is_match = self.rest.is_match(below) && !below.parent()?.iter().any(belongs_to_a_tool);
        is_match.then(|| with_slashes(&self.folder.join(below).to_string_lossy()))
    }
}
