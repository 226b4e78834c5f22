//! How to make each flaky test fail, for `why-flaky --replay` and `--verify`.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::versioned::{self, Versioned};
use super::{Store, files};
use crate::flake::Reproducer;
use crate::model::TestId;
use crate::process::create_target_dir;
use crate::text::digest;

const FOLDER: &str = "flaky";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    format_version: u32,
    #[serde(flatten)]
    reproducer: Reproducer,
}

impl Versioned for File {
    fn version(&self) -> u64 {
        self.format_version.into()
    }
}

impl Store {
    pub fn reproducer(&self, test: &TestId) -> Result<Option<Reproducer>> {
        let path = self.reproducer_path(test);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let file: File = versioned::parse(&bytes, VERSION).map_err(|problem| {
            anyhow!(
                "{} {problem}; run why-flaky again to replace it",
                path.display()
            )
        })?;
        Ok(Some(file.reproducer))
    }

    pub fn keep_reproducer(&self, test: &TestId, reproducer: &Reproducer) -> Result<()> {
        if let Some(target_dir) = &self.target_dir {
            create_target_dir(target_dir)?;
        }
        fs::create_dir_all(self.dir.join(FOLDER))?;
        let file = File {
            format_version: VERSION,
            reproducer: reproducer.clone(),
        };
        files::write_json(&self.reproducer_path(test), &file)
    }

    fn reproducer_path(&self, test: &TestId) -> PathBuf {
        self.dir
            .join(FOLDER)
            .join(digest([test.as_str()], 8) + ".json")
    }
}
