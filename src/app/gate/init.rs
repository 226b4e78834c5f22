//! `gate init`: take the inventory.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use jiff::ToSpan;

use crate::app::Status;
use crate::app::session::{SessionOptions, today};
use crate::config::planes::{self, Listed};
use crate::gate::place;
use crate::lab::{Lab, Place};
use crate::model::{Freeze, Inventory, Placement, Plane, TestId};
use crate::process;
use crate::runner::{Harness, Reporter, Suite};
use crate::source::catalog::{Catalog, Unit};
use crate::text::count;

pub fn init(options: SessionOptions<'_>) -> Result<Status> {
    let session = super::open_workspace(options)?;
    let repo = session.repo().context("the gate needs git")?;
    let mut lab = session.lab();
    let built = lab.build(Place::WorkingTree, &[])?;
    ensure!(
        built.errors.is_empty(),
        "the tests do not build, so they cannot be listed; fix the errors above first"
    );
    let catalog = Catalog::read(&repo.working_tree()?, repo.workspace())?;
    let in_source: HashMap<_, _> = catalog.tests.iter().map(|test| (test.id(), test)).collect();

    let mut listed = Vec::new();
    let mut idle = Vec::new();
    for suite in &built.suites {
        for listed_id in tests_of(suite, &lab) {
            let id = Inventory::key(&listed_id);
            // Cases that an attribute generates are named under their function.
            let mut name = id.as_str();
            while !in_source.contains_key(name)
                && let Some((owner, _)) = name.rsplit_once("::")
            {
                name = owner;
            }
            let source = in_source.get(name).copied();
            if let Some(source) = source
                && place::plane(&catalog, source).is_none()
            {
                idle.push(id.to_string());
            }
            listed.push(Listed {
                id: listed_id,
                placement: placement(&catalog, source),
            });
        }
    }
    ensure!(
        !process::interrupted(),
        "interrupted; the inventory is unchanged"
    );

    // A test that this system or these features leave out is still in the source.
    let present: HashSet<_> = listed.iter().map(|test| &test.id).collect();
    let is_conditional = |id: &str| {
        in_source
            .get(id)
            .is_some_and(|test| !test.conditions.is_empty())
    };
    let is_gone = |id: &TestId| {
        let is_case_of_conditional = id
            .rsplit_once("::")
            .is_some_and(|(owner, _)| is_conditional(owner));
        !present.contains(id)
            && !in_source.contains_key(&Inventory::key(id))
            && !is_case_of_conditional
    };
    let (added, dropped) = planes::update(&session.project.workspace.root, &listed, &is_gone)?;
    if !idle.is_empty() {
        session.recorder.warn(anyhow::anyhow!(
            "these tests seem to check nothing, and were put in the plane `fixture`:\n  {}",
            idle.join("\n  ")
        ));
    }
    let (file, tests) = (planes::FILE, count(listed.len(), "test"));
    Ok(Status {
        verb: "Listed",
        what: format!("{tests} in {file}: {added} added, {dropped} dropped"),
    })
}

/// The ids of the suite's tests. A custom harness is one entry, since it might answer `--list` by
/// running.
fn tests_of(suite: &Suite, lab: &Lab<'_>) -> Vec<TestId> {
    if suite.harness == Harness::Custom {
        return vec![TestId::new(&suite.name, Some("main"))];
    }
    lab.list(suite);
    suite.tests().into_iter().map(|(id, _)| id).collect()
}

/// Where a test goes in a new inventory. One whose source marks it as noise is frozen.
fn placement(catalog: &Catalog, source: Option<&Unit>) -> Placement {
    let mut placement = Placement {
        plane: Plane::Fixture,
        freeze: None,
        line: 0,
    };
    let Some(source) = source else {
        return placement;
    };
    if let Some(reason) = place::noise(source) {
        placement.plane = Plane::Freeze;
        placement.freeze = Some(Freeze {
            reason,
            until: today().saturating_add(Freeze::MAX_DAYS.days()),
            signature: None,
            at: None,
        });
    } else if let Some(plane) = place::plane(catalog, source) {
        placement.plane = plane;
    }
    placement
}
