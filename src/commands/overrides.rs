//! `override`: record a person's correction of a class or a cause.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::Exit;
use super::choose::{self, Candidate};
use super::console::{self, GREEN};
use super::place::{StoreOption, config_root};
use crate::config::{self, Config};
use crate::model::{Cause, Class, Override};
use crate::text::Masker;
use crate::text::escape::printable;

#[derive(Clone, Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["cause", "class", "remove"]).required(true).multiple(true))]
pub struct Args {
    /// The failure's name or id, or a part of the name that no other has
    test: String,
    /// Why it really fails, such as PRODUCT_BUG, TEST_BUG, INFRASTRUCTURE or FLAKY
    #[arg(long, value_parser = named::<Cause>, requires = "why")]
    cause: Option<Cause>,
    /// What it really looks like, such as ASSERTION_FAILURE or ENVIRONMENT_ERROR
    #[arg(long, value_parser = named::<Class>, requires = "why")]
    class: Option<Class>,
    /// Your reason, which reports show; needed with --cause or --class
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Remove the test's overrides
    #[arg(long, conflicts_with_all = ["cause", "class", "why", "run"])]
    remove: bool,
    /// The run that holds the failure [default: the latest]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

/// Reads a class or a cause in any case, with hyphens, spaces or underscores.
fn named<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    let name = name.trim().to_uppercase().replace(['-', ' '], "_");
    T::deserialize(name.into_deserializer()).map_err(|error: value::Error| {
        let error = error.to_string();
        let known = error.rsplit_once(", expected ");
        format!("use {}", known.map_or(&*error, |(_, known)| known))
    })
}

pub fn run(args: &Args) -> Result<Exit> {
    let root = config_root()?;
    let (verb, what) = if args.remove {
        ("Removed", remove(&root, &args.test)?)
    } else {
        ("Recorded", save(&root, args)?)
    };
    let text = format!("{what} in {}", root.join(config::FILE).display());
    console::say(format!("{GREEN}{verb}{GREEN:#} {}\n", printable(&text)).as_bytes());
    Ok(Exit::Success)
}

fn save(root: &Path, args: &Args) -> Result<String> {
    let why = args.why.as_deref().unwrap_or_default().trim();
    ensure!(!why.is_empty(), "--why is empty; give your reason");
    let report = args.store.find()?.load(args.run.as_deref())?;
    let failure = choose::failure(&report, &args.test)?;
    ensure!(
        !failure.signature.is_empty(),
        "that run was stored without the signature that an override needs; run the tests again"
    );
    let correction = Override {
        test: failure.id.clone(),
        signature: failure.signature.clone(),
        class: args.class,
        cause: args.cause,
        why: Masker::from_env().mask(why).into_owned(),
        date: Some(super::session::today()),
    };
    config::save_override(root, &correction)?;
    Ok(format!("an override for this failure of `{}`", failure.id))
}

/// Looks in the configuration and not in a run, since the test may pass by now.
fn remove(root: &Path, wanted: &str) -> Result<String> {
    let overrides = Config::load(root)?.overrides;
    let ids: BTreeSet<&str> = overrides.iter().map(|o| o.test.as_str()).collect();
    ensure!(
        !ids.is_empty(),
        "{} has no overrides, so there is nothing to remove",
        config::FILE
    );
    let candidate = |id| Candidate {
        name: id,
        id,
        value: id,
    };
    let candidates: Vec<_> = ids.into_iter().map(candidate).collect();
    let id = choose::one_of(&candidates, wanted, "overridden test")?;
    config::remove_overrides(root, id)?;
    Ok(format!("the overrides of `{id}`"))
}
