//! `gate check`: compare a patch's tests with the base's.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow};

use crate::app::failed::remember;
use crate::app::history::Provenance;
use crate::app::passes;
use crate::app::pipeline::{Pipeline, keep};
use crate::app::session::{Session, SessionOptions, today};
use crate::app::under_test::{Subject, UnderTest};
use crate::config::planes;
use crate::git::{Baseline, Repo};
use crate::lab::{Place, Purpose, Scenario, failing_without_the_patch, run_base_tests};
use crate::model::{Base, GateReport, Observation, Report, Snapshot};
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
    /// A request that only reads the code, and builds and runs nothing.
    pub fn reading(is_lenient: bool) -> Self {
        Self {
            base: None,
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
    let subject = if request.staged {
        Subject::Staged
    } else {
        Subject::WorkingTree
    };
    let under_test = UnderTest::resolve(&mut session, &subject)?;
    let base = base(request, &session, session.repo()?)?;
    compare(request, &session, &under_test, &base.into())
}

/// The check itself, against this baseline whatever the request names.
pub(in crate::app) fn compare(
    request: &Request,
    session: &Session<'_>,
    under_test: &UnderTest,
    baseline: &Baseline,
) -> Result<Report> {
    let repo = session.repo()?;
    let (at_base, patched) = (baseline.tree(repo)?, under_test.tree(repo)?);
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
    let place = if request.is_static {
        Place::WorkingTree
    } else {
        under_test.place()
    };
    let pipeline = Pipeline::of_place(session, &mut lab, place, request.names_only)?;
    session.recorder.begin(session.store.as_ref());
    let mut own = Observation::default();
    if !request.is_static {
        let graft = patched.edited(&change.old_tests_on_new_code());
        if graft != patched {
            lab.ignored_files()?;
        }
        lab.book = passes::open(
            session,
            &pipeline.config.changed,
            under_test.digest(),
            false,
        );
        own = lab.run(&Scenario {
            purpose: Purpose::Run,
            place,
            ..Scenario::default()
        })?;
        remember(session, &own, &Selection::All, place, None, false);
        passes::save(
            session,
            &mut lab,
            &own,
            &Selection::All,
            under_test.digest(),
        );
        warnings = under_test.check(&mut lab, session, &own)?;
        findings.extend(gate::early_exits(&own));
        if graft != patched && !own.suites.is_empty() && !own.was_stopped {
            let old = run_base_tests(&mut lab, &own, &patched, &graft)?;
            findings.extend(old.findings(&own, &review, &inventory, workspace));
            warnings.extend(old.kept_from_running(&review));
            warnings.extend(old.warnings);
        }
        // A test with no assertion has a use if it fails without the patch.
        let idle = findings.iter().filter_map(gate::idle_test);
        let idle: BTreeSet<_> = idle.cloned().collect();
        let on_old_code = patched.edited(&change.new_tests_on_old_code());
        let useful = failing_without_the_patch(&mut lab, &own, idle, &on_old_code)?;
        findings.retain(|finding| gate::idle_test(finding).is_none_or(|id| !useful.contains(id)));
    }

    gate::arrange(&mut findings);
    let mut digest = None;
    if !findings.is_empty() {
        digest = Some(gate::approval_digest(&findings));
    }
    let given = request.approve.as_deref().unwrap_or_default().trim();
    let approved = digest.as_deref() == Some(given);
    let mut analysis = pipeline.analyse_run(session, &own, &Selection::All, own.results());
    analysis.run.warnings.extend(warnings);
    analysis.run.warnings.extend(lab.leaks.conclude());
    (analysis.run.commit, analysis.run.staged) = (repo.head()?, request.staged);
    let gate = GateReport {
        base: baseline.base.clone(),
        findings,
        digest: digest.clone(),
        approved,
        lenient: request.is_lenient,
    };
    report::add_findings(&mut analysis, gate, &inventory, workspace, masker());
    let mut provenance = None;
    if !request.is_static {
        provenance = Some(Provenance::new(&own, &analysis));
    }
    let policy = Policy {
        allow: &[],
        inventory: &inventory,
        today: inventories.today,
        is_approved: approved,
        is_lenient: request.is_lenient,
        ran_everything: own.ran_everything(),
    };
    let mut report = pipeline.conclude(analysis, Some(&policy));
    if let Some(digest) = digest
        && report.is_rejected()
    {
        let warnings = &mut report.run.warnings;
        if !given.is_empty() {
            warnings
                .push("the digest given with --approve is not that of these findings".to_owned());
        }
        warnings.push(format!(
            "if all of this is meant, a maintainer can pass it with --approve {digest}"
        ));
    }
    let store = session.store.as_ref();
    Ok(keep(report, provenance.as_ref(), store, &session.recorder))
}

/// The commit to compare with: the one that was named, `HEAD` for what is staged, or else the start
/// of the branch.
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
    let no_base = "the gate has no commit to compare with";
    if request.staged {
        return repo.base(Some("HEAD")).context(no_base);
    }
    let base = repo.start_of_branch().context(no_base)?;
    if let Some(doubt) = repo.doubt_about_the_start(&base) {
        session.recorder.warn(anyhow!(doubt));
    }
    Ok(base)
}
