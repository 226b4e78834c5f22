//! Follows a crate's module tree from its root file, as rustc does, but under every `cfg` at once.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use syn::ext::IdentExt;
use syn::{Attribute, Item, ItemMod};

use super::items::{Surroundings, visit_items};
use super::{attributes, syntax};
use crate::text::normalize;

/// Files that name one another several times over multiply without ever forming a cycle.
const MAX_FILES: usize = 20_000;

/// One file of a crate. A file that is mounted twice appears twice.
pub struct SourceFile {
    pub path: PathBuf,
    /// The module that the file's top-level items are in.
    pub module: Module,
    pub text: String,
    /// Its spans' byte ranges index `text`.
    pub syntax: syn::File,
}

/// A place in the module tree.
#[derive(Clone, Default)]
pub struct Module {
    /// The names from the crate's root down, without `r#`.
    pub path: Vec<String>,
    /// The attributes of this module and of those around it, without doc comments.
    pub attributes: Vec<Attribute>,
}

impl Module {
    /// Whether it is under `#[cfg(test)]`.
    pub fn is_test_only(&self) -> bool {
        self.attributes.iter().any(attributes::is_cfg_test)
    }

    /// The module that is reached from this one through the given declarations.
    pub fn descend(&self, declarations: &[&ItemMod]) -> Self {
        let mut module = self.clone();
        for declaration in declarations {
            module.path.push(declaration.ident.unraw().to_string());
            module.inherit(&declaration.attrs);
        }
        module
    }

    fn inherit(&mut self, attributes: &[Attribute]) {
        let kept = attributes
            .iter()
            .filter(|attribute| !attribute.path().is_ident("doc"));
        self.attributes.extend(kept.cloned());
    }
}

/// Calls `visit` with each file of the crate at `root`, parents first.
///
/// Files come from `read`, so they need not be on disk. One that cannot be read or parsed is
/// left out, with the modules that it declares. Both closures run on another thread, which syntax
/// trees cannot leave. It is an error if that thread cannot be started or does not finish,
/// or if there are too many files.
pub fn walk(
    root: &Path,
    read: impl FnMut(&Path) -> Option<String> + Send,
    visit: impl FnMut(&SourceFile) + Send,
) -> io::Result<()> {
    walk_only(root, |_| true, read, visit)
}

/// As [`walk`], but leaves out the files of unwanted modules, and all below them.
pub fn walk_only(
    root: &Path,
    is_wanted: impl Fn(&Module) -> bool + Sync,
    mut read: impl FnMut(&Path) -> Option<String> + Send,
    mut visit: impl FnMut(&SourceFile) + Send,
) -> io::Result<()> {
    syntax::on_deep_stack(|| {
        let mut pending = VecDeque::from([Mount::of_file(root, Module::default(), Vec::new())]);
        let mut mounts = 0;
        while let Some(mut mount) = pending.pop_front() {
            if mount.ancestors.contains(&mount.path) || !is_wanted(&mount.module) {
                continue;
            }
            let Some(text) = read(&mount.path) else {
                continue;
            };
            let Some(syntax) = syntax::parse(&text) else {
                continue;
            };
            mount.module.inherit(&syntax.attrs);
            visit_items(&syntax, |item, around| {
                let children = mount.children(item, around);
                mounts += children.len();
                pending.extend(children);
            });
            if mounts > MAX_FILES {
                let complaint = format!("its modules lead to more than {MAX_FILES} paths");
                return Err(io::Error::other(complaint));
            }
            let Mount { path, module, .. } = mount;
            visit(&SourceFile {
                path,
                module,
                text,
                syntax,
            });
        }
        Ok(())
    })?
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
    fn of_file(path: &Path, module: Module, ancestors: Vec<PathBuf>) -> Self {
        let path = normalize(path);
        let child_folder = folder_of(&path);
        Self {
            path,
            child_folder,
            module,
            ancestors,
        }
    }

    /// The files that an item of this file may bring in.
    fn children(&self, item: &Item, around: &Surroundings) -> Vec<Self> {
        let mount = |path: PathBuf, module: &Module| {
            let ancestors = self.ancestors.iter().chain([&self.path]).cloned().collect();
            Self::of_file(&path, module.clone(), ancestors)
        };
        match item {
            Item::Mod(declaration) if declaration.content.is_none() => {
                let module = self.module.descend(&around.modules).descend(&[declaration]);
                let (path_base, child_folder) = self.folders_within(&around.modules);
                let paths = Paths::new(declaration);
                let named = paths
                    .named
                    .iter()
                    .map(|path| mount(path_base.join(path), &module));
                let mut mounts: Vec<Self> = named.collect();
                if let Some(name) = paths.default {
                    let folder = child_folder.join(&name);
                    mounts.push(mount(folder.join("mod.rs"), &module));
                    mounts.push(Self {
                        child_folder: folder,
                        ..mount(child_folder.join(name + ".rs"), &module)
                    });
                }
                mounts
            }
            Item::Macro(call) if call.mac.path.is_ident("include") => {
                let module = self.module.descend(&around.modules);
                let path = call.mac.parse_body::<syn::LitStr>().ok();
                Vec::from_iter(
                    path.map(|path| mount(folder_of(&self.path).join(path.value()), &module)),
                )
            }
            _ => Vec::new(),
        }
    }

    /// Inside the inline modules: what `#[path]` is relative to, and where `mod x;` is looked for.
    fn folders_within(&self, inline: &[&ItemMod]) -> (PathBuf, PathBuf) {
        let mut path_base = folder_of(&self.path);
        let mut child_folder = self.child_folder.clone();
        for declaration in inline {
            let paths = Paths::new(declaration);
            match (paths.default, paths.named.last()) {
                (None, Some(path)) => child_folder = path_base.join(path),
                (name, _) => child_folder.extend(name),
            }
            path_base.clone_from(&child_folder);
        }
        (path_base, child_folder)
    }
}

/// Where a declaration says that its module is.
struct Paths {
    /// From `#[path]` and `#[cfg_attr(…, path)]`.
    named: Vec<String>,
    /// The module's own name, unless a `#[path]` always replaces it.
    default: Option<String>,
}

impl Paths {
    fn new(declaration: &ItemMod) -> Self {
        let mut named = Vec::new();
        for attribute in attributes::expand(&declaration.attrs) {
            if attribute.is("path") {
                named.extend(attribute.text());
                if attribute.conditions.is_empty() {
                    return Self {
                        named,
                        default: None,
                    };
                }
            }
        }
        let default = Some(declaration.ident.unraw().to_string());
        Self { named, default }
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().map(Path::to_owned).unwrap_or_default()
}
