//! Finds the folder in which git looks for this working tree's hooks.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Repo;
use crate::process::{path_from_bytes, resolved};

/// Where hooks go. The folder may not exist yet.
#[derive(Debug)]
pub struct Hooks {
    pub folder: PathBuf,
    /// Whether the user's other repositories run these hooks too.
    pub is_shared: bool,
}

impl Repo {
    /// `core.hooksPath`, or else the folder that the repository's worktrees have in common.
    pub fn hooks(&self) -> Result<Hooks> {
        // `rev-parse --git-path` would answer with the setting that turns hooks off in our own calls.
        let ask = ["config", "-z", "--show-scope", "--path", "--get-all"];
        let settings = self.git(&ask).arg("core.hooksPath").run()?;
        let fields: Vec<&[u8]> = settings.split(|&byte| byte == 0).collect();
        // Each setting is a scope and a value, and the last one counts.
        let setting = fields
            .chunks_exact(2)
            .rfind(|setting| setting[0] != b"command");
        let Some(&[scope, path]) = setting else {
            let common = self.git(&["rev-parse", "--git-common-dir"]).path()?;
            return Ok(Hooks {
                folder: resolved(&self.root().join(common).join("hooks")),
                is_shared: false,
            });
        };
        ensure!(
            !matches!(path, b"" | b"/dev/null"),
            "core.hooksPath turns git's hooks off\n  fix: unset it, or set it to a folder"
        );
        let path = path_from_bytes(path);
        Ok(Hooks {
            is_shared: path.has_root() && matches!(scope, b"global" | b"system"),
            folder: resolved(&self.root().join(path)),
        })
    }
}
