//! What a run is compared with: the base of a diagnosis, and the freezes that may excuse a failure.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::request::Request;
use crate::app::passes::configuration;
use crate::app::pipeline::Pipeline;
use crate::app::session::Session;
use crate::app::under_test::UnderTest;
use crate::changed::Passes;
use crate::config::planes;
use crate::git::Baseline;
use crate::lab::{Lab, Origin};
use crate::model::{Base, Inventory, TestId};
use crate::runner::Reporter;

/// Call it before any test runs. `named` is the base that an option or the configuration gives.
pub fn origin<'a>(
    request: &Request,
    named: Option<&str>,
    session: &'a Session<'_>,
    under_test: &UnderTest,
    lab: &mut Lab<'_>,
) -> Result<Origin<'a>> {
    let repo = session.repo()?;
    let mut earlier_base = None;
    let base = match (&request.accepted, named, &under_test.commit) {
        (Some(accepted), ..) => accepted.baseline.clone(),
        (None, Some(_), _) => Baseline::from(repo.base(named)?),
        (None, None, Some(commit)) => repo.base_of(commit)?.into(),
        (None, None, None) => {
            let base = repo.base(None)?;
            if let Some(doubt) = repo.doubt_about(&base) {
                session.recorder.warn(anyhow!(doubt));
            }
            earlier_base = repo.earlier_base(&base).map(Baseline::from);
            base.into()
        }
    };
    lab.ignored_files()?;
    Ok(Origin {
        repo,
        tree: under_test.tree(repo)?,
        head: under_test.head(),
        base,
        earlier_base,
    })
}

/// With a base, the change under test cannot freeze its own failures.
pub fn inventory(
    request: &Request,
    session: &Session<'_>,
    pipeline: &Pipeline,
) -> Result<Inventory> {
    if request.accepted.is_none() && request.base.is_none() {
        return planes::on_disk(&pipeline.root);
    }
    let at_base = || {
        let repo = session.repo()?;
        let tree = match &request.accepted {
            Some(accepted) => accepted.baseline.tree(repo)?,
            None => repo.tree_at(&repo.base(request.base.as_deref())?.commit)?,
        };
        planes::in_version(&tree, repo.workspace())
    };
    Ok(at_base().unwrap_or_else(|error| {
        if pipeline.root.join(planes::FILE).exists() {
            let problem = error.context("no freeze applies, since the base cannot be read");
            session.recorder.warn(problem);
        }
        Inventory::default()
    }))
}

/// Knows which tests are on record as passing at a base.
pub struct EarlierPasses<'a> {
    request: &'a Request,
    session: &'a Session<'a>,
    passes: Passes,
    /// Git's digest of the files of each commit that was asked about.
    trees: RefCell<HashMap<String, String>>,
}

impl<'a> EarlierPasses<'a> {
    pub fn new(request: &'a Request, session: &'a Session<'a>, passes: Passes) -> Self {
        Self {
            request,
            session,
            passes,
            trees: RefCell::default(),
        }
    }

    pub fn saw_pass(&self, base: &Base, test: &TestId) -> bool {
        if let Some(accepted) = &self.request.accepted {
            if let Some(failing) = &accepted.failing {
                return !failing.contains(test);
            }
            if !accepted.baseline.is_a_commit() || accepted.waived.contains(test.as_str()) {
                return false;
            }
        }
        let mut trees = self.trees.borrow_mut();
        let tree = trees.entry(base.commit.clone()).or_insert_with(|| {
            let digest = self
                .session
                .repo()
                .and_then(|repo| repo.digest_at(&base.commit));
            digest.unwrap_or_default()
        });
        (self.passes).saw_pass(tree, &configuration(&self.session.project.args), test)
    }
}
