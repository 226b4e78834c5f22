//! Writes one run.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{self, Commands, Lock};
use crate::model::{CommandRecord, Report};
use crate::process::OwnFolder;

/// A run that is being written. If it is dropped unfinished, its output stays until it is pruned.
#[derive(Debug)]
pub struct RunWriter {
    id: String,
    dir: PathBuf,
    store_to_name: Option<PathBuf>,
    /// The first error takes the file's place, so that the log never has a hole in it.
    output: io::Result<BufWriter<File>>,
    commands: Commands,
    lock: Lock,
}

impl RunWriter {
    pub(super) fn create(dir: PathBuf, id: String, store_to_name: Option<PathBuf>) -> Result<Self> {
        fs::create_dir(&dir)?;
        let lock = files::lock(&dir.join(files::RUN_LOCK))?;
        let commands = Commands {
            format_version: files::FORMAT_VERSION,
            commands: Vec::new(),
        };
        // Written now as well, so that even an abandoned run says which version made it.
        files::write_json(&dir.join(files::COMMANDS), &commands)?;
        let output = File::create(dir.join(files::OUTPUT))?;
        Ok(Self {
            id,
            dir,
            store_to_name,
            output: Ok(BufWriter::new(output)),
            commands,
            lock,
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The store's folder, unless a command with no options finds it.
    pub fn store_to_name(&self) -> Option<&Path> {
        self.store_to_name.as_deref()
    }

    /// Adds a line, already masked, to the output. An error is kept for [`Self::finish`].
    pub fn output_line(&mut self, line: &str) {
        if let Ok(file) = &mut self.output
            && let Err(error) = writeln!(file, "{line}")
        {
            self.output = Err(error);
        }
    }

    /// Records a command, already masked.
    pub fn command(&mut self, command: CommandRecord) {
        self.commands.commands.push(command);
    }

    /// Stores all that is known so far, with a report that a later one may replace.
    pub fn write_draft(&mut self, report: &Report) -> Result<()> {
        if let Ok(file) = &mut self.output
            && let Err(error) = file.flush()
        {
            self.output = Err(error);
        }
        files::write_json(&self.dir.join(files::COMMANDS), &self.commands)?;
        files::write_json(&self.dir.join(files::REPORT), report)
    }

    /// Stores the report, even if some of the output could not be written.
    pub fn finish(self, report: &Report) -> Result<()> {
        let output = self.output.and_then(|mut file| file.flush());
        let commands = files::write_json(&self.dir.join(files::COMMANDS), &self.commands);
        files::write_json(&self.dir.join(files::REPORT), report)?;
        drop(self.lock);
        // A lock file that nobody holds means the same as none.
        if let Ok(folder) = OwnFolder::open(&self.dir) {
            let _ = folder.remove(&self.dir.join(files::RUN_LOCK));
        }
        let log = self.dir.join(files::OUTPUT);
        output.with_context(|| format!("cannot write all of {}", log.display()))?;
        commands
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    #[test]
    fn a_failed_write_is_reported_at_the_end_and_the_report_is_kept() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::at(dir.path().into());
        let mut run = store.begin().unwrap();
        let read_only = File::open(store.output_path(run.id())).unwrap();
        run.output = Ok(BufWriter::with_capacity(0, read_only));
        run.output_line("lost");
        let error = run.finish(&Report::default()).unwrap_err();
        assert!(error.to_string().contains("output.log"), "{error}");
        assert!(store.load(None).is_ok());
    }
}
