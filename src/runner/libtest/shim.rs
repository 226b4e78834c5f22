//! This program, standing in for the target runner and for rustdoc.
//!
//! Cargo starts it in place of each test binary and of each package's doctests. It runs nothing: it
//! writes its arguments, folder and environment to cargo's stdout, where the real run reads them.
//!
//! A build script sees the shim too, and may call it or keep its path. So it hands over only a
//! command that has [`MARK`] among its arguments, and otherwise is the program that it stands for.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::cargo::{PlatformRunner, SHIM_FOLDER, Spelling, UserRunnerConfig, Workspace, variable};
use crate::process::{self, Invocation};

/// The shim's first argument as a runner. The target triple and the test's command follow.
pub(super) const AS_RUNNER: &str = "__runner";
/// `RUSTDOC` holds only a path, so the shim knows that role by the name of a link.
const RUSTDOC: &str = "rustdoc";
/// Set for cargo, to the real rustdoc.
const REAL_RUSTDOC: &str = "CARGO_FAILURE_CLASSIFY_RUSTDOC";
/// Cargo is given it as an argument for the tests. A suite that got past the shim would refuse it.
pub(super) const MARK: &str = "--failure-classify-handover";
pub const LINE_PREFIX: &str = "failure-classify-handover ";

#[derive(Serialize, Deserialize)]
struct Handover {
    args: Vec<OsString>,
    directory: OsString,
    environment: Vec<(OsString, OsString)>,
    /// Whether the arguments came in a file, being too long for a command line.
    #[serde(default)]
    is_long: bool,
}

/// Plays the shim, if that is what this process was started as.
pub fn play(called: &Path, args: &[OsString]) -> Option<io::Result<ExitCode>> {
    let (real, real_args) = match args {
        [first, _triple, program, rest @ ..] if first == AS_RUNNER => (program.clone(), rest),
        _ if called.file_stem()? == RUSTDOC => {
            (env::var_os(REAL_RUSTDOC).unwrap_or(RUSTDOC.into()), args)
        }
        _ => return None,
    };
    let from_file = match args {
        [only] => read_argfile(only),
        _ => None,
    };
    let is_long = from_file.is_some();
    let args = from_file.unwrap_or_else(|| args.to_vec());
    Some(if args.iter().any(|arg| arg == MARK) {
        hand_over(args, is_long)
    } else {
        let mut command = Command::new(real);
        command.args(real_args);
        process::replace_with(command)
    })
}

/// Cargo removes the file as soon as the shim ends.
fn read_argfile(arg: &OsStr) -> Option<Vec<OsString>> {
    let text = fs::read_to_string(arg.to_str()?.strip_prefix('@')?).ok()?;
    Some(text.lines().map(Into::into).collect())
}

fn hand_over(args: Vec<OsString>, is_long: bool) -> io::Result<ExitCode> {
    let handover = Handover {
        args,
        directory: env::current_dir()?.into(),
        environment: env::vars_os().collect(),
        is_long,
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
    /// Whether the launcher's arguments must go through a file.
    pub is_long: bool,
}

/// The shim, set up for one call of cargo.
pub struct Shim {
    user_config: UserRunnerConfig,
    program: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    config_args: Vec<String>,
    _links: TempDir,
}

impl Shim {
    /// `program` is this program's path.
    pub fn new(
        program: &Path,
        workspace: &Workspace,
        user_config: UserRunnerConfig,
    ) -> Result<Self> {
        let links = tempfile::tempdir().context("cannot make a temporary folder")?;
        let passing = || link_in(links.path(), program).context("cannot link to this program");
        // A build may keep the path of rustdoc, which must then work for as long as that build.
        let lasting = || {
            process::create_target_dir(&workspace.target_dir).ok()?;
            link_in(&workspace.target_dir.join(SHIM_FOLDER), program).ok()
        };
        let rustdoc = workspace.is_known.then(lasting).flatten();
        let rustdoc = rustdoc.map_or_else(passing, Ok)?;
        let program = match as_one_word(program) {
            Some(_) => program.to_owned(),
            None => passing()?,
        };

        let real_rustdoc = user_config.rustdoc.clone().unwrap_or(RUSTDOC.into());
        let mut variables = BTreeMap::from([
            ("RUSTDOC".into(), rustdoc.into()),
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
            _links: links,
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
        for (name, ours) in &self.variables {
            // `[env]` may have forced a value over ours.
            if environment.get(name) != Some(ours) {
                continue;
            }
            match self.user_config.displaced_variable(name) {
                Some(original) => environment.insert(name.clone(), original),
                None => environment.remove(name),
            };
        }
        let (mut words, mut test_args, executable, triple) = match &handover.args[..] {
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
        test_args.retain(|arg| arg != MARK);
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
            is_long: handover.is_long,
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

/// A link to the program that is called `rustdoc`. Another run may be using the one that is there.
fn link_in(folder: &Path, program: &Path) -> io::Result<PathBuf> {
    let link = folder.join(format!("{RUSTDOC}{}", env::consts::EXE_SUFFIX));
    let stamp = |path: &Path| fs::metadata(path).map(|it| (it.len(), it.modified().ok()));
    if stamp(&link).ok() != Some(stamp(program)?) {
        fs::create_dir_all(folder)?;
        let draft = |name: &Path| process::link_program(program, name);
        (tempfile::Builder::new().make_in(folder, draft)?).persist(&link)?;
    }
    Ok(link)
}

/// Cargo splits a runner that is given as one string at its spaces.
fn as_one_word(path: &Path) -> Option<&str> {
    path.to_str()
        .filter(|text| !text.contains(char::is_whitespace))
}
