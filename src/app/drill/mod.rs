//! `drill`: plant failures in a copy, and check that they are caught.

use anyhow::{Context, Result, bail, ensure};

use super::pipeline::Pipeline;
use super::session::{Session, SessionOptions};
use crate::cargo::{CargoArgs, Workspace};
use crate::git::{Repo, Tree};
use crate::lab::{Place, Scenario, Slot};
use crate::model::{Class, Drill, DrillCheck, Edits, Files, Report, Snapshot, Target, TargetKind};
use crate::process::resolved;
use crate::runner::Selection;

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

pub fn run(options: SessionOptions<'_>) -> Result<Drill> {
    let mut session = Session::open(options)?;
    let repo = session
        .repo()
        .context("drill needs git, to make its copy")?;
    let (package, tree) = plant(repo, &session.project.args)?;
    let args = &mut session.project.args;
    *args = args.options_only().without_packages();
    args.push("--package", Some(package.as_str().into()));
    let observation = session.lab().run(&Scenario {
        place: Place::sandbox(Slot::Work, &tree),
        targets: vec![Target::new(&package, TargetKind::Test, TARGET)],
        ..Scenario::default()
    })?;
    ensure!(
        observation.build_errors.is_empty(),
        "{package} does not build, so nothing could be planted in it; fix that first"
    );
    let pipeline = Pipeline::new(
        session.config.clone(),
        &session.project.workspace.root,
        false,
    );
    let analysis = pipeline.analyse_run(
        &session,
        &observation,
        &Selection::All,
        observation.results(),
    );
    Ok(check(&pipeline.conclude(analysis, None)))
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
    let Some(package) = package else {
        let members = metadata.workspace_packages().into_iter();
        let names: Vec<_> = members.map(|member| member.name.as_str()).collect();
        bail!(
            "the drill needs a package of this workspace; name one with -p: {}",
            names.join(", ")
        );
    };
    let full_path = resolved(package.manifest_path.as_ref());
    let outside = format!(
        "{} is outside the repository; name another package with -p",
        package.name
    );
    let manifest = full_path
        .strip_prefix(repo.root())
        .context(outside)?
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

fn check(report: &Report) -> Drill {
    let checks = PLANTED.map(|(test, expected)| {
        let found = report
            .per_test_analysis
            .iter()
            .find(|failure| failure.name == test);
        DrillCheck {
            test,
            expected,
            found: found.map(|found| found.class),
            rule: found.and_then(|found| Some(found.evidence.first()?.source.clone())),
        }
    });
    let all_in_place = checks
        .iter()
        .all(|check| check.found == Some(check.expected));
    let control_passed = report.summary.passed == 1;
    Drill {
        passed: report.is_red() && all_in_place && control_passed,
        run_is_red: report.is_red(),
        checks: checks.into(),
    }
}
