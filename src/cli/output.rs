//! Prints a report in the formats that were asked for, and sums it up.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result, ensure};

use super::args::Views;
use super::console;
use crate::model::{Format, Report};
use crate::process::write_atomically;
use crate::render::{self, Detail};

/// GitHub drops the whole summary of a step that writes more.
const STEP_SUMMARY_BYTES: u64 = 1024 * 1024;

impl Views {
    /// With this format for stdout, if the command line named none.
    pub fn or_format(&self, format: Option<Format>) -> Self {
        Self {
            format: self.format.or(format),
            ..self.clone()
        }
    }

    pub fn write_with_summary(&self, report: &Report, detail: Detail) -> Result<()> {
        let (format, is_on_screen) = (self.format.unwrap_or_default(), io::stdout().is_terminal());
        let sum_up = || -> Result<()> {
            if format != Format::Github
                && env::var_os("GITHUB_ACTIONS").is_some_and(|on| on == "true")
            {
                console::say(&rendered(Format::Github, report)?);
                add_to_step_summary(report);
            }
            if format != Format::Human || !is_on_screen {
                console::summary(report, detail);
            }
            Ok(())
        };
        // The summary comes last, so that on a terminal it is what stays on the screen. But the
        // compiler's errors have been shown already, and nothing is to part them from it.
        if is_on_screen && report.has_a_build_error() {
            sum_up().and(self.write(report))
        } else {
            self.write(report).and(sum_up())
        }
    }

    /// One that cannot be written does not stop the others.
    pub fn write(&self, report: &Report) -> Result<()> {
        let mut outcomes = Vec::new();
        for (format, path) in &self.outputs {
            let written =
                rendered(*format, report).and_then(|bytes| write_atomically(path, &bytes));
            outcomes.push(written.with_context(|| format!("cannot write {}", path.display())));
        }
        outcomes.push(to_stdout(|out| match self.format.unwrap_or_default() {
            // One line, so that what is said for people stays in sight.
            Format::Grouped if io::stdout().is_terminal() => {
                render::write_compact_json(&report.grouped, out)
            }
            format => render::render(format, report, out),
        }));
        if self.format == Some(Format::Github) {
            add_to_step_summary(report);
        }
        let errors = outcomes.into_iter().filter_map(Result::err);
        let errors: Vec<_> = errors.map(|error| format!("{error:#}")).collect();
        ensure!(errors.is_empty(), errors.join("\n"));
        Ok(())
    }
}

fn rendered(format: Format, report: &Report) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    render::render(format, report, &mut bytes)?;
    Ok(bytes)
}

/// Nobody named this file, so trouble with it is only a warning.
fn add_to_step_summary(report: &Report) {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let append = || -> Result<()> {
        let text = [b"\n".to_vec(), rendered(Format::Markdown, report)?].concat();
        let mut file = File::options().create(true).append(true).open(&path)?;
        let size = file.metadata()?.len().saturating_add(text.len() as u64);
        ensure!(
            size <= STEP_SUMMARY_BYTES,
            "it would pass GitHub's limit of 1 MiB"
        );
        Ok(file.write_all(&text)?)
    };
    if let Err(error) = append() {
        console::warning(&error.context("cannot add to GITHUB_STEP_SUMMARY"));
    }
}

/// Styles are dropped unless colour is wanted. A reader that has stopped reading is no error, and changes no verdict.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}
