//! `gate check`: compare a patch's tests with the base's.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow};

use crate::app::failed::remember;
use crate::app::history::Provenance;
use crate::app::pipeline::{Pipeline, keep};
use crate::app::session::{Session, SessionOptions, today};
use crate::app::staged::Staged;
use crate::config::planes;
use crate::git::Repo;
use crate::lab::{Place, Purpose, Scenario, failing_without_the_patch, run_base_tests};
use crate::model::{Base, GateReport, Level, Observation, Report};
use crate::policy::Policy;
use crate::process::{masker, must_stop};
use crate::runner::{Reporter, Selection};
use crate::source::Change;
use crate::{gate, report};

pub struct Request {
    pub base: Option<String>,
    pub staged: bool,
    /// Whether only to read the code.
    pub is_static: bool,
    pub is_strict: bool,
    pub is_lenient: bool,
    pub approve: Option<String>,
    pub names_only: bool,
}

impl Request {
    /// Builds and runs nothing.
    pub fn reading(base: Option<String>, is_lenient: bool) -> Self {
        Self {
            base,
            staged: false,
            is_static: true,
            is_strict: false,
            is_lenient,
            approve: None,
            names_only: false,
        }
    }
}

pub fn check(request: &Request, options: SessionOptions<'_>) -> Result<Report> {
    let mut session = super::open_workspace(options)?;
    session.repo().context("the gate needs git")?;
    let staged = request
        .staged
        .then(|| Staged::read(&mut session))
        .transpose()?;
    let repo = session.repo()?;
    let base = base(request, &session, repo)?;
    let at_base = repo.tree_at(&base.commit)?;
    let patched = staged.as_ref().map(|staged| Ok(staged.tree.clone()));
    let patched = patched.unwrap_or_else(|| repo.working_tree())?;
    let changed = at_base.changed_paths(&patched);
    let change = Change::between(&at_base, &patched, &changed);

    let workspace = repo.workspace();
    let inventory =
        planes::in_version(&at_base, workspace).context("cannot read the inventory at the base")?;
    let inventories = gate::InventoryCheck {
        at_base: &inventory,
        patched: &planes::in_version(&patched, workspace)?,
        file: &workspace.join(planes::FILE),
        is_strict: request.is_strict,
        today: today(),
    };
    let review = gate::review(&change, workspace, &inventories, &must_stop)?;
    let (mut findings, mut warnings) = (review.findings.clone(), Vec::new());

    let mut lab = session.lab();
    let staged = staged.as_ref().filter(|_| !request.is_static);
    let place = staged.map_or(Place::WorkingTree, Staged::place);
    let pipeline = Pipeline::of_place(&mut lab, place, request.names_only)?;
    session.recorder.begin(session.store.as_ref());
    let mut own = Observation::default();
    if !request.is_static {
        let graft = patched.edited(&change.old_tests_on_new_code());
        if graft != patched {
            lab.ignored_files()?;
        }
        own = lab.run(&Scenario {
            purpose: Purpose::Run,
            place,
            ..Scenario::default()
        })?;
        remember(&session, &own, &Selection::All, place, None);
        if let Some(staged) = staged {
            warnings = staged.check(&mut lab, repo, &own)?;
        }
        findings.extend(gate::early_exits(&own));
        if graft != patched && !own.suites.is_empty() && !own.was_stopped {
            let old = run_base_tests(&mut lab, &own, &patched, &graft)?;
            findings.extend(old.findings(&own, &review, &inventory, workspace));
            warnings.extend(old.warnings);
        }
        // A test with no assertion has a use if it fails without the patch.
        let idle = BTreeSet::from_iter(findings.iter().filter_map(gate::idle_test).cloned());
        let on_old_code = patched.edited(&change.new_tests_on_old_code());
        let useful = failing_without_the_patch(&mut lab, &own, idle, &on_old_code)?;
        findings.retain(|it| gate::idle_test(it).is_none_or(|id| !useful.contains(id)));
    }

    gate::sort(&mut findings);
    let digest = (!findings.is_empty()).then(|| gate::approval_digest(&findings));
    let given = request
        .approve
        .as_deref()
        .map(str::trim)
        .unwrap_or_default();
    let is_rejected = findings
        .iter()
        .any(|it| !request.is_lenient || it.level == Level::Block);
    let approved = digest.as_deref() == Some(given);
    if let Some(digest) = digest.as_ref().filter(|_| !approved && is_rejected) {
        let mismatch = "the digest given with --approve is not that of these findings";
        warnings.extend((!given.is_empty()).then(|| mismatch.to_owned()));
        warnings.push(format!(
            "if all of this is meant, a maintainer can pass it with --approve {digest}"
        ));
    }
    let mut analysis = pipeline.analyse_run(&session, &own, own.results());
    analysis.run.warnings.extend(warnings);
    analysis.run.warnings.extend(lab.leaks.conclude());
    (analysis.run.commit, analysis.run.staged) = (repo.head()?, request.staged);
    let gate = GateReport {
        base,
        findings,
        digest,
        approved,
        lenient: request.is_lenient,
    };
    report::add_findings(&mut analysis, gate, &inventory, workspace, masker());
    let provenance = (!request.is_static).then(|| Provenance::new(&own, &analysis));
    let policy = Policy {
        allow: &[],
        inventory: &inventory,
        today: inventories.today,
        is_approved: approved,
        is_lenient: request.is_lenient,
        ran_everything: own.ran_everything(),
    };
    let report = pipeline.conclude(analysis, Some(&policy));
    let store = session.store.as_ref();
    Ok(keep(report, provenance.as_ref(), store, &session.recorder))
}

fn base(request: &Request, session: &Session<'_>, repo: &Repo) -> Result<Base> {
    if let Some(rev) = &request.base {
        return repo.base(Some(rev));
    }
    let mut filters = (session.project.args.names().iter()).filter_map(|name| name.to_str());
    if let Some(rev) = filters.find(|name| repo.base(Some(name)).is_ok()) {
        session.recorder.warn(anyhow!(
            "`{rev}` is taken as a filter on the tests' names; to compare with that commit, \
             write `--base {rev}`"
        ));
    }
    let base = repo.base(request.staged.then_some("HEAD"));
    let base = base.context("the gate has no commit to compare with")?;
    if let Some(doubt) = repo.doubt_about(&base) {
        session.recorder.warn(anyhow!(doubt));
    }
    Ok(base)
}
