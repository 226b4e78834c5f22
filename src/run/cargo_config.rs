//! The cargo settings that the shim displaces, and that we must therefore apply ourselves.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_config2::{Config, ResolveOptions};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::{Table, Value};

use super::CargoArgs;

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
        // The last one given wins.
        let mut overrides: Vec<_> = args
            .values("--config")
            .filter_map(|given| Override::read(given, directory))
            .collect();
        overrides.reverse();

        let mut asked: Vec<_> = args
            .values("--target")
            .map(|t| t.to_string_lossy().into_owned())
            .collect();
        if asked.is_empty() {
            asked = overrides
                .iter()
                .find_map(|o| o.build("target"))
                .map(words)
                .unwrap_or_default();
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
            let given = overrides.iter().find_map(|o| o.runner(&triple, &config));
            platforms.push(match given {
                Some(given) => given,
                None => {
                    let runner = config.runner(target)?;
                    let runner = runner.map(|r| [vec![r.path.into()], r.args].concat());
                    PlatformRunner {
                        triple,
                        runner: runner.unwrap_or_default(),
                        on_command_line: None,
                    }
                }
            });
        }
        let given_rustdoc = overrides
            .iter()
            .find_map(|o| Some(o.program(o.build("rustdoc")?.as_str()?)));
        let rustdoc = std::env::var_os("RUSTDOC")
            .map(PathBuf::from)
            .or(given_rustdoc);
        Ok(Self {
            platforms,
            is_multi_target,
            rustdoc: rustdoc.or(config.build.rustdoc.clone()),
        })
    }
}

/// One `--config` argument, which `cargo_config2` does not read.
struct Override {
    table: Table,
    /// What its relative paths start from.
    base: PathBuf,
}

impl Override {
    /// One that cannot be read is left for cargo to refuse.
    fn read(given: &OsStr, directory: &Path) -> Option<Self> {
        let file = directory.join(given);
        let (text, base) = match std::fs::read_to_string(&file) {
            Ok(text) => (text, file.ancestors().nth(2).unwrap_or(directory)),
            Err(_) => (given.to_str()?.to_owned(), directory),
        };
        Some(Self {
            table: text.parse().ok()?,
            base: base.to_owned(),
        })
    }

    fn build(&self, key: &str) -> Option<&Value> {
        self.table.get("build")?.get(key)
    }

    fn runner(&self, triple: &str, config: &Config) -> Option<PlatformRunner> {
        let targets = self.table.get("target")?.as_table()?;
        let by_name = targets.get(triple).and_then(|target| target.get("runner"));
        let by_cfg = || {
            targets.iter().find_map(|(key, target)| {
                target
                    .get("runner")
                    .filter(|_| cfg_holds(key, triple, config))
            })
        };
        let mut runner = words(by_name.or_else(by_cfg)?).into_iter();
        let program = self.program(&runner.next()?).into_os_string();
        Some(PlatformRunner {
            triple: triple.to_owned(),
            runner: [program]
                .into_iter()
                .chain(runner.map(OsString::from))
                .collect(),
            on_command_line: by_name.map(|v| {
                if v.is_array() {
                    Spelling::Array
                } else {
                    Spelling::String
                }
            }),
        })
    }

    /// A bare name is looked up on `PATH`.
    fn program(&self, name: &str) -> PathBuf {
        if name.contains(std::path::is_separator) {
            self.base.join(name)
        } else {
            name.into()
        }
    }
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
