//! Asks git what the last commit holds in dotenv files.
//!
//! That a file is tracked says too little, since people put real keys into their own copy of one.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Variable, parse};
use crate::cargo::hide_hook_variables;
use crate::text::with_slashes;

/// Git would fetch what a partial clone lacks.
const OFFLINE: [(&str, &str); 2] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")];

/// The variables that these files have in `HEAD`. Where git cannot say, there are none.
pub fn variables(files: &BTreeSet<PathBuf>) -> BTreeSet<Variable> {
    let mut by_repository: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for file in files {
        let mut folders = file.ancestors().skip(1);
        if let Some(root) = folders.find(|folder| folder.join(".git").exists())
            && let Ok(relative) = file.strip_prefix(root)
        {
            by_repository.entry(root).or_default().push(relative);
        }
    }
    let mut variables = BTreeSet::new();
    for (root, files) in by_repository {
        variables.extend(in_repository(root, &files).unwrap_or_default());
    }
    variables
}

fn in_repository(root: &Path, files: &[&Path]) -> io::Result<Vec<Variable>> {
    // The request goes through a file, since a pipe could fill while git's output is unread.
    let mut request = tempfile::tempfile()?;
    for file in files {
        writeln!(request, "HEAD:{}", with_slashes(&file.to_string_lossy()))?;
    }
    request.rewind()?;

    let mut command = Command::new("git");
    command.arg("-C").arg(root).envs(OFFLINE);
    command.args(["cat-file", "--batch=%(objectsize)"]);
    command.stdin(request).stdout(Stdio::piped());
    hide_hook_variables(&mut command);
    let mut git = command.stderr(Stdio::null()).spawn()?;
    let variables = match git.stdout.take() {
        Some(answer) => in_answer(BufReader::new(answer)),
        None => Ok(Vec::new()),
    };
    git.wait()?;
    variables
}

/// Each file follows a line with its size. Any other line tells of a file that the commit lacks.
fn in_answer(mut answer: impl BufRead) -> io::Result<Vec<Variable>> {
    let mut variables = Vec::new();
    let mut line = String::new();
    while answer.read_line(&mut line)? > 0 {
        if let Ok(size) = line.trim_end().parse() {
            let mut file = answer.by_ref().take(size);
            variables.extend(parse::variables(&mut file));
            io::copy(&mut file, &mut io::sink())?;
        }
        line.clear();
    }
    Ok(variables)
}
