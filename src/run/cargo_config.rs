//! The cargo settings that the shim displaces, and that we must therefore apply ourselves.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_config2::{Config, ResolveOptions};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::Value;

use super::CargoArgs;
use super::config_layers::{Layer, Layers};

pub struct Displaced {
    /// The host and each target of the build.
    pub platforms: Vec<PlatformRunner>,
    /// Whether the build is for more than one target.
    pub is_multi_target: bool,
    pub rustdoc: Option<PathBuf>,
}

pub struct PlatformRunner {
    pub triple: String,
    /// The user's runner and its arguments. Empty if there is none.
    pub runner: Vec<OsString>,
    /// How `--config` spelled it. That beats the environment, and cargo lets only a value of the
    /// same type replace it.
    pub on_command_line: Option<Spelling>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    String,
    Array,
}

impl Displaced {
    pub fn read(args: &CargoArgs, host: Option<&str>, directory: &Path) -> Result<Self> {
        let mut options = ResolveOptions::default();
        if let Some(host) = host {
            options = options.host_triple(host);
        }
        let config = Config::load_with_options(directory, options)
            .context("cannot read cargo's configuration")?;
        let given = Layers::of_arguments(args.values("--config"), directory);
        let files = Layers::of_including_files(directory);
        // The command line beats the environment, and that beats the files.
        let setting = |key: &str| {
            let variable = format!("CARGO_BUILD_{}", key.to_uppercase());
            let in_files = || files.build(key).filter(|_| env::var_os(variable).is_none());
            given.build(key).or_else(in_files)
        };

        let mut asked: Vec<_> = args
            .values("--target")
            .map(|t| t.to_string_lossy().into_owned())
            .collect();
        if let (true, Some((_, targets))) = (asked.is_empty(), setting("target")) {
            asked = words(targets);
        }
        let mut targets = config.build_target_for_config(asked.iter().map(String::as_str))?;
        let is_multi_target = targets.len() > 1;
        // Tests of proc-macro crates run on the host, whatever the target.
        let host = config.host_triple()?;
        if !targets.iter().any(|target| target.triple() == host) {
            targets.extend(config.build_target_for_config([host])?);
        }

        let mut platforms = Vec::new();
        for target in &targets {
            let triple = target.triple().to_owned();
            let by_name = |key: &str| key == triple;
            let by_cfg = |key: &str| cfg_holds(key, &triple, &config);
            let named = given.runner(by_name);
            let in_files = || {
                let has_no_variable = env::var_os(runner_variable(&triple)).is_none();
                has_no_variable.then(|| files.runner(by_name).or_else(|| files.runner(by_cfg)))?
            };
            let runner = match named.or_else(|| given.runner(by_cfg)).or_else(in_files) {
                Some((layer, runner)) => command_line(layer, runner),
                None => (config.runner(target)?)
                    .map(|runner| [vec![runner.path.into()], runner.args].concat())
                    .unwrap_or_default(),
            };
            let on_command_line = named.map(|(_, runner)| match runner {
                Value::Array(_) => Spelling::Array,
                _ => Spelling::String,
            });
            platforms.push(PlatformRunner {
                triple,
                runner,
                on_command_line,
            });
        }
        let rustdoc = (env::var_os("RUSTDOC").map(PathBuf::from)).or_else(|| {
            let (layer, rustdoc) = setting("rustdoc")?;
            Some(layer.program(rustdoc.as_str()?))
        });
        Ok(Self {
            platforms,
            is_multi_target,
            rustdoc: rustdoc.or(config.build.rustdoc.clone()),
        })
    }
}

/// The variable that sets a target's runner.
pub fn runner_variable(triple: &str) -> String {
    let triple = triple.to_uppercase().replace(['-', '.'], "_");
    format!("CARGO_TARGET_{triple}_RUNNER")
}

fn command_line(layer: &Layer, runner: &Value) -> Vec<OsString> {
    let mut words = words(runner).into_iter();
    let program = words.next().map(|name| layer.program(&name).into());
    program.into_iter().chain(words.map(Into::into)).collect()
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        _ => value
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .map(str::to_owned)
            .collect(),
    }
}

fn cfg_holds(key: &str, triple: &str, config: &Config) -> bool {
    let Ok(platform @ Platform::Cfg(_)) = key.parse() else {
        return false;
    };
    let mut rustc = std::process::Command::from(config.rustc());
    let listing = rustc.args(["--print", "cfg", "--target", triple]).output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let cfgs: Vec<Cfg> = String::from_utf8_lossy(&listing)
        .lines()
        .flat_map(str::parse)
        .collect();
    platform.matches(triple, &cfgs)
}
