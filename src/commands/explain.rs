//! `explain`: all that is known about one failure of a stored run.

use anyhow::Result;

use super::output::to_stdout;
use super::place::StoreOption;
use super::{Exit, choose};
use crate::report::write_failure;

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// The failure's name or id, or a part of the name that no other has
    test: String,
    /// The run to read [default: the latest]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

pub fn run(args: &Args) -> Result<Exit> {
    let store = args.store.find()?;
    let report = store.load(args.run.as_deref())?;
    let id = report.run.id.as_deref().unwrap_or_default();
    let failure = choose::failure(&report, &args.test)?;
    to_stdout(|out| write_failure(&report, failure, &store.output_path(id), out))?;
    Ok(Exit::Success)
}
