//! This program, standing in for the target runner and for rustdoc.
//!
//! Cargo starts it in place of each test binary and of each package's doctests. It runs nothing: it
//! writes its arguments, folder and environment to cargo's stdout, where the real run reads them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::cargo::{PlatformRunner, Spelling, UserRunnerConfig, variable};
use crate::process::{self, Invocation};

/// The shim's first argument as a runner. The target triple and the test's command follow.
pub(super) const AS_RUNNER: &str = "__runner";
/// Set for cargo, to the real rustdoc. `RUSTDOC` holds only a path, so no argument can mark it.
const REAL_RUSTDOC: &str = "CARGO_FAILURE_CLASSIFY_RUSTDOC";
pub const LINE_PREFIX: &str = "failure-classify-handover ";

#[derive(Serialize, Deserialize)]
struct Handover {
    args: Vec<OsString>,
    directory: OsString,
    environment: Vec<(OsString, OsString)>,
}

/// Plays the shim, if that is what this process was started as.
pub fn play(args: &[OsString]) -> Option<io::Result<ExitCode>> {
    let real_rustdoc = env::var_os(REAL_RUSTDOC)?;
    // A build script inherits the shim, and expects its own cargo or rustdoc to work.
    let in_build_script = env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    let (program, rest) = match args {
        [first, ..] if first == "failure-classify" => return None,
        [first, _triple, program, rest @ ..] if first == AS_RUNNER => (program, rest),
        _ => (&real_rustdoc, args),
    };
    let runs_tests = args.iter().any(|arg| arg == AS_RUNNER || arg == "--test");
    Some(if runs_tests && !in_build_script {
        hand_over(args)
    } else {
        let mut command = Command::new(program);
        command.args(rest);
        process::replace_with(command)
    })
}

fn hand_over(args: &[OsString]) -> io::Result<ExitCode> {
    let handover = Handover {
        args: args.to_vec(),
        directory: env::current_dir()?.into(),
        environment: env::vars_os().collect(),
    };
    let line = format!("{LINE_PREFIX}{}\n", serde_json::to_string(&handover)?);
    io::stdout().write_all(line.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// A command that cargo would have run, with every trace of the shim removed.
pub struct Intercepted {
    /// Without the test's own arguments.
    pub launcher: Invocation,
    pub test_args: Vec<OsString>,
    /// The test binary. Doctests have none.
    pub executable: Option<PathBuf>,
    pub triple: Option<String>,
}

/// The shim, set up for one call of cargo.
pub struct Shim {
    user_config: UserRunnerConfig,
    program: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    config_args: Vec<String>,
    _link_folder: Option<tempfile::TempDir>,
}

impl Shim {
    pub fn new(user_config: UserRunnerConfig) -> Result<Self> {
        let mut program = env::current_exe().context("cannot find this program's own path")?;
        let mut link_folder = None;
        if as_one_word(&program).is_none() {
            let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
            let link = folder.path().join(program.file_name().unwrap_or_default());
            process::link_program(&program, &link).context("cannot link to this program")?;
            (program, link_folder) = (link, Some(folder));
        }

        let real_rustdoc = user_config
            .rustdoc
            .clone()
            .unwrap_or_else(|| "rustdoc".into());
        let mut variables = BTreeMap::from([
            ("RUSTDOC".into(), program.clone().into()),
            (REAL_RUSTDOC.into(), real_rustdoc.into()),
        ]);
        let mut config_args = Vec::new();
        for PlatformRunner {
            triple,
            on_command_line,
            ..
        } in &user_config.platforms
        {
            let key = format!("target.{}.runner", toml::Value::from(triple.as_str()));
            let line = as_one_word(&program).map(|word| format!("{word} {AS_RUNNER} {triple}"));
            let value = match (line, on_command_line) {
                (Some(line), None) => {
                    let name = variable(&["target", triple, "runner"]);
                    variables.insert(name.into(), line.into());
                    continue;
                }
                (Some(line), Some(Spelling::String)) => toml::Value::from(line),
                _ => vec![&*program.to_string_lossy(), AS_RUNNER, triple].into(),
            };
            config_args.extend(["--config".to_owned(), format!("{key}={value}")]);
        }
        Ok(Self {
            user_config,
            program,
            variables,
            config_args,
            _link_folder: link_folder,
        })
    }

    /// Call it after adding the user's options, so that ours win.
    pub fn install(&self, cargo: &mut Command) {
        cargo.envs(&self.variables).args(&self.config_args);
    }

    pub fn is_multi_target(&self) -> bool {
        self.user_config.is_multi_target
    }

    /// Reads a line of cargo's stdout, if the shim wrote it.
    pub fn intercepted(&self, line: &str) -> Option<Result<Intercepted>> {
        let handover = serde_json::from_str(line.strip_prefix(LINE_PREFIX)?);
        Some(
            handover
                .map(|handover| self.restore(handover))
                .context("cannot read cargo's test command"),
        )
    }

    fn restore(&self, handover: Handover) -> Intercepted {
        let mut environment: BTreeMap<_, _> = handover.environment.into_iter().collect();
        for name in self.variables.keys() {
            match env::var_os(name) {
                Some(original) => environment.insert(name.clone(), original),
                None => environment.remove(name),
            };
        }
        let (mut words, test_args, executable, triple) = match &handover.args[..] {
            [first, triple, executable, test_args @ ..] if first == AS_RUNNER => {
                let words = [self.runner_for(triple), std::slice::from_ref(executable)].concat();
                (
                    words,
                    test_args.to_vec(),
                    Some(executable.into()),
                    Some(triple.clone()),
                )
            }
            args => {
                let (args, test_args) = self.restore_rustdoc_args(args);
                let triple = args
                    .iter()
                    .skip_while(|arg| *arg != "--target")
                    .nth(1)
                    .cloned();
                (
                    [vec![self.rustdoc(&environment)], args].concat(),
                    test_args,
                    None,
                    triple,
                )
            }
        };
        let program = words.remove(0);
        let directory = handover.directory.into();
        Intercepted {
            launcher: Invocation {
                program,
                args: words,
                directory,
                environment,
            },
            test_args,
            executable,
            triple: triple.map(|triple| triple.to_string_lossy().into_owned()),
        }
    }

    fn runner_for(&self, triple: &OsStr) -> &[OsString] {
        let platform = self
            .user_config
            .platforms
            .iter()
            .find(|platform| *platform.triple == *triple);
        platform.map_or(&[], |platform| &platform.runner)
    }

    /// As cargo does, goes straight to the toolchain's rustdoc and not through rustup's proxy.
    fn rustdoc(&self, environment: &BTreeMap<OsString, OsString>) -> OsString {
        let beside_cargo = || {
            environment.get(OsStr::new("RUSTUP_TOOLCHAIN"))?;
            let cargo = Path::new(environment.get(OsStr::new("CARGO"))?);
            let rustdoc = cargo.with_file_name(format!("rustdoc{}", env::consts::EXE_SUFFIX));
            rustdoc.exists().then_some(rustdoc)
        };
        let rustdoc = self.user_config.rustdoc.clone().or_else(beside_cargo);
        rustdoc.map_or_else(|| "rustdoc".into(), PathBuf::into_os_string)
    }

    /// Splits off the tests' arguments, and puts the user's runner back. With any runner at all,
    /// merged doctests would share one process, and their results could change.
    fn restore_rustdoc_args(&self, args: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
        let (mut own, mut test_args) = (Vec::new(), Vec::new());
        let mut rest = args;
        loop {
            rest = match rest {
                [] => return (own, test_args),
                [flag, value, rest @ ..] if flag == "--test-args" => {
                    // Rustdoc splits them at spaces.
                    test_args.extend(
                        value
                            .to_string_lossy()
                            .split_whitespace()
                            .map(OsString::from),
                    );
                    rest
                }
                [tool_flag, tool, arg_flag, _, _, triple, rest @ ..] if *tool == self.program => {
                    let flags = [tool_flag].into_iter().chain(std::iter::repeat(arg_flag));
                    let pairs = flags.zip(self.runner_for(triple));
                    own.extend(pairs.flat_map(|(flag, word)| [flag.clone(), word.clone()]));
                    rest
                }
                // We asked cargo for JSON, and it passed that on.
                [flag, value, rest @ ..] if flag == "--error-format" && value == "json" => rest,
                [arg, rest @ ..] => {
                    own.push(arg.clone());
                    rest
                }
            };
        }
    }
}

/// Cargo splits a runner that is given as one string at its spaces.
fn as_one_word(path: &Path) -> Option<&str> {
    path.to_str()
        .filter(|text| !text.contains(char::is_whitespace))
}
