//! The parts of cargo's configuration that `cargo_config2` does not read: `--config` and `include`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

/// Cargo refuses a cycle of includes, so it need only be cut here.
const MOST_LAYERS: usize = 200;

/// One file, or one `--config KEY=VALUE`.
pub struct Layer {
    table: Table,
    /// What its relative paths start from.
    base: PathBuf,
}

/// Layers, each of which beats the next. One that cannot be read is left for cargo to refuse.
#[derive(Default)]
pub struct Layers(Vec<Layer>);

impl Layers {
    pub fn of_arguments<'a>(given: impl Iterator<Item = &'a OsStr>, directory: &Path) -> Self {
        let mut layers = Self::default();
        for given in Vec::from_iter(given).into_iter().rev() {
            if directory.join(given).is_file() {
                layers.add_file(&directory.join(given));
            } else if let Some(text) = given.to_str() {
                layers.add(text, directory, directory);
            }
        }
        layers
    }

    /// The files that apply in a folder, but only if one of them includes another.
    pub fn of_including_files(directory: &Path) -> Self {
        let mut layers = Self::default();
        cargo_config2::Walk::new(directory).for_each(|file| layers.add_file(&file));
        if !layers.0.iter().any(|it| it.table.contains_key("include")) {
            layers.0.clear();
        }
        layers
    }

    fn add_file(&mut self, file: &Path) {
        if let (Ok(text), Some(folder)) = (fs::read_to_string(file), file.parent()) {
            self.add(&text, folder, folder.parent().unwrap_or(folder));
        }
    }

    fn add(&mut self, text: &str, folder: &Path, base: &Path) {
        let (Ok(table), true) = (text.parse::<Table>(), self.0.len() < MOST_LAYERS) else {
            return;
        };
        let included = table.get("include").and_then(Value::as_array);
        let included: Vec<_> = (included.into_iter().flatten())
            .filter_map(|entry| Some(folder.join(entry.get("path").unwrap_or(entry).as_str()?)))
            .collect();
        let base = base.to_owned();
        self.0.push(Layer { table, base });
        included.iter().rev().for_each(|file| self.add_file(file));
    }

    /// A key of `[build]`.
    pub fn build(&self, key: &str) -> Option<(&Layer, &Value)> {
        (self.0.iter()).find_map(|layer| Some((layer, layer.table.get("build")?.get(key)?)))
    }

    /// The runner of the first `[target.KEY]` whose key fits.
    pub fn runner(&self, fits: impl Fn(&str) -> bool) -> Option<(&Layer, &Value)> {
        self.0.iter().find_map(|layer| {
            let mut targets = layer.table.get("target")?.as_table()?.iter();
            targets.find_map(|(key, it)| Some((layer, it.get("runner").filter(|_| fits(key))?)))
        })
    }
}

impl Layer {
    /// A bare name is looked up on `PATH`.
    pub fn program(&self, name: &str) -> PathBuf {
        if name.contains(std::path::is_separator) {
            self.base.join(name)
        } else {
            name.into()
        }
    }
}
