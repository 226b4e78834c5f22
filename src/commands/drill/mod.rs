//! `drill`: plant failures in a copy, and check that they are caught.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::Exit;
use super::console::{self, GREEN, RED};
use super::output::to_stdout;
use super::place::StoreOption;
use super::session::{Session, parse_duration};
use crate::checkout::{Repo, Tree};
use crate::classify::Classifier;
use crate::experiment::{Bench, Slot};
use crate::model::{Class, Edits, Ending, Files, Report};
use crate::run::{self, CargoArgs, Workspace};
use crate::text::escape::printable;
use crate::{process, report};

const TARGET: &str = "failure_classify_drill";
const SOURCE: &str = include_str!("planted.rs.txt");
const PLANTED: [(&str, Class); 6] = [
    ("variable", Class::PreconditionMissing),
    ("port", Class::EnvironmentError),
    ("privilege", Class::IoBackend),
    ("fixture", Class::TestScaffold),
    ("bad_input", Class::ExpectedFailure),
    ("sum", Class::AssertionFailure),
];

#[derive(Clone, Debug, clap::Args)]
#[command(override_usage = "cargo failure-classify drill [OPTIONS] [CARGO TEST ARGS]")]
pub struct Args {
    /// Stop the planted tests after this long with no result
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    passed: bool,
    run_is_red: bool,
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
struct Check<'a> {
    test: &'a str,
    expected: Class,
    /// Null if the failure was not reported.
    found: Option<Class>,
    rule: Option<&'a str>,
}

pub fn run(args: &Args, cargo: &CargoArgs) -> Result<Exit> {
    let session = Session::open(cargo, args.timeout, &StoreOption::default())?;
    let repo = session
        .repo()
        .context("drill needs git, to make its copy")?;
    let (package, tree) = plant(&repo, cargo)?;
    let bench = Bench::with(&tree, Slot::Patched, &repo, &session.settings)?;
    let selector = ["--package", &package, "--test", TARGET].map(str::to_owned);
    let mut settings = bench.settings.clone();
    settings.args = settings
        .args
        .options_only()
        .without(&["--all", "--exclude", "--package", "--workspace"])
        .selecting(&selector);
    let outcome = run::run_tests(&settings, &mut session.witness(None))?;
    if process::interrupted() {
        return Ok(Exit::Interrupted);
    }
    if outcome
        .results
        .failures
        .iter()
        .any(|failure| failure.ending == Ending::BuildError)
    {
        bail!("{package} does not build, so nothing could be planted in it; mend that first");
    }

    let classifier = Classifier::new(session.config.rules.clone(), false);
    let report = session.report(&outcome, &classifier);
    let verdict = Verdict::of(&report);
    to_stdout(|out| report::write_json(&verdict, out))?;
    console::say(verdict.to_string().as_bytes());
    Ok(if verdict.passed {
        Exit::Success
    } else {
        Exit::Rejected
    })
}

/// Adds the planted tests to the package that `-p` names, or else to the first.
fn plant(repo: &Repo, cargo: &CargoArgs) -> Result<(String, Tree)> {
    let metadata = Workspace::metadata(cargo)?;
    let package = match cargo.values("--package").last() {
        Some(name) => metadata
            .workspace_packages()
            .into_iter()
            .find(|package| *package.name == *name.to_string_lossy()),
        None => metadata.workspace_default_packages().into_iter().next(),
    };
    let package = package.with_context(|| {
        let members = metadata.workspace_packages().into_iter();
        let names: Vec<_> = members.map(|member| member.name.as_str()).collect();
        format!(
            "the drill needs a package of this workspace; name one with -p: {}",
            names.join(", ")
        )
    })?;
    let manifest = package
        .manifest_path
        .canonicalize()?
        .strip_prefix(repo.root())
        .with_context(|| {
            format!(
                "{} is outside the repository; name another package with -p",
                package.name
            )
        })?
        .to_owned();
    let tree = repo.working_tree()?;
    let text = tree.text(&manifest).with_context(|| {
        format!(
            "git ignores {}, so no copy has it; name another package with -p",
            manifest.display()
        )
    })?;
    ensure!(
        !text.contains(TARGET),
        "{} has a target called {TARGET} already; rename it",
        package.name
    );
    // Named in the manifest, since the package may have turned off the search for tests.
    let text = format!("{text}\n[[test]]\nname = \"{TARGET}\"\npath = \"tests/{TARGET}.rs\"\n");
    let source = manifest
        .with_file_name("tests")
        .join(format!("{TARGET}.rs"));
    let edits = Edits::from([(manifest, Some(text.into())), (source, Some(SOURCE.into()))]);
    Ok((package.name.to_string(), tree.edited(&edits)))
}

impl<'a> Verdict<'a> {
    fn of(report: &'a Report) -> Self {
        let check = |(test, expected)| {
            let found = report
                .per_test_analysis
                .iter()
                .find(|found| found.name == test);
            let rule = found.and_then(|found| Some(found.evidence.first()?.source.as_str()));
            Check {
                test,
                expected,
                found: found.map(|found| found.class),
                rule,
            }
        };
        let checks: Vec<_> = PLANTED.into_iter().map(check).collect();
        let all_in_place = checks
            .iter()
            .all(|check| check.found == Some(check.expected));
        let control_passed = report.summary.passed == 1;
        Self {
            passed: report.is_red() && all_in_place && control_passed,
            run_is_red: report.is_red(),
            checks,
        }
    }
}

impl std::fmt::Display for Verdict<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for Check {
            test,
            expected,
            found,
            rule,
        } in &self.checks
        {
            let rule = printable(rule.unwrap_or_default());
            match found {
                Some(found) if found == expected => {
                    writeln!(f, "{GREEN}      Caught{GREEN:#} {expected} ({test})")
                }
                Some(found) => writeln!(
                    f,
                    "{RED}   Misplaced{RED:#} {expected} ({test}): the rule `{rule}` made it {found}"
                ),
                None => writeln!(
                    f,
                    "{RED}      Missed{RED:#} {expected} ({test}): it was not reported"
                ),
            }?;
        }
        match (self.passed, self.run_is_red) {
            (true, _) => writeln!(
                f,
                "{GREEN}      PASSED{GREEN:#} the run went red, and each failure is in its class"
            ),
            (false, true) => writeln!(
                f,
                "{RED}      FAILED{RED:#} check your rules in .config/failure-classify.toml"
            ),
            (false, false) => writeln!(
                f,
                "{RED}      FAILED{RED:#} the run stayed green; check the target runner in cargo's configuration"
            ),
        }
    }
}
