//! The last steps of a run or a log: store the report, print it, and sum it up.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::console;
use super::place::StoreOption;
use crate::model::Report;
use crate::report::{self, Detail, Format};
use crate::store::{RunWriter, Store};

/// GitHub drops the whole summary of a step that writes more.
const STEP_SUMMARY_BYTES: u64 = 1024 * 1024;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    #[command(flatten)]
    views: Views,
    #[command(flatten)]
    pub store: StoreOption,
    /// Classify by the tests' names alone
    #[arg(long)]
    pub names_only: bool,
}

/// The formats that are wanted, and where.
#[derive(Clone, Debug, clap::Args)]
pub struct Views {
    /// What to print on stdout
    #[arg(long, value_name = "KIND", value_enum, default_value_t)]
    format: Format,
    /// Also write a report to a file, such as junit=target/junit.xml; may be repeated
    #[arg(long = "output", value_name = "KIND=PATH", value_parser = parse_output)]
    outputs: Vec<(Format, PathBuf)>,
}

fn parse_output(text: &str) -> Result<(Format, PathBuf)> {
    let (kind, path) = (text.split_once('='))
        .filter(|(_, path)| !path.is_empty())
        .context("give a kind and a path, such as junit=target/junit.xml")?;
    ensure!(path != "-", "to print a report on stdout, use --format");
    let Ok(format) = Format::from_str(kind, false) else {
        let kinds = Format::value_variants().iter();
        let kinds = kinds.filter_map(|kind| Some(kind.to_possible_value()?.get_name().to_owned()));
        bail!("the kinds are {}", kinds.collect::<Vec<_>>().join(", "));
    };
    Ok((format, path.into()))
}

/// A store that cannot be written costs a warning, not the run.
pub fn begin_storing(store: Option<Store>) -> Option<RunWriter> {
    store?.begin().map_err(warn_not_stored).ok()
}

fn warn_not_stored(error: anyhow::Error) {
    console::warning(&error.context("this run is not stored in full"));
}

impl OutputOptions {
    pub fn deliver(
        &self,
        report: &mut Report,
        stored: Option<RunWriter>,
        detail: Detail,
    ) -> Result<()> {
        if let Some(stored) = stored {
            report.run.id = Some(stored.id().to_owned());
            report.run.store = stored.store_to_name().map(|dir| dir.display().to_string());
            if let Err(error) = stored.finish(report) {
                report.run.id = None;
                warn_not_stored(error);
            }
        }
        // The summary comes last, so that on a terminal it is what stays on the screen.
        let printed = self.views.write(report);
        let format = self.views.format;
        if format != Format::Github && env::var_os("GITHUB_ACTIONS").is_some_and(|on| on == "true")
        {
            console::say(&rendered(Format::Github, report)?);
            add_to_step_summary(report);
        }
        if format != Format::Human || !io::IsTerminal::is_terminal(&io::stdout()) {
            let mut summary = Vec::new();
            report::write_summary(report, detail, &mut summary)?;
            console::say(&summary);
        }
        printed
    }
}

impl Views {
    /// One that cannot be written does not stop the others.
    pub fn write(&self, report: &Report) -> Result<()> {
        let mut outcomes = Vec::new();
        for (format, path) in &self.outputs {
            let written = rendered(*format, report).and_then(|bytes| write_file(path, &bytes));
            outcomes.push(written.with_context(|| format!("cannot write {}", path.display())));
        }
        outcomes.push(to_stdout(|out| report::render(self.format, report, out)));
        if self.format == Format::Github {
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
    report::render(format, report, &mut bytes)?;
    Ok(bytes)
}

/// Readers see the whole file or none of it.
fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would replace a link, a pipe or a device, and not write to it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes);
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Made as any other file is: a temporary file's own permissions would shut out other users.
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    draft.write_all(bytes)?;
    draft
        .persist(&path)
        .map(drop)
        .map_err(|failed| failed.error)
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
