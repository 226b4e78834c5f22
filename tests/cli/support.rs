//! A workspace in a temporary folder, and the program's answer in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cargo-failure-classify");

pub struct Project {
    /// In a folder of its own, so that other tests' projects are not its neighbours.
    root: PathBuf,
    _above: tempfile::TempDir,
    /// Where the program keeps its copies.
    cache: tempfile::TempDir,
}

impl Project {
    /// A folder with nothing in it.
    pub fn empty() -> Self {
        let above = tempfile::tempdir().unwrap();
        let root = above.path().join("project");
        fs::create_dir(&root).unwrap();
        Self {
            root,
            _above: above,
            cache: tempfile::tempdir().unwrap(),
        }
    }

    /// A package named `demo` with this library.
    pub fn with_lib(source: &str) -> Self {
        let project = Self::empty();
        let manifest = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
        project
            .write("Cargo.toml", manifest)
            .write("src/lib.rs", source);
        project
    }

    /// A copy of a folder in `testdata/`.
    pub fn copy_of(name: &str) -> Self {
        let project = Self::empty();
        copy(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("testdata")
                .join(name),
            project.root(),
        );
        project
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder that every version shares. Tests find it in `DEMO_OUTSIDE`.
    pub fn outside(&self) -> &Path {
        self.cache.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces text that must be there.
    pub fn edit(&self, relative: &str, from: &str, to: &str) -> &Self {
        let text = self.read(relative);
        assert!(text.contains(from), "{relative} does not hold {from:?}");
        self.write(relative, text.replacen(from, to, 1))
    }

    /// Any program, in this folder, without the settings of whoever runs these tests.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).stdin(Stdio::null());
        let inherited = [
            "CARGO_BUILD_",
            "CARGO_TARGET_",
            "CARGO_TERM_",
            "CI",
            "CLAUDE_PROJECT_DIR",
            "CLICOLOR",
            "CURSOR_PROJECT_DIR",
            "GEMINI_PROJECT_DIR",
            "GIT_",
            "GITHUB_",
            "GH_",
            "JENKINS_",
            "JIRA_",
            "NEXTEST",
            "NO_COLOR",
            "RUST_TEST_",
        ];
        for (name, _) in std::env::vars_os() {
            if inherited
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        // These give a cargo before 1.100 its layout of the build folder. Set for this crate's own
        // build, they would have all of that built again.
        if std::env::var_os("TEST_NEW_LAYOUT").is_some() {
            command.env("RUSTC_BOOTSTRAP", "1");
            command.env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        }
        command
            .env("CARGO_FAILURE_CLASSIFY_CACHE", self.cache.path())
            .env("DEMO_OUTSIDE", self.outside())
            .env("GIT_CONFIG_GLOBAL", self.cache.path().join("no-config"))
            .env("RUST_BACKTRACE", "0")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "0");
        command
    }

    /// `cargo failure-classify`, with arguments split as a shell would.
    pub fn command(&self, args: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command
            .arg("failure-classify")
            .args(shlex::split(args).unwrap());
        command
    }

    pub fn run(&self, args: &str) -> Answer {
        Answer::of(&mut self.command(args))
    }

    pub fn cargo(&self, args: &str) -> Answer {
        Answer::of(
            self.program(env!("CARGO"))
                .args(shlex::split(args).unwrap()),
        )
    }

    /// Runs git, and returns its stdout.
    pub fn git(&self, args: &str) -> String {
        let mut git = self.program("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        Answer::of(git.args(shlex::split(args).unwrap()))
            .exits(0)
            .stdout
    }

    /// Commits everything, in a new repository if there is none.
    pub fn commit(&self) -> &Self {
        if !self.path(".git").exists() {
            self.git("init -q -b main");
            self.write(".git/info/exclude", "target/\n");
        }
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self
    }

    /// A file of the latest stored run.
    pub fn stored(&self, file: &str) -> String {
        let runs = fs::read_dir(self.path("target/failure-classify/runs")).unwrap();
        let latest = runs.map(|entry| entry.unwrap().path()).max().unwrap();
        fs::read_to_string(latest.join(file)).unwrap()
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let destination = to.join(entry.file_name());
        if entry.path().is_file() {
            fs::copy(entry.path(), destination).unwrap();
        } else if entry.file_name() != "target" {
            copy(&entry.path(), &destination);
        }
    }
}

pub struct Answer {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Answer {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Answer {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that stderr holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "{text:?} is not in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }

    /// The names in `failures`, sorted.
    #[track_caller]
    pub fn failures(&self) -> Vec<String> {
        let mut names: Vec<String> =
            serde_json::from_value(self.json()["failures"].take()).unwrap();
        names.sort();
        names
    }

    /// One entry of `per_test_analysis`, from `--format full`.
    #[track_caller]
    pub fn test(&self, name: &str) -> Value {
        let report = self.json();
        let found = report["per_test_analysis"]
            .as_array()
            .unwrap()
            .iter()
            .find(|test| test["name"] == name);
        found
            .unwrap_or_else(|| panic!("{name} is not in {}", report["failures"]))
            .clone()
    }
}
