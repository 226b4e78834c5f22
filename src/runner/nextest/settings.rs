//! A copy of the project's nextest configuration, with what we need on top.
//!
//! A tool's own file would rank below the project's, so the project could move the report, and an
//! experiment would overwrite the project's own.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;
use toml::{Table, Value};

use super::{Batch, Version};
use crate::cargo::Project;
use crate::config::parse_duration;

pub const CONFIG_FILE: &str = ".config/nextest.toml";
const NAMES_IGNORED_TESTS: Version = [0, 9, 143];
const MAX_INHERITANCE: usize = 16;

pub struct Settings {
    folder: TempDir,
    /// The file that was copied.
    pub original: PathBuf,
    /// Where the project wants its own JUnit report.
    pub projects_report: Option<PathBuf>,
}

/// The files from which nextest takes the settings that can change a test's result.
pub fn settings_files(project: &Project) -> Vec<PathBuf> {
    let mut files = vec![project.workspace.root.join(CONFIG_FILE)];
    for file in project.args.values("--config-file") {
        files.push(project.directory.join(file));
    }
    for tool_and_file in project.args.values("--tool-config-file") {
        let text = tool_and_file.to_string_lossy();
        files.extend(text.split_once(':').map(|(_, file)| file.into()));
    }
    files
}

impl Settings {
    /// The run itself keeps the project's JUnit settings. An experiment has ours.
    pub fn write(batch: &Batch, timeout: Option<Duration>, is_an_experiment: bool) -> Result<Self> {
        let (project, args) = (&batch.project, &batch.project.args);
        let named = args.values("--config-file").last();
        let original = named.map_or(project.workspace.root.join(CONFIG_FILE), |it| {
            project.directory.join(it)
        });
        let text = match fs::read_to_string(&original) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => {
                Ok(String::new())
            }
            read => read,
        };
        let cannot = || format!("cannot read {}", original.display());
        let mut config: Table = text.with_context(cannot)?.parse().with_context(cannot)?;

        let chosen = args.values("-P").chain(args.values("--profile")).last();
        let name = chosen.map(Into::into).or(env::var_os("NEXTEST_PROFILE"));
        let name = name.map_or("default".to_owned(), |it| it.to_string_lossy().into_owned());
        let store = config.get("store").and_then(|it| it.get("dir")?.as_str());
        let folder = project
            .workspace
            .root
            .join(store.unwrap_or("target/nextest"))
            .join(&name);
        let report = setting(&config, &name, &["junit", "path"]).and_then(Value::as_str);
        let settings = Self {
            folder: TempDir::new().context("cannot create a temporary folder")?,
            projects_report: report
                .filter(|_| !is_an_experiment)
                .map(|it| folder.join(it)),
            original: original.clone(),
        };

        let mut junit = Table::new();
        junit.insert(
            "path".into(),
            settings.report().display().to_string().into(),
        );
        if settings.projects_report.is_none() {
            junit.insert("store-failure-output".into(), true.into());
            junit.insert("store-success-output".into(), is_an_experiment.into());
            if batch.version >= NAMES_IGNORED_TESTS {
                junit.insert("report-skipped".into(), "ignored".into());
            }
        }
        let own_limit = setting(&config, &name, &["slow-timeout"]).and_then(limit_of);
        let limit = timeout.filter(|&ours| own_limit.is_none_or(|own| ours < own));
        // A profile that does not exist is nextest's to refuse.
        let exists = config
            .get("profile")
            .is_some_and(|it| it.get(&name).is_some());
        let profiles = table_in(&mut config, "profile");
        let profile = table_in(profiles, if exists { &name } else { "default" });
        table_in(profile, "junit").extend(junit);
        // Its lines tell us of progress, and of nothing else.
        profile.insert("status-level".into(), "pass".into());
        if let Some(limit) = limit {
            let period = format!("{}ms", limit.as_millis());
            profile.insert(
                "slow-timeout".into(),
                toml::toml!(period = period terminate-after = 1).into(),
            );
        }
        fs::write(settings.config(), config.to_string())?;
        Ok(settings)
    }

    pub fn config(&self) -> PathBuf {
        self.folder.path().join("nextest.toml")
    }

    pub fn report(&self) -> PathBuf {
        self.folder.path().join("junit.xml")
    }

    /// Puts the report where nextest would have.
    pub fn hand_over_report(&self) -> io::Result<()> {
        if let Some(path) = self
            .projects_report
            .as_deref()
            .filter(|_| self.report().exists())
        {
            fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
            fs::copy(self.report(), path)?;
        }
        Ok(())
    }
}

/// The profile's own, or else the one that it inherits.
fn setting<'a>(config: &'a Table, profile: &str, keys: &[&str]) -> Option<&'a Value> {
    let named = |name: &str| config.get("profile")?.get(name);
    let chain = std::iter::successors(named(profile), |it| named(it.get("inherits")?.as_str()?));
    let mut chain = chain.take(MAX_INHERITANCE).chain(named("default"));
    chain.find_map(|profile| keys.iter().try_fold(profile, |table, key| table.get(key)))
}

/// After how long a `slow-timeout` ends a test.
fn limit_of(setting: &Value) -> Option<Duration> {
    let periods = setting
        .get("terminate-after")?
        .as_integer()?
        .try_into()
        .ok()?;
    parse_duration(setting.get("period")?.as_str()?)
        .ok()?
        .checked_mul(periods)
}

/// What stands there and is no table is replaced.
fn table_in<'a>(parent: &'a mut Table, key: &str) -> &'a mut Table {
    let value = parent.entry(key).or_insert(Table::new().into());
    if !value.is_table() {
        *value = Table::new().into();
    }
    match value {
        Value::Table(table) => table,
        _ => unreachable!("it was just made a table"),
    }
}
