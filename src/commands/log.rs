//! `log`: classify saved output.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;
use walkdir::WalkDir;

use super::console::Voice;
use super::output::{OutputOptions, begin_storing};
use super::place::nearest_config;
use super::{Exit, console, remember};
use crate::classify::Classifier;
use crate::model::{Language, Machine, Origin, Run};
use crate::parse::{self, Joined};
use crate::report;
use crate::text::{Masker, decode};
use crate::tracker::{self, jenkins};

const STDIN: &str = "-";

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// Logs, folders of JUnit files, Jenkins builds' URLs, or - for stdin [default: stdin]
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// Read only the output of this language's test runners [default: detect them]
    #[arg(long, value_parser = language_parser())]
    language: Option<Language>,
    /// Exit with 101 if there is a failure, and with 1 if an input holds no tests' output
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    voice: Voice,
    #[command(flatten)]
    output: OutputOptions,
}

fn language_parser() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(["rust", "swift", "python", "go"])
        .try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: &Args) -> Result<Exit> {
    let (started, clock) = (Timestamp::now(), Instant::now());
    let detail = args.voice.adopt();
    let config = nearest_config()?;

    let mut joined = Joined::default();
    let mut warnings = Vec::new();
    let mut complete = true;
    for file in files(&args.inputs)? {
        let name = if file == Path::new(STDIN) {
            "stdin".to_owned()
        } else {
            file.display().to_string()
        };
        let results = if jenkins::is_url(&name) {
            jenkins::read(&name, args.language).map(|build| {
                complete &= build.is_finished;
                build.results
            })
        } else {
            open(&file)
                .and_then(|input| parse::read_log(input, args.language))
                .map_err(Into::into)
        };
        match results.with_context(|| format!("cannot read {name}"))? {
            Some(results) => joined.add(&name, results),
            None => warnings.push(format!(
                "no test runner was recognised in {name}; supported are {}",
                parse::supported_formats(args.language).join(", ")
            )),
        }
    }

    let all_recognised = warnings.is_empty() && complete;
    let run = Run {
        origin: Origin::Log,
        arguments: args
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
    let classifier = Classifier::new(config.rules.clone(), args.output.names_only);
    let mut report = report::assemble(
        &joined.finish(),
        run,
        Machine::default(),
        &classifier,
        &Masker::from_env(),
    );
    report::apply_overrides(&mut report, &config.overrides);
    tracker::link_known_issues(&mut report, &config);
    // Outside a workspace there is nowhere to keep it.
    let store = args.output.store.find().ok();
    let stored = begin_storing(store.clone());
    let _saving = (store.filter(|_| stored.is_some()))
        .map(|store| remember::from_elsewhere(&store, &mut report));
    let delivered = args.output.deliver(&mut report, stored, detail);
    if args.check && !report.grouped.failures.is_empty() {
        delivered.unwrap_or_else(|error| console::error(&error));
        return Ok(Exit::TestsFailed);
    }
    delivered?;
    Ok(if args.check && !all_recognised {
        Exit::CouldNotRun
    } else {
        Exit::Success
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
            files.extend(is_junit(&path).then_some(path));
        }
        ensure!(
            files.len() > before,
            "{} holds no JUnit XML files; name the logs in it one by one",
            input.display()
        );
    }
    Ok(files)
}

/// Coverage reports and other XML lie beside the results, and are passed over. A file that is
/// empty or unreadable may have been a result, so it is kept, to be complained about.
fn is_junit(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_another_kind = || {
        let mut start = Vec::new();
        let read = File::open(path)
            .and_then(decode)
            .and_then(|file| file.take(64 * 1024).read_to_end(&mut start));
        let start = String::from_utf8_lossy(&start);
        let mut tags = start.split('<').skip(1);
        let has_an_element =
            tags.any(|tag| tag.starts_with(char::is_alphabetic) && tag.contains('>'));
        read.is_ok() && has_an_element && !start.contains("<testsuite")
    };
    (name.ends_with(".xml") || name.ends_with(".xml.gz")) && path.is_file() && !is_another_kind()
}
