//! `repro`: judge whether a test reproduces a described bug.

mod trials;

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;
use trials::Trials;

use super::output::to_stdout;
use super::place::StoreOption;
use super::session::{Session, parse_duration};
use super::{Exit, console};
use crate::checkout::{Repo, Tree};
use crate::classify::Classifier;
use crate::config::BugFile;
use crate::model::ReproVerdict;
use crate::process::Folder;
use crate::repro::Bug;
use crate::run::CargoArgs;
use crate::source::Change;
use crate::source::catalog::Catalog;
use crate::{process, report};

const RUNS: u16 = 3;
const TIMEOUT: Duration = Duration::from_secs(60);
const TIMEOUT_FOR_A_HANG: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify repro <TEST> [OPTIONS] [CARGO TEST ARGS]")]
pub struct Args {
    /// The symptom: a pattern that the test's own error must match
    #[arg(long, value_name = "REGEX")]
    expect: Option<String>,
    /// The file or function that the failure must pass through
    #[arg(long, value_name = "PATH_OR_FUNCTION")]
    through: Option<String>,
    /// The bug is that the test never ends
    #[arg(long)]
    expect_hang: bool,
    /// A commit or a patch file with which the failure must vanish
    #[arg(long, value_name = "REV_OR_PATCH")]
    fix: Option<String>,
    /// How often to run the test [default: 3]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU16>,
    /// A TOML file with the five options above as its keys
    #[arg(long, value_name = "FILE")]
    bug: Option<PathBuf>,
    /// Take the test for hung after this long [default: 60s, or 10s with --expect-hang]
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The record; the Markdown goes to stderr
    #[default]
    Json,
    /// For a bug report
    Markdown,
}

pub fn run(args: &Args, cargo: &CargoArgs) -> Result<Exit> {
    let [test] = cargo.names() else {
        bail!("name one test: `cargo failure-classify repro TEST --expect REGEX`");
    };
    let file = args
        .bug
        .as_deref()
        .map(BugFile::read)
        .transpose()?
        .unwrap_or_default();
    let (expect, fix) = (
        args.expect.clone().or(file.expect),
        args.fix.clone().or(file.fix),
    );
    let bug = Bug {
        expect: expect.as_deref().map(symptom).transpose()?,
        through: args.through.clone().or(file.through),
        expect_hang: args.expect_hang || file.expect_hang,
        has_fix: fix.is_some(),
    };
    let timeout = args.timeout.unwrap_or(if bug.expect_hang {
        TIMEOUT_FOR_A_HANG
    } else {
        TIMEOUT
    });
    let session = Session::open(
        &cargo.options_only(),
        Some(timeout),
        &StoreOption::default(),
    )?;
    let fix = fix
        .map(|fix| Fix::read(&session, &fix).with_context(|| format!("cannot use the fix `{fix}`")))
        .transpose()?;

    let catalog = Catalog::read(&Folder(&session.settings.workspace.root), "".as_ref()).ok();
    let trials = Trials {
        session: &session,
        observer: &mut session.witness(None),
        classifier: &Classifier::new(session.config.rules.clone(), false),
        catalog: catalog.as_ref(),
        bug: &bug,
        runs: args.runs.or(file.runs).map_or(RUNS, NonZeroU16::get),
        record: Vec::new(),
    };
    let record = trials.make(&test.to_string_lossy(), fix.as_ref())?;
    if process::interrupted() {
        return Ok(Exit::Interrupted);
    }

    let mut markdown = Vec::new();
    report::write_reproduction(&record, &mut markdown)?;
    if args.format == Format::Markdown {
        to_stdout(|out| out.write_all(&markdown))?;
    } else {
        to_stdout(|out| report::write_json(&record, out))?;
        console::say(&markdown);
    }
    Ok(if record.verdict == ReproVerdict::Reproduced {
        Exit::Success
    } else {
        Exit::Rejected
    })
}

fn symptom(pattern: &str) -> Result<Regex> {
    let regex = Regex::new(pattern)
        .map_err(|error| anyhow!("--expect is not a regular expression: {error}\n  fix: put a backslash before a literal ( [ {{ * + or ?"))?;
    ensure!(
        !regex.is_match(""),
        "--expect matches every error, so it describes none; quote some words of the bug's message"
    );
    Ok(regex)
}

struct Fix {
    repo: Repo,
    unfixed: Tree,
    fixed: Tree,
}

impl Fix {
    /// Only the fix's product code is taken: it must not make the failure vanish by editing the test.
    fn read(session: &Session, fix: &str) -> Result<Self> {
        let repo = session.repo()?;
        let unfixed = repo.working_tree()?;
        let whole = match std::fs::read(fix) {
            Ok(patch) => repo.patched(&unfixed, &patch)?,
            Err(_) => repo.tree_at(
                &repo
                    .base(Some(fix))
                    .context("there is no such file")?
                    .commit,
            )?,
        };
        let fixed = unfixed.edited(
            &Change::between(&whole, &unfixed, &whole.changed_paths(&unfixed))
                .new_tests_on_old_code(),
        );
        Ok(Self {
            repo,
            unfixed,
            fixed,
        })
    }
}
