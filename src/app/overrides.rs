//! `override`: record a person's correction of a class or a cause.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::locate::{config_root, load_config};
use super::session::today;
use super::{Status, StoreLocation, choose};
use crate::config;
use crate::model::{Cause, Class, Override};
use crate::process::masker;

pub struct Request {
    pub test: String,
    pub cause: Option<Cause>,
    pub class: Option<Class>,
    pub why: String,
    /// The id of the run that has the failure. With `None`, the latest.
    pub run: Option<String>,
    pub store: StoreLocation,
}

pub fn save(request: &Request) -> Result<Status> {
    let (root, why) = (config_root()?, request.why.trim());
    ensure!(!why.is_empty(), "--why is empty; give your reason");
    // The configuration is loaded for its patterns, which mask the reason.
    load_config(&root)?;
    let report = request.store.find()?.load(request.run.as_deref())?;
    let failure = choose::failure(&report, &request.test)?;
    ensure!(
        !failure.signature.is_empty(),
        "that run was stored without the signature that an override needs; run the tests again"
    );
    let correction = Override {
        test: failure.id.clone(),
        signature: failure.narrowest_signature().to_owned(),
        class: request.class,
        cause: request.cause,
        why: masker().mask(why).into_owned(),
        date: Some(today()),
    };
    config::save_override(&root, &correction)?;
    let (id, file) = (&failure.id, root.join(config::FILE));
    Ok(Status {
        verb: "Recorded",
        what: format!(
            "an override for this failure of `{id}` in {}",
            file.display()
        ),
    })
}

/// Removes a test's overrides. The test is looked for in the configuration and not in a run, since
/// it may pass by now.
pub fn remove(test: &str) -> Result<Status> {
    let root = config_root()?;
    let overrides = load_config(&root)?.overrides.into_iter();
    let ids: BTreeSet<_> = overrides.map(|correction| correction.test).collect();
    let ids: Vec<_> = ids.into_iter().collect();
    ensure!(
        !ids.is_empty(),
        "{} has no overrides, so there is nothing to remove",
        config::FILE
    );
    let id = choose::one_of(&ids, |id| (id, id), test, "overridden test")?;
    config::remove_overrides(&root, id)?;
    let file = root.join(config::FILE);
    Ok(Status {
        verb: "Removed",
        what: format!("the overrides of `{id}` in {}", file.display()),
    })
}
