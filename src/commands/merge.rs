//! `merge`: join the reports of shards.

use std::path::PathBuf;

use anyhow::Result;

use super::console::Voice;
use super::output::{OutputOptions, begin_storing};
use super::{Exit, remember};
use crate::{report, store};

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// Each shard's report, from --format full or --output full=PATH
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    voice: Voice,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: &Args) -> Result<Exit> {
    let detail = args.voice.adopt();
    let read = |file: &PathBuf| Ok((file.display().to_string(), store::read_report_file(file)?));
    let mut report = report::merge(args.files.iter().map(read).collect::<Result<_>>()?)?;
    let store = args.output.store.find().ok();
    let stored = begin_storing(store.clone());
    let _saving = (store.filter(|_| stored.is_some()))
        .map(|store| remember::from_elsewhere(&store, &mut report));
    let delivered = args.output.deliver(&mut report, stored, detail);
    Exit::after(&report, delivered)
}
