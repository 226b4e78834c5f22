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
    let doubt = "may be out of date, since last-run.txt changed";
    assert!(watching.until("Watching").contains(doubt));
    assert_eq!(watching.starts(), "adds doubles ".repeat(2));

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
    assert!(printed.contains(doubt), "{printed}");
    assert_eq!(watching.starts(), "doubles adds doubles ");
}

#[test]
fn a_snapshot_that_awaits_review_is_no_save() {
    let project =
        Project::with_lib(r#"#[test] fn t() { std::fs::write("src/t.snap.new", "").unwrap() }"#);
    let printed = Watching::start(&project, "--lib").until("Watching");
    assert!(
        printed.contains("PASSED") && !printed.contains("t.snap.new"),
        "{printed}"
    );
}

#[test]
fn a_test_that_rewrites_what_it_expects_leaves_no_plain_pass_on_the_screen() {
    // The run ends by itself, or is stopped for the source file.
    for (file, millis) in [
        ("expected", 0),
        ("src/made.rs", 0),
        ("src/made.rs", 100_000),
    ] {
        let project = Project::with_lib(&format!(
            r#"mod made;
static IS_UPDATED: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[test] fn prints() {{
    if std::fs::read_to_string("{file}").unwrap() != "// tin" {{
        std::fs::write("{file}", "// tin").unwrap();
        IS_UPDATED.set(()).unwrap();
        panic!("updated")
    }}
}}
#[test] fn waits() {{
    if IS_UPDATED.get().is_some() {{ std::thread::sleep(std::time::Duration::from_millis({millis})) }}
}}"#
        ));
        project.write("src/made.rs", "").write(file, "// ash");
        project.cargo("generate-lockfile").exits(0);
        let mut watching = Watching::start(&project, "--lib");
        let printed = watching.until("Watching");
        let (_, last) = printed.rsplit_once("PASSED").unwrap();
        let warning = format!("demo prints failed in an earlier run, during which {file} changed");
        assert!(last.contains(&warning), "{printed}");

        project.edit("src/lib.rs", "\"updated\"", "\"renewed\"");
        let printed = watching.until("Watching");
        assert!(
            printed.contains("PASSED") && !printed.contains("warning"),
            "{printed}"
        );
    }
}

#[test]
fn a_test_that_has_a_file_to_put_back_is_stopped_neither_for_its_own_write_nor_for_a_save() {
    let project = Project::with_lib(
        r#"#[test] fn borrows() {
    let mine = std::fs::read("tests/fixture/input.rs").unwrap();
    std::fs::write("tests/fixture/input.rs", "// scratch").unwrap();
    let is_the_first = std::fs::create_dir(std::env::var("DEMO_OUTSIDE").unwrap() + "/once").is_ok();
    std::thread::sleep(std::time::Duration::from_secs(if is_the_first { 6 } else { 0 }));
    std::fs::write("tests/fixture/input.rs", mine).unwrap();
}"#,
    );
    project.write("tests/fixture/input.rs", "// mine");
    project.cargo("generate-lockfile").exits(0);
    let mut watching = Watching::start(&project, "--lib");
    let since = Instant::now();
    while !project.outside().join("once").exists() {
        assert!(since.elapsed().as_secs() < 120, "the test has not begun");
        std::thread::sleep(Duration::from_millis(20));
    }
    project.edit("src/lib.rs", "borrows", "takes");
    let printed = watching.until("Watching");
    assert!(!printed.contains("Restarting"), "{printed}");
    let fixture = fs::read_to_string(project.path("tests/fixture/input.rs"));
    assert_eq!(fixture.unwrap(), "// mine");
}

#[test]
fn a_save_ends_in_one_report_that_counts_the_known_failures() {
    let project = Project::with_lib("#[test] fn weighs() { let unused = 0; assert_eq!(1, 2) }");
    project.cargo("generate-lockfile").exits(0);
    let mut watching = Watching::start(&project, "--lib");
    watching.until("Watching");
    let once = |printed: &str, texts: &[&str]| {
        for text in texts {
            assert_eq!(printed.matches(text).count(), 1, "{text} in {printed}");
        }
    };

    project.edit("src/lib.rs", "(1, 2)", "(1, 3)");
    let printed = watching.until("Watching");
    once(&printed, &["unused variable", "FAILED", "failures left: 1"]);
    let (_, last) = printed.split_once("Continuing").unwrap();
    assert!(last.contains("assert_eq!(1, 3)"), "{printed}");

    project.edit("src/lib.rs", "(1, 3)", "(1, three)");
    once(
        &watching.until("Watching"),
        &["not found in this scope", "FAILED"],
    );

    project.edit("src/lib.rs", "(1, three)", "(1, 1)");
    once(&watching.until("Watching"), &["PASSED", "PASSED 1 passed"]);
}

#[test]
fn a_file_that_is_saved_during_every_run_leaves_no_plain_pass_on_the_screen() {
    let project = Project::with_lib(
        r#"#[test] fn reads() {
    let (glaze, outside) = (std::fs::read_to_string("glaze").unwrap(), std::env::var("DEMO_OUTSIDE").unwrap());
    assert_ne!(glaze, "lead");
    std::fs::write(outside + "/read", "").unwrap();
    while std::fs::read_to_string("glaze").unwrap() == glaze { std::thread::sleep(std::time::Duration::from_millis(10)) }
}"#,
    );
    project.write("glaze", "ash");
    project.cargo("generate-lockfile").exits(0);
    let mut watching = Watching::start(&project, "--lib");
    for glaze in ["tin", "lead"] {
        let since = Instant::now();
        while fs::remove_file(project.outside().join("read")).is_err() {
            assert!(since.elapsed().as_secs() < 120, "no run for {glaze}");
            std::thread::sleep(Duration::from_millis(20));
        }
        project.write("glaze", glaze);
    }
    let printed = watching.until("Watching");
    let (_, last) = printed.rsplit_once("PASSED").unwrap();
    assert!(last.contains("out of date, since glaze"), "{printed}");

    // Its contents are the same.
    std::thread::sleep(Duration::from_secs(3));
    project.write("glaze", "lead");
    let printed = watching.until("Watching");
    assert!(
        printed.contains("FAILED") && !printed.contains("out of date"),
        "{printed}"
    );
}

#[test]
fn a_known_failure_that_fails_only_when_it_runs_first_gets_a_warning_and_does_not_stay_red() {
    let project = Project::with_lib(
        r#"static IS_LIT: std::sync::OnceLock<()> = std::sync::OnceLock::new();
#[test] fn lights() {}
#[test] fn warms() { assert!(IS_LIT.get().is_some()) }"#,
    );
    project.cargo("generate-lockfile").exits(0);
    let mut watching = Watching::start(&project, "--lib");
    watching.until("Watching");
    project.edit(
        "src/lib.rs",
        "lights() {}",
        "lights() { IS_LIT.set(()).unwrap() }",
    );
    let printed = watching.until("Watching");
    assert!(
        printed.contains("`demo warms` failed when it ran first")
            && printed.contains("PASSED 2 passed"),
        "{printed}"
    );
}

#[test]
fn a_save_stops_a_run_that_hangs_and_a_broken_configuration_does_not_end_the_watch() {
    let project = Project::with_lib("#[test] fn waits() { loop { std::thread::park() } }");
    project.cargo("generate-lockfile").exits(0);
    // As a known failure, it runs ahead of the others.
    project.run("--lib --timeout 500ms").exits(101);
    let mut watching = Watching::start(&project, "--lib");
    watching.until("Running");
    project.edit("src/lib.rs", "loop { std::thread::park() }", "");
    let printed = watching.until("Watching");
    assert!(
        printed.contains("Restarting for src/lib.rs") && printed.contains("PASSED"),
        "{printed}"
    );
    assert!(!printed.contains("FAILED"), "{printed}");
    let (_, last) = printed.split_once("PASSED").unwrap();
    assert!(
        last.contains("Stopped earlier tests half-way, for src/lib.rs"),
        "{printed}"
    );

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
