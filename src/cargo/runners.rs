//! The cargo settings that the shim displaces, and that we must therefore apply ourselves.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_config2::{Config, ResolveOptions, TargetTripleRef};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::Value;

use super::CargoArgs;
use super::layers::Layers;

/// The runners and the rustdoc that the user has set.
#[derive(Default)]
pub struct UserRunnerConfig {
    /// The host and each target of the build.
    pub platforms: Vec<PlatformRunner>,
    /// Whether the build is for more than one target.
    pub is_multi_target: bool,
    pub rustdoc: Option<PathBuf>,
    layers: Layers,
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

impl UserRunnerConfig {
    pub fn read(args: &CargoArgs, host: Option<&str>, directory: &Path) -> Result<Self> {
        let mut options = ResolveOptions::default();
        if let Some(host) = host {
            options = options.host_triple(host);
        }
        let config = Config::load_with_options(directory, options)
            .context("cannot read cargo's configuration")?;
        let layers = Layers::read(args, directory);

        let mut asked: Vec<_> = args
            .values("--target")
            .map(|t| t.to_string_lossy().into_owned())
            .collect();
        if let (true, Some(targets)) = (asked.is_empty(), layers.get(&["build", "target"])) {
            asked = targets.targets();
        }
        let targets = config.build_target_for_config(asked.iter().map(String::as_str))?;
        let mut platforms = Vec::new();
        for target in &targets {
            platforms.push(PlatformRunner::new(target, true, &layers, &config)?);
        }
        // Tests of proc-macro crates run on the host, whatever the target.
        let host = config.host_triple()?;
        if !targets.iter().any(|target| target.triple() == host) {
            platforms.push(PlatformRunner::new(&host.into(), false, &layers, &config)?);
        }
        let configured = || layers.get(&["build", "rustdoc"])?.program();
        let rustdoc = env::var_os("RUSTDOC").map(Into::into).or_else(configured);
        Ok(Self {
            platforms,
            is_multi_target: targets.len() > 1,
            rustdoc,
            layers,
        })
    }

    /// The value that tests would see if the shim had not set this variable.
    pub fn displaced_variable(&self, name: &OsStr) -> Option<OsString> {
        env::var_os(name).or_else(|| self.layers.configured_variable(name.to_str()?))
    }
}

impl PlatformRunner {
    /// A runner that names the triple beats one for a `cfg`, wherever each is set.
    fn new(
        target: &TargetTripleRef<'_>,
        takes_flags: bool,
        layers: &Layers,
        config: &Config,
    ) -> Result<Self> {
        let triple = target.triple();
        let runner_for = |key: &str| layers.get(&["target", key, "runner"]);
        let named = runner_for(triple);
        let on_command_line = (named.as_ref())
            .filter(|runner| runner.is_on_command_line)
            .map(|runner| match runner.value {
                Value::Array(_) => Spelling::Array,
                _ => Spelling::String,
            });
        let mut conditions = layers.target_conditions();
        conditions.retain(|key| named.is_none() && runner_for(key).is_some());
        let mut of_custom_target = None;
        if !conditions.is_empty() {
            let cfgs = if takes_flags {
                cfgs_under_rustflags(triple, layers, config)
            } else {
                cfgs(triple, &[], config)
            };
            conditions.retain(|key| !cfgs.is_empty() && holds(key, triple, &cfgs));
            if cfgs.is_empty() {
                of_custom_target = config.runner(target)?;
            }
        }
        ensure!(
            conditions.len() < 2,
            "cargo's configuration has several runners for {triple}, under {}; keep one",
            Vec::from_iter(conditions).join(" and ")
        );
        let runner = named.or_else(|| runner_for(conditions.first()?));
        let runner = (runner.map(|it| it.command_line()))
            .or(of_custom_target.map(|it| [vec![it.path.into()], it.args].concat()));
        Ok(Self {
            triple: triple.to_owned(),
            runner: runner.unwrap_or_default(),
            on_command_line,
        })
    }
}

/// Flags can set a `cfg`, and a `cfg` can set flags. Like cargo, this goes round once.
fn cfgs_under_rustflags(triple: &str, layers: &Layers, config: &Config) -> Vec<Cfg> {
    let first_flags = rustflags(triple, &[], layers);
    let first = cfgs(triple, &first_flags, config);
    match rustflags(triple, &first, layers) {
        flags if flags == first_flags => first,
        flags => cfgs(triple, &flags, config),
    }
}

fn rustflags(triple: &str, cfgs: &[Cfg], layers: &Layers) -> Vec<String> {
    for (name, separator) in [("CARGO_ENCODED_RUSTFLAGS", '\x1f'), ("RUSTFLAGS", ' ')] {
        if let Ok(flags) = env::var(name) {
            let flags = flags.split(separator).map(str::trim);
            return flags.filter(|it| !it.is_empty()).map(Into::into).collect();
        }
    }
    let conditions = layers.target_conditions().into_iter();
    let met = conditions.filter(|key| !cfgs.is_empty() && holds(key, triple, cfgs));
    let of_target: Vec<_> = ([triple].into_iter().chain(met))
        .flat_map(|key| layers.joined(&["target", key, "rustflags"]))
        .collect();
    if of_target.is_empty() {
        layers.joined(&["build", "rustflags"])
    } else {
        of_target
    }
}

/// Empty if rustc does not know the target by its name.
fn cfgs(triple: &str, flags: &[String], config: &Config) -> Vec<Cfg> {
    let mut rustc = std::process::Command::from(config.rustc());
    rustc
        .args(flags)
        .args(["--print", "cfg", "--target", triple]);
    let listing = rustc.output().map(|it| it.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    listing.lines().flat_map(str::parse).collect()
}

fn holds(condition: &str, triple: &str, cfgs: &[Cfg]) -> bool {
    (condition.parse()).is_ok_and(|platform: Platform| platform.matches(triple, cfgs))
}
