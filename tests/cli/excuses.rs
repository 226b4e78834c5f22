//! `--allow` and freezes: an excuse covers one failure, at one statement, and nothing else.

use crate::causes::{ALTERNATES, LIB, committed};
use crate::support::{Answer, Project};

pub const ALLOW: &str = "--base HEAD --allow preexisting";

/// The one failure of `tests/a.rs` is excused, until `double` is broken.
fn is_excused_until_it_fails_sooner(project: &Project, args: &str) -> String {
    project.run(&format!("{ALLOW} {args}")).exits(0);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project.run(&format!("{ALLOW} {args}")).exits(101).stderr
}

#[test]
fn allow_excuses_only_the_same_failure_at_the_base() {
    let project = committed(&[
        ("tests/a.rs", ALTERNATES),
        (
            "tests/b.rs",
            "#[test] fn red() { assert_eq!(demo::double(1), 9) }",
        ),
    ]);
    project.run("--allow flaky").exits(1).says("--base");
    project.run("--base HEAD --allow preexisting").exits(101);
    let _ = std::fs::remove_dir(project.outside().join("flag"));
    let answer = project
        .run("--base HEAD --allow flaky,preexisting")
        .exits(0)
        .says("ALLOWED");
    assert_eq!(answer.failures(), ["alternates", "red"]);
    project
        .run("--base HEAD --allow preexisting --fail-fast -- red")
        .exits(101);

    project.edit("src/lib.rs", "n * 2", "n + 3");
    project
        .run("--base HEAD --allow flaky,preexisting --test b")
        .exits(101);
}

#[test]
fn allow_tells_a_moved_line_from_another_line_with_the_same_error() {
    let project = committed(&[(
        "tests/a.rs",
        "#[test] fn red() {
            demo::double(3).checked_sub(6).unwrap();
            demo::double(1).checked_sub(6).unwrap();
        }",
    )]);
    project.edit("tests/a.rs", "#[test]", "// Known to fail.\n#[test]");
    let allow = "--base HEAD --allow preexisting --test a";
    project.run(allow).exits(0);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project.run(allow).exits(101).says("in another way");
}

#[test]
fn a_flaky_past_excuses_nothing() {
    let project = committed(&[("tests/a.rs", ALTERNATES)]);
    project.run("--test a").exits(101);
    project.run("--test a").exits(0);
    let history = project.run("history").exits(0).stdout;
    assert!(
        history.to_lowercase().contains("flaky") && history.contains("alternates"),
        "{history}"
    );

    project
        .edit("tests/a.rs", "std::fs::remove_dir(&flag).is_err()", "true")
        .edit("tests/a.rs", "(&flag).unwrap()", "(&flag).ok()");
    let answer = project
        .run("--test a --base HEAD --allow flaky,preexisting --format full")
        .exits(101);
    assert_ne!(answer.test("alternates")["cause"], "FLAKY");
}

#[test]
fn allow_tells_the_steps_of_a_test_apart_where_the_error_does_not() {
    let tests = r#"
        fn at_least(n: u32, floor: u32) -> Result<(), &'static str> {
            (demo::double(n) >= floor).then_some(()).ok_or("too small")
        }
        fn check(n: u32, floor: u32) { at_least(n, floor).unwrap() }
        #[test] fn returns() -> Result<(), &'static str> { at_least(3, 6)?; at_least(1, 9) }
        #[test] fn helped() { check(3, 6); check(1, 9); }
        #[test] fn loops() { for (n, floor) in [(3, 6), (1, 9)] { assert!(demo::double(n) >= floor); } }
        #[test] fn closure() { let check = |n, floor| assert!(demo::double(n) >= floor); check(3, 6); check(1, 9); }
        fn table(rows: &[(u32, u32)]) { for row in rows { assert!(demo::double(row.0) >= row.1); } }
        #[test] fn helper_loops() { table(&[(3, 6), (1, 9)]) }
        #[test] fn each() { const N: u32 = { let n = 3; n }; [(N, 6), (1, 9)].iter().for_each(|it| assert!(demo::double(it.0) >= it.1)) }
        #[test] fn one_line() { demo::double(3).checked_sub(6).unwrap().checked_sub(1).unwrap(); }"#;
    let project = committed(&[("tests/a.rs", tests)]);
    project.edit(
        "tests/a.rs",
        "{ check(3, 6);",
        "{ check(0, 0); check(3, 6);",
    );
    let summary = is_excused_until_it_fails_sooner(&project, "--test a");
    assert_eq!(
        summary.matches("but at another step").count(),
        6,
        "{summary}"
    );
    assert!(summary.contains("but in another way"), "{summary}");
}

#[test]
fn a_flake_at_another_step_is_not_the_old_one() {
    let test = r#"
        fn step(is_flaky: bool) -> Result<(), &'static str> {
            let flag = std::path::Path::new(&std::env::var("DEMO_OUTSIDE").unwrap()).join("flag");
            if is_flaky && std::fs::remove_dir(&flag).is_err() { std::fs::create_dir(flag).unwrap(); return Err("late") }
            Ok(())
        }
        #[test] fn t() -> Result<(), &'static str> { step(demo::double(3) == 6)?; step(demo::double(3) != 6) }"#;
    let project = committed(&[("tests/a.rs", test)]);
    let allow = "--base HEAD --allow flaky --test a";
    project.run(allow).exits(0).says("allowed as flaky");
    let _ = std::fs::remove_dir(project.outside().join("flag"));
    project
        .edit("src/lib.rs", "n * 2", "n + 2")
        .run(allow)
        .exits(101);
}

#[test]
fn allow_tells_the_lines_of_a_doctest_apart() {
    let steps = [3, 1].map(|n| format!("/// demo::double({n}).checked_sub(6).unwrap();\n"));
    let documented = format!("/// ```\n{}/// ```\n{LIB}", steps.concat());
    let project = committed(&[("src/lib.rs", &documented)]);
    project.edit("src/lib.rs", "/// ```", "// Moved.\n/// ```");
    assert!(is_excused_until_it_fails_sooner(&project, "--doc").contains("in another way"));
}

#[cfg(unix)]
#[test]
fn an_excuse_does_not_cover_a_runners_own_exit_code() {
    let runner = r#"[target.'cfg(all())']
        runner = ["sh", "-c", '"$0" "$@"; code=$?; [ ! -e leaks ] || code=1; exit $code']"#;
    let red = "#[test] fn red() { assert_eq!(1, 2) }";
    let project = committed(&[(".cargo/config.toml", runner), ("tests/a.rs", red)]);
    project.run(&format!("{ALLOW} --test a")).exits(0);
    project.write("leaks", "");
    let answer = project.run(&format!("{ALLOW} --test a")).exits(101);
    answer.says("not excused, since its suite exited with 1");
}

#[test]
fn a_freeze_is_bound_to_its_statement_however_the_lines_move() {
    let test = "#[test] fn waits() {
        demo::double(3).checked_sub(6).unwrap();
        demo::double(1).checked_sub(6).unwrap();
    }";
    let project = committed(&[("tests/a.rs", test)]);
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
    let until = today.date().tomorrow().unwrap();
    let freeze = |keys: &str| {
        let entry = format!("{{ plane = 'freeze', reason = 'slow', until = {until}{keys} }}");
        let inventory = format!("tests.'demo::a'.waits = {entry}");
        project.write(".config/failure-classify-planes.toml", inventory)
    };
    let advice = freeze("").run("--test a").exits(101).stderr;
    let keys = advice.split("add ").nth(1).unwrap().lines().next().unwrap();
    freeze(&format!(", {keys}"))
        .edit("tests/a.rs", "(1).", "(1)\n\n.")
        .commit();
    project.run("--test a").exits(0);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project
        .run("--test a")
        .exits(101)
        .says("at another statement");

    let unbound = freeze(&format!(", {}", keys.split(',').next().unwrap()));
    unbound.run("--test a").exits(0);
    unbound
        .run("gate check --base HEAD --static")
        .exits(3)
        .says("plane-changed");
}

/// Prints each bad row, among much that varies from run to run, and fails with a fixed message.
const TABLE: &str = r#"
pub fn double(n: u32) -> u32 { if [3, 4].contains(&n) { 0 } else { n * 2 } }
pub fn all_rows_hold() -> bool {
    let (start, mut ok) = (std::time::Instant::now(), true);
    let clock = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    println!("{clock} in {:?}, at {:p}", std::env::current_dir().unwrap(), &ok);
    for n in std::collections::HashSet::<u32>::from_iter(dbg!(1..9)) {
        if double(n) != n * 2 {
            println!("case {n} failed after {:?} in process {}", start.elapsed(), std::process::id());
            ok = false;
        }
    }
    ok
}
/// ```
/// assert!(demo::all_rows_hold());
/// ```
pub struct Documented;
#[test] fn table() { assert!(all_rows_hold()) }
"#;

/// Returns a project whose table has a bad row that the base lacks.
pub fn tells_bad_rows_apart(args: &str) -> Project {
    let project = committed(&[("src/lib.rs", TABLE)]);
    let run = || {
        let mut command = project.command(&format!("{ALLOW} {args}"));
        Answer::of(command.env("RUST_BACKTRACE", "1"))
    };
    project.edit("src/lib.rs", "pub fn", "// Moved.\npub fn");
    run().exits(0);
    project.edit("src/lib.rs", "[3, 4]", "[3]");
    run().exits(0);
    project.edit("src/lib.rs", "[3]", "[3, 5]");
    run().exits(101).says("is new: case 5 failed");
    project.edit("src/lib.rs", "[3, 5]", "[3, 4, 6]");
    run().exits(101).says("is new: case 6 failed");
    project
}

#[test]
fn allow_tells_the_bad_rows_of_a_table_apart() {
    tells_bad_rows_apart("--lib");
}

#[test]
fn allow_tells_the_bad_rows_of_a_doctest_apart() {
    tells_bad_rows_apart("--doc");
}

#[test]
fn allow_excuses_nothing_whose_output_is_not_captured() {
    let project = committed(&[("src/lib.rs", TABLE)]);
    project.edit("src/lib.rs", "[3, 4]", "[3, 4, 5]");
    let uncaptured = format!("{ALLOW} --lib -- --nocapture");
    project.run(&uncaptured).exits(101).says("not captured");

    let settings = "[env]\nRUST_TEST_NOCAPTURE = '1'";
    project.write(".cargo/config.toml", settings).commit();
    project.edit("src/lib.rs", "[3, 4, 5]", "[3, 4, 5, 6]");
    let allow = format!("{ALLOW} --lib");
    project.run(&allow).exits(101).says("not captured");
}

#[test]
fn a_flake_with_another_bad_row_is_not_the_old_one() {
    let test = ALTERNATES.replace("panic!", "demo::all_rows_hold(); panic!");
    let project = committed(&[("src/lib.rs", TABLE), ("tests/a.rs", &test)]);
    let allow = "--base HEAD --allow flaky --test a";
    project.edit("src/lib.rs", "pub fn", "// Moved.\npub fn");
    project.run(allow).exits(0).says("allowed as flaky");
    let _ = std::fs::remove_dir(project.outside().join("flag"));
    project.edit("src/lib.rs", "[3, 4]", "[3, 4, 5]");
    project.run(allow).exits(101).says("is new: case 5 failed");
}

#[test]
fn a_new_line_is_quoted_as_it_is_masked_among_its_neighbours() {
    let test = r#"#[test] fn red() {
        let key = format!("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC{}", demo::double(3));
        println!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----");
        panic!("refused");
    }"#;
    let project = committed(&[("tests/a.rs", test)]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    let answer = project.run(&format!("{ALLOW} --test a --format full"));
    let evidence = answer.exits(101).test("red")["evidence"].to_string();
    assert!(evidence.contains("is new: [REDACTED]"), "{evidence}");
}

#[test]
fn allow_compares_what_bypasses_libtests_capture() {
    let table = TABLE.replace(
        "println!(\"case",
        "let _ = writeln!(std::io::stderr(), \"case",
    );
    let project = committed(&[("src/lib.rs", &format!("use std::io::Write; {table}"))]);
    project.edit("src/lib.rs", "[3, 4]", "[3]");
    project.run(&format!("{ALLOW} --lib")).exits(0);
    project.edit("src/lib.rs", "[3]", "[3, 4, 5]");
    project.run(&format!("{ALLOW} --lib")).exits(101);
}
