//! The commands that run no test.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::{ManifestOption, OutputOptions, StoreOption, Verbosity, Views};
use crate::model::{Cause, Class, Language};

#[derive(Clone, Debug, clap::Args)]
pub struct LogArgs {
    /// Logs, directories of JUnit files, Jenkins build URLs, or - for stdin [default: stdin]
    #[arg(value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
    /// Read only the output of this language's test runners [default: detect them]
    #[arg(long, value_parser = language_parser())]
    pub language: Option<Language>,
    /// Exit with 101 if there is a failure, and with 1 unless every run in the input has ended green
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub verbosity: Verbosity,
    #[command(flatten)]
    pub output: OutputOptions,
}

fn language_parser() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(["rust", "swift", "python", "go"])
        .try_map(|name| serde_json::from_value(name.into()))
}

#[derive(Clone, Debug, clap::Args)]
pub struct ExplainArgs {
    /// The failure's name or id, or a unique part of its name
    pub test: String,
    /// The run to read [default: the latest]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    /// Print only its culprit's patch, which `git apply -R` undoes
    #[arg(long)]
    pub patch: bool,
    #[command(flatten)]
    pub store: StoreOption,
}

#[derive(Clone, Debug, clap::Args)]
pub struct ReportArgs {
    /// A run's id, or the path of a full report [default: the latest run]
    pub run: Option<PathBuf>,
    /// Same as RUN
    #[arg(long = "run", value_name = "ID", conflicts_with = "run")]
    pub named_run: Option<PathBuf>,
    #[command(flatten)]
    pub views: Views,
    #[command(flatten)]
    pub store: StoreOption,
}

#[derive(Clone, Debug, clap::Args)]
pub struct HistoryArgs {
    /// Show only the tests whose ids contain this text
    pub test: Option<String>,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", value_enum, default_value_t)]
    pub format: HistoryFormat,
    #[command(flatten)]
    pub store: StoreOption,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum HistoryFormat {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["cause", "class", "remove"]).required(true).multiple(true))]
pub struct OverrideArgs {
    /// The failure's name or id, or a unique part of its name
    pub test: String,
    /// Its correct cause, such as PRODUCT_BUG, TEST_BUG, INFRASTRUCTURE or FLAKY
    #[arg(long, value_parser = named::<Cause>, requires = "why")]
    pub cause: Option<Cause>,
    /// Its correct class, such as ASSERTION_FAILURE or ENVIRONMENT_ERROR
    #[arg(long, value_parser = named::<Class>, requires = "why")]
    pub class: Option<Class>,
    /// Your reason, which reports show; needed with --cause or --class
    #[arg(long, value_name = "TEXT")]
    pub why: Option<String>,
    /// Remove the test's overrides
    #[arg(long, conflicts_with_all = ["cause", "class", "why", "run"])]
    pub remove: bool,
    /// The run that contains the failure [default: the latest]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    #[command(flatten)]
    pub store: StoreOption,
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

#[derive(Clone, Debug, clap::Args)]
pub struct DriftArgs {
    #[command(flatten)]
    pub manifest: ManifestOption,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", default_value = "json")]
    pub format: DriftFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum DriftFormat {
    /// The findings; the summary goes to stderr
    Json,
    /// The summary
    Human,
}

#[derive(Clone, Debug, clap::Args)]
pub struct TicketArgs {
    /// Only this failure, and those that share its error [default: every failure]
    pub test: Option<String>,
    /// Do not search: record in the configuration that TEST's ticket is this one, such as SHOP-7
    #[arg(long, value_name = "KEY", requires = "test")]
    pub link: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
    /// The run to read [default: the latest]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
    #[command(flatten)]
    pub store: StoreOption,
}

#[derive(Clone, Debug, clap::Args)]
pub struct MergeArgs {
    /// Each shard's report, from --format full or --output full=PATH
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub verbosity: Verbosity,
    #[command(flatten)]
    pub output: OutputOptions,
}

#[derive(Clone, Debug, clap::Args)]
pub struct SelfTestArgs {
    /// A filter on the rules' names, such as user:: for yours, and libtest's options, such as --list
    #[arg(value_name = "LIBTEST ARGS", allow_hyphen_values = true)]
    pub libtest_args: Vec<OsString>,
}

#[derive(Clone, Debug, clap::Args)]
pub struct SchemaArgs {
    /// The format to describe
    #[arg(value_enum, default_value_t)]
    pub format: JsonFormat,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum JsonFormat {
    /// The failing tests, by class
    #[default]
    Grouped,
    /// The whole record of a run
    Full,
}

#[derive(Clone, Debug, clap::Args)]
pub struct InitArgs {
    /// Also install a git hook that runs the tests whose inputs have changed [default: pre-commit]
    #[arg(long, value_enum, num_args = 0..=1, default_missing_value = "pre-commit")]
    pub hook: Option<crate::app::init::Hook>,
    #[command(flatten)]
    pub manifest: ManifestOption,
}
