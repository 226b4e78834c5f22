//! A copy of the project's nextest configuration, with a few keys of the profile set.
//!
//! The rest stays as it was written, since order counts: setup scripts run in that of the file.
//! A tool's file would not do in place of the copy. It ranks below the project's, so the project
//! could move the report, and an experiment would overwrite the project's own.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result};
use tempfile::TempDir;
use toml_edit::{DocumentMut, InlineTable, Item, Value};

use super::{Batch, Version};
use crate::cargo::Project;
use crate::config::parse_duration;

pub const CONFIG_FILE: &str = ".config/nextest.toml";
const DEFAULT_PROFILE: &str = "default";
const NAMES_IGNORED_TESTS: Version = [0, 9, 143];
const MAX_INHERITANCE: usize = 16;

pub struct Settings {
    folder: TempDir,
    /// The file that was copied.
    pub original: PathBuf,
    /// Where the project wants its own JUnit report.
    pub projects_report: Option<PathBuf>,
    /// The profile's `test-threads`, if that is a number.
    pub threads: Option<i64>,
}

/// The files from which nextest takes the settings that can change a test's result.
pub fn settings_files(project: &Project) -> Vec<PathBuf> {
    let mut files = vec![project.workspace.root.join(CONFIG_FILE)];
    for file in project.args.values("--config-file") {
        files.push(project.directory.join(file));
    }
    files.extend(tools_files(project));
    files
}

/// The first ranks highest.
fn tools_files(project: &Project) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for tool_and_file in project.args.values("--tool-config-file") {
        let text = tool_and_file.to_string_lossy();
        files.extend(text.split_once(':').map(|(_, file)| file.into()));
    }
    files
}

impl Settings {
    /// The run itself keeps the project's JUnit settings. An experiment has ours.
    ///
    /// Nextest must have accepted the profile's name, since the copy would define any.
    pub fn write(batch: &Batch, timeout: Option<Duration>, is_an_experiment: bool) -> Result<Self> {
        let (project, root) = (&batch.project, &batch.project.workspace.root);
        let original = match project.args.values("--config-file").last() {
            Some(file) => project.directory.join(file),
            None => root.join(CONFIG_FILE),
        };
        let mut copy = DocumentMut::new();
        if original.exists() {
            copy = read(&original)?;
        }
        let mut profile = Profile {
            name: (project.args.nextest_profile()).unwrap_or(DEFAULT_PROFILE.to_owned()),
            files: vec![copy.clone()],
        };
        for file in tools_files(project) {
            profile.files.push(read(&file)?);
        }
        let mut settings = Self {
            folder: TempDir::new().context("cannot create a temporary folder")?,
            original,
            projects_report: None,
            threads: profile
                .setting(&["test-threads"])
                .and_then(Item::as_integer),
        };
        if !is_an_experiment {
            settings.projects_report = profile.report().map(|report| root.join(report));
        }

        let report = settings.report().display().to_string();
        let mut ours: Vec<(&[&str], Value)> = vec![
            (&["junit", "path"], report.into()),
            // For the lines that tell us of progress.
            (&["status-level"], "pass".into()),
        ];
        if settings.projects_report.is_none() {
            ours.push((&["junit", "store-failure-output"], true.into()));
            ours.push((&["junit", "store-success-output"], is_an_experiment.into()));
            if batch.version >= NAMES_IGNORED_TESTS {
                ours.push((&["junit", "report-skipped"], "ignored".into()));
            }
        }
        if let Some(limit) = timeout.and_then(|limit| profile.slow_timeout_for(limit)) {
            ours.push((&["slow-timeout"], limit.into()));
        }
        for (keys, value) in ours {
            let path = [&["profile", &profile.name], keys].concat();
            let item = (path.iter()).try_fold(copy.as_item_mut(), |table, key| table.get_mut(key));
            let cannot = || format!("cannot set {}", path.join("."));
            *item.with_context(cannot)? = Item::Value(value);
        }
        fs::write(settings.config(), copy.to_string())?;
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

fn read(file: &Path) -> Result<DocumentMut> {
    let cannot = || format!("cannot read {}", file.display());
    let text = fs::read_to_string(file).with_context(cannot)?;
    text.parse().with_context(cannot)
}

/// The profile of a run, as nextest puts it together.
struct Profile {
    name: String,
    /// The project's, and then those of tools. The first that has a key decides.
    files: Vec<DocumentMut>,
}

impl Profile {
    fn in_files(&self, path: &[&str]) -> Option<&Item> {
        (self.files.iter())
            .find_map(|file| (path.iter()).try_fold(file.as_item(), |table, key| table.get(key)))
    }

    /// Its own, or else the one that it inherits.
    fn setting(&self, keys: &[&str]) -> Option<&Item> {
        let mut name = self.name.as_str();
        for _ in 0..MAX_INHERITANCE {
            let found = self.in_files(&[&["profile", name], keys].concat());
            if found.is_some() || name == DEFAULT_PROFILE {
                return found;
            }
            let parent = self.in_files(&["profile", name, "inherits"]);
            name = parent.and_then(Item::as_str).unwrap_or(DEFAULT_PROFILE);
        }
        None
    }

    /// Where it has its JUnit report written, from the workspace's root.
    fn report(&self) -> Option<PathBuf> {
        let file = self.setting(&["junit", "path"])?.as_str()?;
        let store = self.in_files(&["store", "dir"]).and_then(Item::as_str);
        let store = Path::new(store.unwrap_or("target/nextest"));
        Some(store.join(&self.name).join(file))
    }

    /// A `slow-timeout` that fails a test after `limit`. `None` if its own may end a test sooner.
    fn slow_timeout_for(&self, limit: Duration) -> Option<InlineTable> {
        let own = self.setting(&["slow-timeout"]);
        let of_its_own = |key: &str| own?.get(key)?.as_value();
        if let Some(periods) = of_its_own("terminate-after") {
            let period = parse_duration(of_its_own("period")?.as_str()?).ok()?;
            if period.saturating_mul(periods.as_integer()?.try_into().ok()?) <= limit {
                return None;
            }
        }
        let mut ours = InlineTable::new();
        ours.insert("period", format!("{}ms", limit.as_millis()).into());
        ours.insert("terminate-after", 1.into());
        if let Some(grace) = of_its_own("grace-period").and_then(Value::as_str) {
            ours.insert("grace-period", grace.into());
        }
        // Nextest would merge in a tool's `on-timeout = "pass"`. Old versions do not know the key.
        if self.setting(&["slow-timeout", "on-timeout"]).is_some() {
            ours.insert("on-timeout", "fail".into());
        }
        Some(ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(name: &str, files: &[&str]) -> Profile {
        Profile {
            name: name.to_owned(),
            files: files.iter().map(|text| text.parse().unwrap()).collect(),
        }
    }

    #[test]
    fn a_tools_profile_ranks_above_the_projects_default_and_below_its_namesake() {
        let files = [
            "profile.default.junit.path = 'default.xml'\nprofile.ci.junit.path = 'ci.xml'\n\
             profile.child.inherits = 'tool'",
            "store.dir = 'out'\nprofile.ci.junit.path = 'lost.xml'\n\
             profile.tool.junit.path = 'tool.xml'\nprofile.bare.retries = 1",
        ];
        for (name, file) in [
            ("ci", "ci.xml"),
            ("tool", "tool.xml"),
            ("child", "tool.xml"),
            ("bare", "default.xml"),
        ] {
            let expected = Path::new("out").join(name).join(file);
            assert_eq!(profile(name, &files).report(), Some(expected));
        }
    }

    #[test]
    fn our_time_limit_never_loosens_the_profiles() {
        let ours = |own: &str| {
            let profile = profile(
                "default",
                &[&format!("profile.default.slow-timeout = {own}")],
            );
            let limit = profile.slow_timeout_for(Duration::from_secs(5));
            limit.map(|table| table.to_string())
        };
        assert_eq!(ours("{ period = '2s', terminate-after = 2 }"), None);
        assert_eq!(ours("{ period = 'unreadable', terminate-after = 2 }"), None);
        assert_eq!(
            ours("'1s'").unwrap(),
            r#"{ period = "5000ms", terminate-after = 1 }"#
        );
        assert_eq!(
            ours(
                "{ period = '2s', terminate-after = 3, grace-period = '1s', on-timeout = 'pass' }"
            )
            .unwrap(),
            r#"{ period = "5000ms", terminate-after = 1, grace-period = "1s", on-timeout = "fail" }"#
        );
    }
}
