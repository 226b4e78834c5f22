//! Follows a crate's module tree from its root file, as rustc does, but under every `cfg` at once.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::attributes;
use super::outline::{Item, ItemKind, Outline};
use super::test_code::is_cfg_test;
use super::token::Tok;
use crate::text::normalize;

/// Files that name one another several times over multiply without ever forming a cycle.
const MAX_FILES: usize = 20_000;

/// One file of a crate. A file that is mounted twice appears twice.
pub struct SourceFile {
    pub path: PathBuf,
    /// The module that the file's top-level items are in.
    pub module: Module,
    pub outline: Arc<Outline>,
}

/// A place in the module tree.
#[derive(Clone, Default)]
pub struct Module {
    /// The names from the crate's root down, without `r#`.
    pub path: Vec<String>,
    /// The attributes of this module and of those around it, without doc comments.
    pub attributes: Vec<Vec<Tok>>,
}

impl Module {
    /// Whether it is under `#[cfg(test)]`.
    pub fn is_test_only(&self) -> bool {
        self.attributes.iter().any(|it| is_cfg_test(it))
    }

    /// The module that is reached from this one through the `mod`s among the items.
    pub fn descend(&self, items: &[Item]) -> Self {
        let mut module = self.clone();
        for declaration in items.iter().filter(|item| item.kind == ItemKind::Module) {
            module.path.push(declaration.name().replace("r#", ""));
            module.inherit(declaration.attributes());
        }
        module
    }

    fn inherit<'a>(&mut self, attributes: impl Iterator<Item = &'a [Tok]>) {
        let kept = attributes.filter(|it| it.first().is_some_and(|name| !name.is("doc")));
        self.attributes.extend(kept.map(<[Tok]>::to_vec));
    }
}

/// Calls `visit` with each file of the crate at `root`, parents first.
///
/// A file for which `open` gives nothing is left out, with the modules that it declares. It is an
/// error if `open` fails, or if there are too many files. `list` gives the Rust files in a folder of
/// the package, for `automod::dir!`.
pub fn walk(
    root: &Path,
    mut open: impl FnMut(&Path, &Module) -> io::Result<Option<Arc<Outline>>>,
    list: &dyn Fn(&str) -> Vec<PathBuf>,
    mut visit: impl FnMut(SourceFile),
) -> Result<()> {
    let mut pending = VecDeque::from([Mount::new(root, Module::default(), Vec::new())]);
    let mut mounts = 0;
    while let Some(mut mount) = pending.pop_front() {
        if mount.ancestors.contains(&mount.path) {
            continue;
        }
        let Some(outline) = open(&mount.path, &mount.module)? else {
            continue;
        };
        (mount.module).inherit(attributes::each(attributes::inner(&outline.tokens)));
        outline.visit(|item, around| {
            let children = mount.children(item, around, list);
            mounts += children.len();
            pending.extend(children);
        });
        ensure!(
            mounts <= MAX_FILES,
            "its modules lead to more than {MAX_FILES} paths"
        );
        let Mount { path, module, .. } = mount;
        visit(SourceFile {
            path,
            module,
            outline,
        });
    }
    Ok(())
}

/// A file that may exist, and its place in the tree if it does.
struct Mount {
    path: PathBuf,
    /// Where the files of its `mod x;` items are.
    child_folder: PathBuf,
    module: Module,
    ancestors: Vec<PathBuf>,
}

impl Mount {
    /// A root, a `mod.rs`, or a file named by its path: its children are its siblings.
    fn new(path: &Path, module: Module, ancestors: Vec<PathBuf>) -> Self {
        Self {
            path: normalize(path),
            child_folder: folder_of(&normalize(path)),
            module,
            ancestors,
        }
    }

    /// The files that an item of this file may bring in.
    fn children(
        &self,
        item: &Item,
        around: &[Item],
        list: &dyn Fn(&str) -> Vec<PathBuf>,
    ) -> Vec<Self> {
        let mount = |path: PathBuf, module: &Module| {
            let ancestors = self.ancestors.iter().chain([&self.path]).cloned().collect();
            Self::new(&path, module.clone(), ancestors)
        };
        match (item.kind, item.contents()) {
            (ItemKind::Module, _) if item.body().is_none() => {
                let module = self.module.descend(around).descend(&[*item]);
                let (path_base, child_folder) = self.folders_within(around);
                let (named, default) = declared_paths(item);
                let named = named.iter().map(|it| mount(path_base.join(it), &module));
                let mut mounts: Vec<Self> = named.collect();
                if let Some(name) = default {
                    let folder = child_folder.join(&name);
                    mounts.push(mount(folder.join("mod.rs"), &module));
                    mounts.push(Self {
                        child_folder: folder,
                        ..mount(child_folder.join(name + ".rs"), &module)
                    });
                }
                mounts
            }
            (ItemKind::MacroCall, [path]) if item.name() == "include" => {
                let path = path.string().map(|path| folder_of(&self.path).join(path));
                Vec::from_iter(path.map(|path| mount(path, &self.module.descend(around))))
            }
            (ItemKind::MacroCall, [.., folder]) if is_automod(item.code) => {
                let module_in = |path: PathBuf| {
                    let name = path.file_stem()?.to_str()?.replace('-', "_");
                    let mut module = self.module.descend(around);
                    module.inherit(item.attributes());
                    module.path.push(name.clone());
                    let child_folder = path.with_extension("");
                    (!["lib", "main", "mod"].contains(&&*name)).then(|| Self {
                        child_folder,
                        ..mount(path, &module)
                    })
                };
                let files = folder.string().map(|it| list(&it)).unwrap_or_default();
                files.into_iter().filter_map(module_in).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Inside the inline modules: what `#[path]` is relative to, and where `mod x;` is looked for.
    fn folders_within(&self, around: &[Item]) -> (PathBuf, PathBuf) {
        let mut path_base = folder_of(&self.path);
        let mut child_folder = self.child_folder.clone();
        for declaration in around.iter().filter(|item| item.kind == ItemKind::Module) {
            let (named, default) = declared_paths(declaration);
            match (default, named.last()) {
                (None, Some(path)) => child_folder = path_base.join(path),
                (name, _) => child_folder.extend(name),
            }
            path_base.clone_from(&child_folder);
        }
        (path_base, child_folder)
    }
}

/// Where a declaration says that its module is: the paths in `#[path]` and `#[cfg_attr(…, path)]`,
/// and the module's own name, unless a `#[path]` always replaces it.
fn declared_paths(declaration: &Item) -> (Vec<String>, Option<String>) {
    let mut named = Vec::new();
    for attribute in attributes::expand(declaration.attributes()) {
        named.extend(attributes::text(attribute.meta, "path"));
        if attribute.is("path") && attribute.conditions.is_empty() {
            return (named, None);
        }
    }
    (named, Some(declaration.name().replace("r#", "")))
}

pub fn is_automod(call: &[Tok]) -> bool {
    matches!(call, [.., library, _, name, _, _] if library.is("automod") && name.is("dir"))
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().map(Path::to_owned).unwrap_or_default()
}
