//! Installs the pre-commit hook, unless there is one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Status, create, status};
use crate::git::Repo;
use crate::process::{canonical, is_program, program_options};

const COMMAND: &str = "cargo failure-classify --staged";

const HEADER: &str = "\
#!/bin/sh
# Tests what is staged. `git commit --no-verify` skips this, and deleting this file removes it.
# The summary is on stderr; stdout has only the JSON report.
";

pub fn install(workspace: &Path) -> Result<Status> {
    let repo = Repo::discover(workspace).context("cannot install the hook")?;
    let hooks = repo.hooks()?;
    ensure!(
        !hooks.is_shared,
        "core.hooksPath gives all your repositories the hooks in {}, so a hook there would run in \
         each of them\n  fix: give this one its own folder, as with `git config core.hooksPath \
         .githooks`, and try again",
        hooks.folder.display()
    );
    let path = hooks.folder.join("pre-commit");
    let call = Call::new(&repo, workspace)?;
    let line = call.line();
    if create(&path, &format!("{HEADER}{line}\n"), program_options())? {
        return Ok(status(
            "Installed",
            &path,
            "each commit now tests what is staged",
        ));
    }
    let shown = path.display();
    let script = fs::read(&path).unwrap_or_default();
    ensure!(
        call.is_in(&String::from_utf8_lossy(&script)),
        "there is already a hook at {shown}, and it was left as it is\n  \
         fix: add this line to it, before any `exec` or `exit`:\n    {line}"
    );
    ensure!(
        is_program(&path),
        "git ignores {shown}, because it is not executable\n  fix: run `chmod +x` on it"
    );
    Ok(status("Kept", &path, "it already tests what is staged"))
}

/// How a hook, which git starts at the top of whichever worktree is committing, runs the tests.
struct Call {
    /// The command that enters a workspace below the top. Cargo and rustup look for their
    /// settings from the current folder, so `--manifest-path` would not do.
    enter: Option<String>,
}

impl Call {
    fn new(repo: &Repo, workspace: &Path) -> Result<Self> {
        let workspace = canonical(workspace)?;
        let below = (workspace.strip_prefix(repo.root()))
            .context("the workspace is outside git's working tree")?;
        let parts: Vec<_> = below.iter().map(|part| part.to_string_lossy()).collect();
        let folder = shlex::try_quote(&format!("./{}", parts.join("/")))?.into_owned();
        let enter = (!parts.is_empty()).then(|| format!("cd {folder} && "));
        Ok(Self { enter })
    }

    fn line(&self) -> String {
        let run = format!("{COMMAND} --workspace >/dev/null");
        match &self.enter {
            Some(enter) => format!("({enter}{run}) || exit"),
            None => format!("{run} || exit"),
        }
    }

    /// The user may have changed the options after `--staged`.
    fn is_in(&self, script: &str) -> bool {
        let start = format!("{}{COMMAND}", self.enter.as_deref().unwrap_or_default());
        script.lines().any(|line| {
            let line = line.trim_start_matches([' ', '\t', '(']);
            (line.strip_prefix("exec ").unwrap_or(line)).starts_with(&start)
        })
    }
}
