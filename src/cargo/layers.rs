//! Cargo's configuration, layer by layer. `cargo_config2` reads neither `--config` nor `include`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use toml::{Table, Value};

use super::CargoArgs;
use crate::text::VariableSource;

/// Cargo refuses a cycle of includes, so it need only be cut here.
const MAX_LAYERS: usize = 200;
/// Before 1.94, cargo passes over `include` without a word.
const FIRST_MINOR_WITH_INCLUDE: u32 = 94;

struct Layer {
    /// `None` stands for the environment.
    table: Option<Table>,
    /// What its relative paths start from.
    base: PathBuf,
}

/// Each layer beats the next. One that cannot be read is left for cargo to refuse.
#[derive(Default)]
pub struct Layers {
    layers: Vec<Layer>,
    from_arguments: usize,
    may_include_unstably: bool,
}

/// One layer's value for a key.
pub struct Setting<'a> {
    pub value: Value,
    pub is_on_command_line: bool,
    base: &'a Path,
}

impl Layers {
    pub fn read(args: &CargoArgs, directory: &Path) -> Self {
        let mut all = Self {
            layers: Vec::new(),
            from_arguments: 0,
            may_include_unstably: args.values("-Z").any(|flag| flag == "config-include"),
        };
        for given in Vec::from_iter(args.values("--config")).into_iter().rev() {
            if directory.join(given).is_file() {
                all.add_file(&directory.join(given));
            } else if let Some(text) = given.to_str() {
                all.add(text, directory, directory);
            }
        }
        all.from_arguments = all.layers.len();
        let (table, base) = (None, directory.to_owned());
        all.layers.push(Layer { table, base });
        cargo_config2::Walk::new(directory).for_each(|file| all.add_file(&file));
        all
    }

    fn add_file(&mut self, file: &Path) {
        if let (Ok(text), Some(folder)) = (fs::read_to_string(file), file.parent()) {
            self.add(&text, folder, folder.parent().unwrap_or(folder));
        }
    }

    fn add(&mut self, text: &str, folder: &Path, base: &Path) {
        let (Ok(table), true) = (text.parse::<Table>(), self.layers.len() < MAX_LAYERS) else {
            return;
        };
        let included = (table.get("include").and_then(Value::as_array))
            .filter(|_| self.may_include_unstably || cargo_follows_include());
        let included: Vec<_> = (included.into_iter().flatten())
            .filter_map(|entry| Some(folder.join(entry.get("path").unwrap_or(entry).as_str()?)))
            .collect();
        let (table, base) = (Some(table), base.to_owned());
        self.layers.push(Layer { table, base });
        included.iter().rev().for_each(|file| self.add_file(file));
    }

    /// The value that wins.
    pub fn get(&self, key: &[&str]) -> Option<Setting<'_>> {
        self.all(key).next()
    }

    /// The words of a key whose arrays add up, such as `rustflags`.
    pub fn joined(&self, key: &[&str]) -> Vec<String> {
        let mut settings: Vec<_> = self.all(key).collect();
        if settings.iter().all(|setting| setting.value.is_str()) {
            settings.truncate(1);
        }
        settings.iter().rev().flat_map(Setting::words).collect()
    }

    /// Each `cfg(…)` under `[target]`.
    pub fn target_conditions(&self) -> BTreeSet<&str> {
        let targets = (self.layers.iter())
            .filter_map(|layer| layer.table.as_ref()?.get("target")?.as_table());
        let keys = targets.flat_map(Table::keys).map(String::as_str);
        keys.filter(|key| key.starts_with("cfg(")).collect()
    }

    /// What `[env]` gives the tests for a variable that is not set otherwise.
    pub fn configured_variable(&self, name: &str) -> Option<OsString> {
        let setting = self.get(&["env", name])?;
        let value = setting
            .value
            .get("value")
            .unwrap_or(&setting.value)
            .as_str()?;
        if setting.value.get("relative").and_then(Value::as_bool) == Some(true) {
            return Some(setting.base.join(value).into());
        }
        Some(value.into())
    }

    /// The names that `[env]` sets in any layer.
    pub fn variable_names(&self) -> BTreeSet<&str> {
        let tables =
            (self.layers.iter()).filter_map(|layer| layer.table.as_ref()?.get("env")?.as_table());
        tables.flat_map(Table::keys).map(String::as_str).collect()
    }

    /// What `[env]` sets in any layer. A value that loses here may win in another folder.
    fn variables(&self) -> Vec<(String, String)> {
        let tables =
            (self.layers.iter()).filter_map(|layer| layer.table.as_ref()?.get("env")?.as_table());
        let text = |(name, entry): (&String, &Value)| {
            let is_path = entry.get("relative").and_then(Value::as_bool) == Some(true);
            let value = entry.get("value").unwrap_or(entry).as_str()?;
            (!is_path).then(|| (name.clone(), value.to_owned()))
        };
        tables.flatten().filter_map(text).collect()
    }

    fn all(&self, key: &[&str]) -> impl Iterator<Item = Setting<'_>> {
        self.layers.iter().enumerate().filter_map(|(place, layer)| {
            let value = match &layer.table {
                Some(table) => {
                    let (first, rest) = key.split_first()?;
                    let mut rest = rest.iter();
                    (rest.try_fold(table.get(*first)?, |value, part| value.get(part))?).clone()
                }
                None => env::var(variable(key)).ok()?.into(),
            };
            Some(Setting {
                value,
                is_on_command_line: place < self.from_arguments,
                base: &layer.base,
            })
        })
    }
}

impl Setting<'_> {
    pub fn words(&self) -> Vec<String> {
        let words: Vec<&str> = match &self.value {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            other => Vec::from_iter(other.as_str().unwrap_or_default().split_whitespace()),
        };
        words.into_iter().map(str::to_owned).collect()
    }

    /// As a program and its arguments.
    pub fn command_line(&self) -> Vec<OsString> {
        let mut words = self.words().into_iter();
        let program = words.next().map(|name| self.resolve(&name).into());
        program.into_iter().chain(words.map(Into::into)).collect()
    }

    /// As a program alone, whose path may hold spaces.
    pub fn program(&self) -> Option<PathBuf> {
        Some(self.resolve(self.value.as_str()?))
    }

    /// As triples, and paths of targets' specifications.
    pub fn targets(&self) -> Vec<String> {
        let names = match &self.value {
            Value::String(name) if !name.is_empty() => vec![name.clone()],
            _ => self.words(),
        };
        let resolve = |name: String| match name.ends_with(".json") {
            true => self.base.join(name).display().to_string(),
            false => name,
        };
        names.into_iter().map(resolve).collect()
    }

    /// A bare name is looked up on `PATH`.
    fn resolve(&self, name: &str) -> PathBuf {
        if name.contains(std::path::is_separator) {
            self.base.join(name)
        } else {
            name.into()
        }
    }
}

/// Has the secrets masked that cargo's `[env]` gives to the tests, which our own environment lacks.
pub fn mask_configured_variables(args: &CargoArgs, directory: &Path) {
    let variables = Layers::read(args, directory).variables();
    crate::process::mask_variables(variables, VariableSource::Environment);
}

/// The variable that sets a key.
pub fn variable(key: &[&str]) -> String {
    let key = key.join("_").to_uppercase().replace(['-', '.'], "_");
    format!("CARGO_{key}")
}

fn cargo_follows_include() -> bool {
    static FOLLOWS: OnceLock<bool> = OnceLock::new();
    let minor = || {
        let cargo = escargot::Cargo::new().arg("-V").into_command().output();
        let version = String::from_utf8(cargo.ok()?.stdout).ok()?;
        version.split('.').nth(1)?.parse::<u32>().ok()
    };
    *FOLLOWS.get_or_init(|| minor().is_none_or(|minor| minor >= FIRST_MINOR_WITH_INCLUDE))
}
