//! `log`: its inputs, options and exit codes. Each format is tested in `tests/logs.rs`.

use std::fs::File;

use crate::support::{Answer, Project};

const RUST: &str = "running 1 test\ntest adds ... FAILED\n";
const GO: &str = "--- FAIL: TestAdds (0.00s)\nFAIL\nFAIL\tshop\t0.01s\n";

fn junit(test: &str) -> String {
    format!(r#"<testsuite name="s"><testcase name="{test}"><failure/></testcase></testsuite>"#)
}

#[test]
fn files_and_stdin_make_one_report() {
    let project = Project::empty();
    project.write("a.log", RUST).write("b.log", GO);
    let piped = |args| {
        Answer::of(
            project
                .command(args)
                .stdin(File::open(project.path("b.log")).unwrap()),
        )
    };
    assert_eq!(
        piped("log a.log -").exits(0).failures(),
        ["TestAdds", "adds"]
    );
    assert_eq!(piped("log").exits(0).failures(), ["TestAdds"]);
}

#[test]
fn a_language_picks_one_of_several_runners() {
    let project = Project::empty();
    project.write("both.log", [RUST, GO].concat());
    assert_eq!(project.run("log both.log").failures(), ["TestAdds", "adds"]);
    assert_eq!(
        project.run("log both.log --language go").failures(),
        ["TestAdds"]
    );
    project
        .run("log both.log --language cobol")
        .exits(1)
        .says("python");
}

#[test]
fn a_folder_gives_its_junit_files() {
    let project = Project::empty();
    project
        .write("out/a.xml", junit("one"))
        .write("out/deep/b.xml", junit("two"));
    project
        .write("out/coverage.xml", "<coverage></coverage>")
        .write("out/notes.txt", RUST);
    assert_eq!(project.run("log out").exits(0).failures(), ["one", "two"]);
    project
        .write("out/cut.xml", &junit("three")[..30])
        .run("log out")
        .exits(1)
        .says("cut.xml");
    project
        .write("none/notes.txt", RUST)
        .run("log none")
        .exits(1)
        .says("no JUnit");
}

#[test]
fn check_is_green_only_for_a_log_that_shows_it() {
    let project = Project::empty();
    project
        .write("red.log", RUST)
        .write("prose.log", "nothing ran\n");
    project.write(
        "green.log",
        "running 1 test\ntest adds ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored\n",
    );
    project.run("log --check red.log green.log").exits(101);
    project.run("log --check green.log").exits(0);
    project.run("log --check prose.log").exits(1);
    project.write("killed.log", "=== RUN   TestHangs\n");
    project
        .run("log --check green.log killed.log")
        .exits(1)
        .says("INCOMPLETE")
        .says("in killed.log, the Go test TestHangs started, and has no result");
    project
        .run("log prose.log")
        .exits(0)
        .says("no test runner was recognised")
        .says("pytest");
}

#[test]
fn a_killed_compiler_stays_a_regression_and_gets_advice() {
    let project = Project::empty();
    project.write(
        "a.log",
        "error: could not compile `kiln` (lib)\n\nCaused by:\n  \
         process didn't exit successfully: `rustc src/lib.rs` (signal: 9, SIGKILL: kill)\n",
    );
    let answer = project.run("log a.log").exits(0).says("lack of memory");
    assert_eq!(answer.json()["failures_by_class"]["ASSERTION_FAILURE"], 1);
}

#[test]
fn a_damaged_or_packed_file_is_refused_by_name() {
    let project = Project::empty();
    project
        .write("cut.gz", b"\x1f\x8b\x08\0\0")
        .write("logs.zip", b"PK\x03\x04 and more");
    project.run("log cut.gz").exits(1).says("cut.gz");
    project
        .run("log logs.zip")
        .exits(1)
        .says("logs.zip")
        .says("unpack");
}
