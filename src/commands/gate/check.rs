//! `gate check`: compare a patch's tests with the base's.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::base_tests::{self, Trial};
use crate::checkout::Repo;
use crate::classify::Classifier;
use crate::commands::output::{OutputOptions, begin_storing};
use crate::commands::session::{Session, parse_duration, today};
use crate::commands::staged::Staged;
use crate::commands::{Exit, console};
use crate::config::planes;
use crate::gate::{self, InventoryCheck};
use crate::model::{Base, GateReport};
use crate::run::{self, CargoArgs, Outcome};
use crate::source::Change;
use crate::{process, report};

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// The commit to compare with [default: HEAD if the tree has changes, else the merge base or the parent]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Check what is staged in git, and not the working tree
    #[arg(long)]
    staged: bool,
    /// Only read the code; build and run nothing
    #[arg(long = "static")]
    pub(super) is_static: bool,
    /// Also reject a test that `gate init` has not listed, and any change of plane
    #[arg(long)]
    strict: bool,
    /// Pass an intended change, by the digest that its rejection printed
    #[arg(long, value_name = "DIGEST")]
    approve: Option<String>,
    /// Stop a test binary after this long with no result
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: &Args, cargo: &CargoArgs) -> Result<Exit> {
    let mut session = Session::open(cargo, args.timeout, &args.output.store)?;
    let repo = session.repo().context("the gate needs git")?;
    let base = base(args, cargo, &repo)?;
    let at_base = repo.tree_at(&base.commit)?;
    let patched = if args.staged {
        repo.staged_tree()?
    } else {
        repo.working_tree()?
    };
    let change = Change::between(&at_base, &patched, &at_base.changed_paths(&patched));

    let workspace = repo.workspace();
    let inventory =
        planes::in_version(&at_base, workspace).context("cannot read the inventory at the base")?;
    let policy = InventoryCheck {
        at_base: &inventory,
        patched: &planes::in_version(&patched, workspace)?,
        file: &workspace.join(planes::FILE),
        is_strict: args.strict,
        today: today(),
    };
    let review = gate::review(&change, workspace, &policy)?;
    let mut findings = review.findings.clone();

    let _staged = (args.staged && !args.is_static)
        .then(|| Staged::enter(&mut session))
        .transpose()?;
    let mut stored = begin_storing(session.store.clone());
    let mut outcome = Outcome::default();
    if !args.is_static {
        let mut witness = session.witness(stored.as_mut());
        outcome = run::run_tests(&session.settings, &mut witness)?;
        let graft = patched.edited(&change.old_tests_on_new_code());
        findings.extend(base_tests::early_exits(&outcome));
        if graft != patched && !outcome.suites.is_empty() && !process::interrupted() {
            let trial = Trial {
                own: &outcome,
                review: &review,
                inventory: &inventory,
            };
            findings.extend(trial.run(&graft, &repo, &session.settings, &mut witness)?);
        }
    }

    let mut report = session.report(
        &outcome,
        &Classifier::new(session.config.rules.clone(), args.output.names_only),
    );
    report::apply_planes(&mut report, &inventory, policy.today, true);
    let digest = (!findings.is_empty()).then(|| gate::approval_digest(&findings));
    let approved = digest.is_some() && digest.as_deref() == args.approve.as_deref().map(str::trim);
    let is_rejected = digest.is_some() && !approved;
    if is_rejected
        && args
            .approve
            .as_deref()
            .is_some_and(|given| !given.trim().is_empty())
    {
        report
            .run
            .warnings
            .push("the digest given with --approve is not that of these findings".to_owned());
    }
    let gate = GateReport {
        base,
        findings,
        digest,
        approved,
    };
    report::add_findings(&mut report, gate, &inventory, workspace, &session.masker);

    let delivered = args.output.deliver(&mut report, stored, session.detail);
    if is_rejected {
        delivered.unwrap_or_else(|error| console::error(&error));
        return Ok(Exit::Rejected);
    }
    Exit::after(&report, delivered)
}

fn base(args: &Args, cargo: &CargoArgs, repo: &Repo) -> Result<Base> {
    if let Some(rev) = &args.base {
        return repo.base(Some(rev));
    }
    let mut filters = cargo.names().iter().filter_map(|name| name.to_str());
    if let Some(rev) = filters.find(|name| repo.base(Some(name)).is_ok()) {
        console::warning(&anyhow!(
            "`{rev}` is taken as a filter on the tests' names; to compare with that commit, \
             write `--base {rev}`"
        ));
    }
    repo.base(args.staged.then_some("HEAD"))
        .context("the gate has no commit to compare with")
}
