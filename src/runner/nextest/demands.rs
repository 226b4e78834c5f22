//! What a project's nextest configuration asks for around its tests, which whoever starts a test
//! binary without nextest would leave out.

use std::env;
use std::fs;

use toml::{Table, Value};

use super::{Batch, settings_files};

impl Batch {
    /// Whether a setup script or a wrapper may prepare a test's run.
    pub fn has_scripts(&self) -> bool {
        self.has_setting(&|key, _| key == "script" || key == "scripts")
    }

    /// Whether some tests may be kept from running at the same time.
    pub fn keeps_tests_apart(&self) -> bool {
        let args = &self.project.args;
        let is_told = args
            .values("--jobs")
            .chain(args.values("--test-threads"))
            .any(|it| it == "1")
            || env::var_os("NEXTEST_TEST_THREADS").is_some_and(|it| it == "1")
            || args.has("--no-capture")
            || args.has("--nocapture");
        is_told
            || self.has_setting(&|key, value| {
                key == "test-groups"
                    || key == "threads-required"
                    || key == "test-threads" && value.as_integer() == Some(1)
            })
    }

    /// Whether tests may wait for more than a free thread, or for their turn in the list.
    pub(super) fn may_reorder_tests(&self) -> bool {
        let keys = [
            "priority",
            "script",
            "scripts",
            "test-groups",
            "threads-required",
        ];
        self.has_setting(&|key, _| keys.contains(&key))
    }

    /// In any profile, and for any test.
    fn has_setting(&self, is_wanted: &dyn Fn(&str, &Value) -> bool) -> bool {
        for file in settings_files(&self.project)
            .into_iter()
            .filter(|file| file.exists())
        {
            let table = fs::read_to_string(file)
                .ok()
                .and_then(|text| text.parse::<Table>().ok());
            if table.is_none_or(|table| holds(&table.into(), is_wanted)) {
                return true;
            }
        }
        false
    }
}

fn holds(value: &Value, is_wanted: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Table(table) => table
            .iter()
            .any(|(key, value)| is_wanted(key, value) || holds(value, is_wanted)),
        Value::Array(values) => values.iter().any(|value| holds(value, is_wanted)),
        _ => false,
    }
}
