//! The folders of one scenario, and the means to write files and run programs in them.
//!
//! | Under the root | Is |
//! |---|---|
//! | `world/` | the repository, `repo/`, and its neighbours |
//! | `fresh/` | the same for a fresh checkout. The name is as long, since a socket's path has a limit. |
//! | `remotes/` | repositories that cargo and git fetch from, such as a colleague's clone |
//! | `home/`, `tmp/` | `HOME` with cargo's home in it, and `TMPDIR` |
//! | `cache/` | the program's copies |
//! | `logs/` | what the latest program printed |

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

/// What the toolchain may need. No other setting of whoever runs the net reaches a scenario.
const INHERITED: [&str; 4] = [
    "DEVELOPER_DIR",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SDKROOT",
];
const GIT_SETTINGS: &str = "\
[user]\nname = test\nemail = test@example.invalid\n\
[init]\ndefaultBranch = main\n\
[protocol \"file\"]\nallow = always\n\
[maintenance]\nauto = false\n";
const LONGEST_RUN: Duration = Duration::from_secs(300);

/// Every path is absolute, and has no link in it.
#[derive(Clone)]
pub struct World {
    pub root: PathBuf,
    /// The folder that holds the repository and its neighbours.
    pub surroundings: PathBuf,
    pub repo: PathBuf,
    /// The workspace's root, which is also its main package.
    pub package: PathBuf,
    /// Where the user's builds really are.
    pub target: PathBuf,
    pub variables: Vec<(&'static str, String)>,
    /// The folders of the workspace's packages on which the main one does not depend.
    pub members: Vec<String>,
    /// What is listed under `shared`, from the repository's root. Any version may write there.
    pub shared: Vec<String>,
    /// Text that must not stay in the cache.
    pub secret: Option<&'static str>,
}

pub struct Answer {
    /// None after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    /// A repository with one empty commit, in an empty folder.
    pub fn new(root: &Path) -> Self {
        let repo = root.join("world/repo");
        let world = Self {
            root: root.to_owned(),
            surroundings: root.join("world"),
            package: repo.clone(),
            target: repo.join("target"),
            repo,
            variables: Vec::new(),
            members: Vec::new(),
            shared: Vec::new(),
            secret: None,
        };
        for folder in ["cache", "home/.cargo", "logs", "tmp", "world/repo"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        write(&root.join("home/.gitconfig"), GIT_SETTINGS);
        world.publish(&world.repo);
        world
    }

    pub fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub fn beside(&self, path: &str) -> PathBuf {
        self.surroundings.join(path)
    }

    pub fn remote(&self, name: &str) -> PathBuf {
        self.root.join("remotes").join(name)
    }

    /// The relative path from the package to the repository's neighbours: `..`, or `../..`.
    pub fn way_out(&self) -> String {
        let below = self.package.strip_prefix(&self.surroundings).unwrap();
        vec![".."; below.iter().count()].join("/")
    }

    /// Writes a file of the package.
    pub fn write(&self, path: &str, text: &str) {
        write(&self.package.join(path), text);
    }

    /// Adds a pattern to the package's `.gitignore`.
    pub fn ignore(&self, pattern: &str) {
        let before = fs::read_to_string(self.package.join(".gitignore")).unwrap_or_default();
        self.write(".gitignore", &format!("{before}{pattern}\n"));
    }

    /// Makes a link. It must lead into the scenario, since a faulty program deletes through links.
    pub fn link(&self, link: &Path, to: &Path) {
        let folder = link.parent().unwrap();
        fs::create_dir_all(folder).unwrap();
        let reached = folder.join(to).canonicalize().unwrap();
        assert!(reached.starts_with(&self.root), "{reached:?} is not ours");
        symlink(to, link).unwrap();
    }

    /// Makes a repository of the folder, with all of it in one commit.
    pub fn publish(&self, folder: &Path) {
        self.git_in(folder, &["init", "-q"]);
        self.git_in(folder, &["add", "-A"]);
        self.git_in(folder, &["commit", "-q", "--allow-empty", "-m", "start"]);
    }

    /// Any program, in the package's folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.package).stdin(Stdio::null());
        command.env_clear();
        for name in INHERITED {
            if let Some(value) = env::var_os(name) {
                command.env(name, value);
            }
        }
        // The toolchain comes first, as rustup's proxies are slower and look for it under `HOME`.
        let mut path = vec![Path::new(env!("CARGO")).parent().unwrap().to_owned()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        command
            .env("PATH", env::join_paths(path).unwrap())
            .env("HOME", self.root.join("home"))
            .env("TMPDIR", self.root.join("tmp"))
            .env("CARGO_HOME", self.root.join("home/.cargo"))
            .env("CARGO_FAILURE_CLASSIFY_CACHE", self.cache())
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &self.root)
            .envs(self.variables.clone());
        command
    }

    /// Runs a command to its end, or kills it if it hangs.
    pub fn run(&self, command: &mut Command) -> Answer {
        let stdout = self.root.join("logs/stdout");
        let stderr = self.root.join("logs/stderr");
        command.stdout(File::create(&stdout).unwrap());
        command.stderr(File::create(&stderr).unwrap());
        let mut child = command.spawn().expect("the program should start");
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > LONGEST_RUN {
                child.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(5));
        }
        Answer {
            code: child.wait().unwrap().code(),
            stdout: String::from_utf8_lossy(&fs::read(stdout).unwrap()).into_owned(),
            stderr: String::from_utf8_lossy(&fs::read(stderr).unwrap()).into_owned(),
        }
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.git_in(&self.repo, args)
    }

    pub fn git_in(&self, folder: &Path, args: &[&str]) -> String {
        succeed(self.command("git").current_dir(folder).args(args))
    }
}

/// Runs a command that must succeed, and returns its stdout without the last line break.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let args: Vec<_> = command.get_args().collect();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{args:?} failed: {stderr}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    stdout.trim_end_matches('\n').to_owned()
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Removes a folder if it is there, with any read-only folders in it. It follows no link.
pub fn remove_folder(folder: &Path) {
    if folder.exists() {
        make_writable(folder);
        fs::remove_dir_all(folder).unwrap();
    }
}

fn make_writable(folder: &Path) {
    fs::set_permissions(folder, Permissions::from_mode(0o700)).unwrap();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            make_writable(&entry.path());
        }
    }
}
