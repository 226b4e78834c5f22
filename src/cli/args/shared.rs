//! The options that several commands have.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::app::StoreLocation;
use crate::model::Format;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    #[command(flatten)]
    pub views: Views,
    #[command(flatten)]
    pub store: StoreOption,
    /// Classify by the tests' names alone
    #[arg(long)]
    pub names_only: bool,
}

/// The formats that are wanted, and where.
#[derive(Clone, Debug, clap::Args)]
pub struct Views {
    /// What to print on stdout [default: grouped]
    #[arg(long, value_name = "KIND", value_enum)]
    pub format: Option<Format>,
    /// Also write a report to a file, such as junit=target/junit.xml; may be repeated
    #[arg(long = "output", value_name = "KIND=PATH", value_parser = parse_output)]
    pub outputs: Vec<(Format, PathBuf)>,
}

fn parse_output(text: &str) -> Result<(Format, PathBuf)> {
    let (kind, path) = (text.split_once('='))
        .filter(|(_, path)| !path.is_empty())
        .context("give a kind and a path, such as junit=target/junit.xml")?;
    ensure!(path != "-", "to print a report on stdout, use --format");
    let Some(format) = Format::from_str(kind, false)
        .ok()
        .filter(|it| *it != Format::None)
    else {
        let kinds = Format::value_variants()
            .iter()
            .filter(|it| **it != Format::None);
        let kinds = kinds.filter_map(|kind| Some(kind.to_possible_value()?.get_name().to_owned()));
        bail!("the kinds are {}", kinds.collect::<Vec<_>>().join(", "));
    };
    Ok((format, path.into()))
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct StoreOption {
    /// Directory for stored runs [default: failure-classify/ in cargo's target directory]
    #[arg(long, value_name = "DIR")]
    pub store: Option<PathBuf>,
}

impl StoreOption {
    pub fn location(&self) -> StoreLocation {
        StoreLocation(self.store.clone())
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ManifestOption {
    /// The Cargo.toml of the workspace, or of one of its packages
    #[arg(short, long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

/// How much to say, and whether in colour. The options are spelled as cargo's are.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Verbosity {
    /// Print a shorter summary
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Print every failure in the summary
    #[arg(short, long, action = clap::ArgAction::Count)]
    pub verbose: u8,
    /// When to use colour
    #[arg(long, value_name = "WHEN")]
    pub color: Option<clap::ColorChoice>,
}
