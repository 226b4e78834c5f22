//! `--watch`, and leaving the JSON out.

use std::fs::{self, File};
use std::process::Child;
use std::time::{Duration, Instant};

use crate::support::Project;

/// Each test notes its start outside, and `doubles` writes into the project.
const LIBRARY: &str = r#"pub fn double(n: u32) -> u32 { n * 2 }
pub fn note(name: &str) {
    let path = std::env::var("DEMO_OUTSIDE").unwrap() + "/starts";
    let mut starts = std::fs::File::options().create(true).append(true).open(path).unwrap();
    std::io::Write::write_all(&mut starts, format!("{name} ").as_bytes()).unwrap();
}
#[test] fn adds() { note("adds") }
#[test] fn doubles() {
    note("doubles");
    std::fs::write("last-run.txt", format!("{:?}", std::time::Instant::now())).unwrap();
    assert_eq!(double(3), 6);
}
"#;

struct Watching<'a> {
    project: &'a Project,
    child: Child,
    /// How much of stderr has been looked at.
    read: usize,
}

impl<'a> Watching<'a> {
    fn start(project: &'a Project, args: &str) -> Self {
        let mut command = project.command(&format!("--watch {args} -- --test-threads 1"));
        command.stdout(File::create(project.outside().join("out")).unwrap());
        command.stderr(File::create(project.outside().join("err")).unwrap());
        let child = command.spawn().unwrap();
        Self {
            project,
            child,
            read: 0,
        }
    }

    /// What it prints from now until it has printed this.
    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        let since = Instant::now();
        loop {
            let printed = fs::read_to_string(self.project.outside().join("err")).unwrap();
            if let Some(at) = printed[self.read..].find(text) {
                let start = self.read;
                self.read += at + text.len();
                return printed[start..self.read].to_owned();
            }
            assert!(
                since.elapsed().as_secs() < 120,
                "no {text:?} in:\n{printed}"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The tests that have started since the last call.
    fn starts(&self) -> String {
        let path = self.project.outside().join("starts");
        let starts = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        starts
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn each_save_runs_what_it_reaches_with_the_known_failures_first_and_a_runs_own_writes_run_nothing()
{
    let project = Project::with_lib(LIBRARY);
    project
        .write("tests/apart.rs", "#[test] fn stands_apart() {}")
        .write("../.gitignore", "*")
        .commit();
    let mut watching = Watching::start(&project, "--tests");
    assert!(watching.until("Watching").contains("Ignoring last-run.txt"));
    assert_eq!(watching.starts(), "adds doubles adds doubles ");

    project.edit("src/lib.rs", "n * 2", "n + 2");
    let printed = watching.until("Watching");
    assert!(
        printed.contains("Changed src/lib.rs") && printed.contains("FAILED 1 failed"),
        "{printed}"
    );
    assert_eq!(watching.starts(), "adds doubles ");

    project.edit("src/lib.rs", "n + 2", "n +");
    assert!(watching.until("Watching").contains("expected expression"));
    project.edit("src/lib.rs", "n +", "n + n");
    let printed = watching.until("Watching");
    assert!(
        printed.contains("no known failure is left") && printed.contains("PASSED"),
        "{printed}"
    );
    assert_eq!(watching.starts(), "doubles adds doubles ");
}

#[test]
fn a_save_stops_a_run_that_hangs_and_a_broken_configuration_does_not_end_the_watch() {
    let project = Project::with_lib("#[test] fn waits() { loop { std::thread::park() } }");
    project.cargo("generate-lockfile").exits(0);
    let mut watching = Watching::start(&project, "--lib");
    watching.until("Running");
    project.edit("src/lib.rs", "loop { std::thread::park() }", "");
    let printed = watching.until("Watching");
    assert!(
        printed.contains("Restarting for src/lib.rs") && printed.contains("PASSED"),
        "{printed}"
    );
    assert!(!printed.contains("FAILED"), "{printed}");

    project.write(".config/failure-classify.toml", "[run]\ntimeout = ");
    assert!(watching.until("Watching").contains("error"));
    project.write(".config/failure-classify.toml", "[run]\n");
    assert!(watching.until("Watching").contains("PASSED"));
}

#[test]
fn the_format_none_leaves_stdout_empty_and_an_option_outranks_the_configuration() {
    let project = Project::with_lib("#[test] fn fails() { panic!() }");
    assert_eq!(
        project
            .run("--lib --format none")
            .exits(101)
            .says("FAILED")
            .stdout,
        ""
    );
    project.write(".config/failure-classify.toml", "[run]\nformat = 'none'");
    assert_eq!(project.run("--lib").exits(101).stdout, "");
    assert_eq!(project.run("--lib --format grouped").failures(), ["fails"]);
    project
        .run("--lib --output none=x")
        .exits(1)
        .says("the kinds are");
}
