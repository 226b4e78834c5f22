//! `log`: classify saved output.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use walkdir::WalkDir;

use super::locate::{StoreLocation, nearest_config};
use super::pipeline::{Pipeline, keep_imported};
use crate::model::{Language, Origin, Report, Run};
use crate::parse::{self, Joined};
use crate::runner::Reporter;
use crate::text::decode;
use crate::tracker::jenkins;

const STDIN: &str = "-";

pub struct Request {
    /// The files, folders and Jenkins addresses to read. With none, stdin is read.
    pub inputs: Vec<PathBuf>,
    pub language: Option<Language>,
    pub names_only: bool,
    pub store: StoreLocation,
}

pub struct Response {
    pub report: Report,
    /// Whether every input held tests, every run in it ended, and no error was left over.
    pub is_whole: bool,
}

pub fn run(request: &Request, reporter: &dyn Reporter) -> Result<Response> {
    let (started, clock) = (Timestamp::now(), Instant::now());
    let pipeline = Pipeline::new(nearest_config()?, "".as_ref(), request.names_only);

    let mut joined = Joined::default();
    let mut warnings = Vec::new();
    let mut loose_ends = Vec::new();
    let mut complete = true;
    for file in files(&request.inputs)? {
        let name = if file == Path::new(STDIN) {
            "stdin".to_owned()
        } else {
            file.display().to_string()
        };
        let cannot_read = || format!("cannot read {name}");
        let results = if jenkins::is_url(&name) {
            let build = jenkins::read(&name, request.language).with_context(cannot_read)?;
            complete &= build.is_finished;
            build.results
        } else {
            let input = open(&file).with_context(cannot_read)?;
            parse::read_log(input, request.language).with_context(cannot_read)?
        };
        match results {
            Some(results) => {
                for reason in &results.loose_ends {
                    loose_ends.push(format!("in {name}, {reason}"));
                }
                joined.add(&name, results);
            }
            None => warnings.push(format!(
                "no test runner was recognised in {name}; supported are {}. If it is an archive, unpack it first",
                parse::supported_formats(request.language).join(", ")
            )),
        }
    }

    let results = joined.finish();
    // A failure says enough, and most logs that show one are cut.
    if results.failures.is_empty() && !loose_ends.is_empty() {
        complete = false;
        warnings.append(&mut loose_ends);
    }
    let is_whole = complete && warnings.is_empty();
    let run = Run {
        origin: Origin::Log,
        arguments: request
            .inputs
            .iter()
            .map(|input| input.display().to_string())
            .collect(),
        started,
        duration_seconds: clock.elapsed().as_secs_f64(),
        complete,
        warnings,
        ..Run::default()
    };
    let report = pipeline.conclude(pipeline.analyse(results, run), None);
    Ok(Response {
        report: keep_imported(report, &request.store, reporter),
        is_whole,
    })
}

fn open(file: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if file == Path::new(STDIN) {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(file)?)
    })
}

/// The inputs, with each folder replaced by the JUnit files below it.
fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if inputs.is_empty() {
        ensure!(
            !io::stdin().is_terminal(),
            "name a log to read, or pipe one in"
        );
        return Ok(vec![STDIN.into()]);
    }
    let mut files = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            files.push(input.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(input).sort_by_file_name() {
            let path = entry
                .with_context(|| format!("cannot read {}", input.display()))?
                .into_path();
            if is_junit(&path) {
                files.push(path);
            }
        }
        ensure!(
            files.len() > before,
            "{} contains no JUnit XML files; name the logs in it one by one",
            input.display()
        );
    }
    Ok(files)
}

/// Whether the file may hold JUnit results. One that is empty or unreadable may have been a result,
/// so it is kept, to be complained about.
fn is_junit(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_xml = name.ends_with(".xml") || name.ends_with(".xml.gz");
    is_xml && path.is_file() && !is_other_xml(path)
}

/// Whether the file is XML with no test suite, as the coverage reports beside the results are.
fn is_other_xml(path: &Path) -> bool {
    let Ok(file) = File::open(path).and_then(decode) else {
        return false;
    };
    let mut start = Vec::new();
    if file.take(64 * 1024).read_to_end(&mut start).is_err() {
        return false;
    }
    let start = String::from_utf8_lossy(&start);
    let mut tags = start.split('<').skip(1);
    let has_an_element = tags.any(|tag| tag.starts_with(char::is_alphabetic) && tag.contains('>'));
    has_an_element && !start.contains("<testsuite")
}
