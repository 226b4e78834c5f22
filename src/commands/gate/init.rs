//! `gate init`: take the inventory.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use jiff::ToSpan;

use crate::commands::Exit;
use crate::commands::console::{self, GREEN};
use crate::commands::place::StoreOption;
use crate::commands::session::{Session, today};
use crate::config::planes::{self, Listed};
use crate::gate::place;
use crate::model::{Freeze, Inventory, Placement, Plane, TestId};
use crate::process;
use crate::run::{self, Build, CargoArgs, Observer, Settings, Suite};
use crate::source::catalog::{Catalog, Unit};
use crate::text::count;

pub fn run(cargo: &CargoArgs) -> Result<Exit> {
    let session = Session::open(cargo, None, &StoreOption::default())?;
    let (settings, mut witness) = (&session.settings, session.witness(None));
    let repo = session.repo().context("the gate needs git")?;
    let suites = match run::build(settings, &mut witness)? {
        Build::Ready(suites) => suites,
        Build::Failed(_) => {
            bail!("the tests do not build, so they cannot be listed; mend the errors above first")
        }
        Build::Interrupted => return Ok(Exit::Interrupted),
    };
    let catalog = Catalog::read(&repo.working_tree()?, repo.workspace())?;
    let in_source: HashMap<_, _> = catalog.tests.iter().map(|test| (test.id(), test)).collect();

    let mut listed = Vec::new();
    let mut idle = Vec::new();
    for suite in &suites {
        for test in tests_of(suite, settings, &mut witness) {
            let listed_id = TestId::new(&suite.name, Some(&test));
            let id = Inventory::key(&listed_id);
            // Cases that an attribute generates are named under their function.
            let mut owners =
                std::iter::successors(Some(id.as_str()), |id| Some(id.rsplit_once("::")?.0));
            let source = owners.find_map(|id| in_source.get(id).copied());
            idle.extend(
                source
                    .filter(|source| place::plane(&catalog, source).is_none())
                    .map(|_| id.to_string()),
            );
            listed.push(Listed {
                id: listed_id,
                placement: placement(&catalog, source),
            });
        }
    }
    drop(witness);
    ensure!(
        !process::interrupted(),
        "interrupted; the inventory is unchanged"
    );

    // A test that this system or these features leave out is still in the source.
    let present: HashSet<_> = listed.iter().map(|it| &it.id).collect();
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
    let (added, dropped) = planes::update(&settings.workspace.root, &listed, &is_gone)?;
    if !idle.is_empty() {
        console::warning(&anyhow::anyhow!(
            "these tests seem to check nothing, and were put in the plane `fixture`:\n  {}",
            idle.join("\n  ")
        ));
    }
    let (file, tests) = (planes::FILE, count(listed.len(), "test"));
    console::say(
        format!(
            "{GREEN}      Listed{GREEN:#} {tests} in {file}: {added} added, {dropped} dropped\n"
        )
        .as_bytes(),
    );
    Ok(Exit::Success)
}

/// A custom harness might answer `--list` by running, so it is one entry.
fn tests_of(suite: &Suite, settings: &Settings, observer: &mut dyn Observer) -> Vec<String> {
    if !suite.is_libtest() && !suite.is_doctests() {
        return vec!["main".to_owned()];
    }
    let names = run::list(suite, settings, observer);
    let stable_names = suite.stable_names(&names);
    names
        .iter()
        .map(|name| stable_names.get(name.as_str()).unwrap_or(name).clone())
        .collect()
}

fn placement(catalog: &Catalog, source: Option<&Unit>) -> Placement {
    let until = today().saturating_add(Freeze::MOST_DAYS.days());
    let freeze = source.and_then(place::noise).map(|reason| Freeze {
        reason,
        until,
        signature: None,
    });
    let plane = match &freeze {
        Some(_) => Plane::Freeze,
        None => source
            .and_then(|source| place::plane(catalog, source))
            .unwrap_or(Plane::Fixture),
    };
    Placement {
        plane,
        freeze,
        line: 0,
    }
}
