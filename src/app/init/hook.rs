//! Installs a git hook, unless there is one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Status, create, status};
use crate::git::Repo;
use crate::process::{is_program, program_options};

/// When git runs the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Hook {
    /// Test what is staged, before each commit
    PreCommit,
    /// Test what is being pushed
    PrePush,
}

impl Hook {
    /// Its file's name, git's command, and what it tests.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::PreCommit => ["pre-commit", "commit", "what is staged"],
            Self::PrePush => ["pre-push", "push", "what is being pushed"],
        }
    }

    fn command(self) -> &'static str {
        match self {
            Self::PreCommit => "cargo failure-classify --staged",
            Self::PrePush => "cargo failure-classify --commit",
        }
    }
}

pub fn install(workspace: &Path, hook: Hook) -> Result<Status> {
    let [file, action, tested] = hook.words();
    let repo = Repo::discover(workspace).context("cannot install the hook")?;
    let hooks = repo.hooks()?;
    ensure!(
        !hooks.is_shared,
        "core.hooksPath gives all your repositories the hooks in {}, so a hook there would run in \
         each of them\n  fix: give this one its own folder, as with `git config core.hooksPath \
         .githooks`, and try again",
        hooks.folder.display()
    );
    // Husky generates its folder `_`, whose scripts call those in the folder above.
    let path = match hooks.folder.parent() {
        Some(husky) if hooks.folder.ends_with(".husky/_") => husky.join(file),
        _ => hooks.folder.join(file),
    };
    let call = Call::new(&repo, workspace, hook)?;
    let line = call.line();
    let script = format!(
        "#!/bin/sh\n\
         # Tests {tested}. `git {action} --no-verify` skips this, and deleting this file removes it.\n\
         # The summary is on stderr; stdout has only the JSON report.\n\
         {line}\n"
    );
    if create(&path, &script, program_options())? {
        return Ok(status(
            "Installed",
            &path,
            &format!("each {action} now tests {tested}"),
        ));
    }
    let shown = path.display();
    let script = fs::read(&path).unwrap_or_default();
    ensure!(
        call.is_in(&String::from_utf8_lossy(&script)),
        "there is already a hook at {shown}, and it was left as it is\n  \
         fix: add this line to it, as its first command:\n    {line}"
    );
    // Husky gives its scripts to `sh`.
    ensure!(
        is_program(&path) || !path.starts_with(&hooks.folder),
        "git ignores {shown}, because it is not executable\n  fix: run `chmod +x` on it"
    );
    Ok(status("Kept", &path, &format!("it already tests {tested}")))
}

/// How a hook, which git starts at the top of whichever worktree is committing, runs the tests.
struct Call {
    /// The command that enters a workspace below the top. Cargo and rustup look for their
    /// settings from the current folder, so `--manifest-path` would not do.
    enter: Option<String>,
    /// The manifest's path from the top of the worktree, quoted for a shell.
    manifest: String,
    hook: Hook,
}

impl Call {
    fn new(repo: &Repo, workspace: &Path, hook: Hook) -> Result<Self> {
        let workspace = dunce::canonicalize(workspace)?;
        let below = (workspace.strip_prefix(repo.root()))
            .context("the workspace is outside git's working tree")?;
        let parts: Vec<_> = below.iter().map(|part| part.to_string_lossy()).collect();
        let folder = shlex::try_quote(&format!("./{}", parts.join("/")))?.into_owned();
        let mut enter = None;
        if !parts.is_empty() {
            enter = Some(format!("cd {folder} && "));
        }
        Ok(Self {
            enter,
            manifest: format!("{}/Cargo.toml", folder.trim_end_matches('/')),
            hook,
        })
    }

    /// The line of shell that runs the tests.
    fn line(&self) -> String {
        let options = match self.hook {
            Hook::PreCommit => "",
            Hook::PrePush => r#" "$commit" ${base:+--base "$base"}"#,
        };
        let run = format!(
            "{}{options} --changed --workspace >/dev/null",
            self.hook.command()
        );
        let run = match &self.enter {
            Some(enter) => format!("({enter}{run})"),
            None => run,
        };
        match self.hook {
            Hook::PreCommit => format!("{run} || exit"),
            // Git gives a line for each ref, which the rest of a hook may want too. A ref that is
            // deleted has no manifest, and one that is new has no base.
            Hook::PrePush => format!(
                r#"refs=$(mktemp) || exit; cat >"$refs"; exec <"$refs" 3<"$refs"; rm "$refs"; while read -r _ commit _ base <&3; do git cat-file -e "$commit":{manifest} 2>/dev/null || continue; git cat-file -e "$base^{{commit}}" 2>/dev/null || base=; {run} </dev/null 3<&- || exit; done"#,
                manifest = self.manifest
            ),
        }
    }

    /// Whether the script already makes this call. Options are not compared, since the user may
    /// have changed them.
    fn is_in(&self, script: &str) -> bool {
        let start = format!(
            "{}{}",
            self.enter.as_deref().unwrap_or_default(),
            self.hook.command()
        );
        for line in script.lines() {
            if line.trim_start().starts_with('#') {
                continue;
            }
            for command in line.split("; ") {
                let command = command.trim_start_matches([' ', '\t', '(']);
                let command = command.strip_prefix("exec ").unwrap_or(command);
                if command.starts_with(&start) {
                    return true;
                }
            }
        }
        false
    }
}
