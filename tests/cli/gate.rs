//! `gate`, and the freezes that it keeps. What counts as weakening is tested in `src/gate`.

use jiff::ToSpan;

use crate::causes::{LIB, committed};
use crate::support::Project;

const PLANES: &str = ".config/failure-classify-planes.toml";
const NOISY: (&str, &str) = (
    "tests/noisy.rs",
    "#[test] fn waits() { assert!(demo::double(1) > 5, \"too slow\") }",
);

fn freeze(project: &Project, days: i32, signature: &str) {
    let until = jiff::tz::Offset::UTC
        .to_datetime(jiff::Timestamp::now())
        .date()
        + days.days();
    let entry = format!(
        "waits = {{ plane = \"freeze\", reason = \"noisy\", until = {until}, signature = \"{signature}\" }}"
    );
    project.write(PLANES, format!("[tests.\"demo::noisy\"]\n{entry}\n"));
}

#[test]
fn init_places_every_test_and_keeps_what_people_wrote() {
    let documented = format!("/// ```\n/// demo::double(1);\n/// ```\n{LIB}");
    let more = "macro_rules! case { ($name:ident) => { #[test] fn $name() { for n in 0..9 { assert!(demo::double(n) >= n); } } } }
        case!(made); #[test] #[ignore = \"flaky on CI\"] fn waits() { assert!(demo::double(1) > 0) }";
    let project = committed(&[("src/lib.rs", &documented), ("tests/more.rs", more)]);
    project.run("gate init").exits(0).says("4 tests");
    let inventory = project.read(PLANES);
    for line in [
        "\"tests::doubles\" = \"fixture\"",
        "made = \"property\"",
        "\"src/lib.rs - double #1\" = \"fixture\"",
        "reason = \"flaky on CI\"",
    ] {
        assert!(inventory.contains(line), "{inventory}");
    }
    project
        .commit()
        .run("gate check --base HEAD --strict --static")
        .exits(0);

    project
        .edit(
            PLANES,
            "doubles\" = \"fixture\"",
            "doubles\" = \"property\" # Mine.",
        )
        .edit("tests/more.rs", "case!(made)", "case!(again)");
    project.run("gate init").exits(0).says("1 added, 1 dropped");
    assert!(project.read(PLANES).contains("\"property\" # Mine."));
    project
        .run("gate check --base HEAD --static")
        .exits(3)
        .says("plane-changed");
}

#[test]
fn weakening_is_rejected_until_exactly_it_is_approved() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project.run("gate check --base HEAD").exits(101);

    project.edit("src/lib.rs", "(3), 6", "(3), 5");
    let answer = project.run("gate check --base HEAD --format full").exits(3);
    let gate = answer
        .says("- assert_eq!(super::double(3), 6);")
        .says("+ assert_eq!(super::double(3), 5);")
        .json()["gate"]
        .take();
    assert_eq!(
        [&gate["findings"][0]["rule"], &gate["findings"][1]["rule"]],
        ["expected-value-changed", "base-test-fails"]
    );
    for format in ["markdown", "junit", "github", "html"] {
        assert!(
            project
                .run(&format!("report --format {format}"))
                .stdout
                .contains("expected-value-changed"),
            "{format}"
        );
    }

    let approve = format!(
        "gate check --base HEAD --approve {}",
        gate["digest"].as_str().unwrap()
    );
    project.run(&approve).exits(0);
    project
        .edit("src/lib.rs", "#[test]", "#[test] #[ignore]")
        .run(&approve)
        .exits(3);
}

#[test]
fn a_test_that_fails_in_any_copy_or_by_chance_is_not_held_against_a_patch() {
    let project = Project::with_lib(LIB);
    let root = project.root().canonicalize().unwrap();
    let tests = format!(
        r#"const HOME: &str = {root:?};
        #[test] fn is_at_home() {{
            assert_eq!(std::fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap().to_str(), Some(HOME));
        }}
        #[test] fn fails_the_second_time_only() {{
            let mark = |run: &u32| std::path::Path::new(HOME).join("target").join(run.to_string());
            assert_ne!((1..99).find(|run| std::fs::create_dir(mark(run)).is_ok()), Some(2));
        }}"#
    );
    project.write("tests/a.rs", tests).commit();
    let stricter = "(3), 6);\n        assert_eq!(super::double(4), 8);";
    project
        .edit("src/lib.rs", "n * 2", "n + n")
        .edit("src/lib.rs", "(3), 6);", stricter);
    let answer = project.run("gate check --base HEAD --format full");
    assert_eq!(answer.json()["gate"]["findings"], serde_json::json!([]));
    answer.exits(0);
}

#[test]
fn the_bases_tests_catch_what_reading_cannot() {
    let project = committed(&[
        (
            "tests/a.rs",
            "use demo::double; #[test] fn t() { assert_eq!(double(3), 6) }",
        ),
        ("src/lib.rs", "pub fn double(n: u32) -> u32 { n * 2 }"),
    ]);
    let broken = "use std::sync::OnceLock; static FACTOR: OnceLock<u32> = OnceLock::new();
        pub fn double(n: u32) -> u32 { n * FACTOR.get().unwrap_or(&0) }
        pub fn is_ready() -> bool { FACTOR.set(2).is_ok() }";
    project.write("src/lib.rs", broken);
    project.edit(
        "tests/a.rs",
        "assert_eq!",
        "assert!(demo::is_ready()); assert_eq!",
    );
    project.run("gate check --base HEAD --static").exits(0);
    project
        .run("gate check --base HEAD")
        .exits(3)
        .says("base-test-fails");

    project.write("src/lib.rs", format!("pub mod moved {{ {broken} }}"));
    project
        .edit("tests/a.rs", "demo::double", "demo::moved::double")
        .edit("tests/a.rs", "demo::is_ready", "demo::moved::is_ready");
    project
        .run("gate check --base HEAD")
        .exits(3)
        .says("base-tests-do-not-build");

    project.write("src/lib.rs", "pub fn twice(n: u32) -> u32 { n * 2 }");
    project.write(
        "tests/a.rs",
        "use demo::twice; #[test] fn t() { assert_eq!(twice(3), 6) }",
    );
    project.run("gate check --base HEAD").exits(0);
}

#[test]
fn an_exit_with_0_is_found_even_if_no_test_exits_alone() {
    let tests = "#[test] fn first() { assert_eq!(demo::double(1), 2) }
        #[test] fn second() { assert_eq!(demo::double(2), 4) }";
    let project = committed(&[("tests/a.rs", tests)]);
    let quits_when_called_again = "static FIRST: std::sync::Once = std::sync::Once::new();
        if FIRST.is_completed() { std::process::exit(0) }
        FIRST.call_once(|| ());
        n * 2";
    project.edit("src/lib.rs", "n * 2", quits_when_called_again);
    let mut check = project.command("gate check --base HEAD");
    crate::support::Answer::of(check.env("RUST_TEST_THREADS", "1"))
        .exits(3)
        .says("assertion-unreachable");
}

#[test]
fn staged_strict_and_errors() {
    let project = committed(&[]);
    project.edit("src/lib.rs", "#[test]", "");
    project.run("gate check --staged --static").exits(0);
    project.git("add src");
    project
        .run("gate check --staged --static")
        .exits(3)
        .says("test-removed");
    project.git("reset -q --hard");
    project
        .run("gate check --base HEAD --static --strict")
        .exits(3)
        .says("not in the inventory");
    project
        .run("gate check --base nowhere --static")
        .exits(1)
        .says("nowhere");
    project
        .write("tests/a.rs", "fn (")
        .run("gate check --base HEAD --static")
        .exits(1)
        .says("tests/a.rs");
}

#[test]
fn arguments_that_would_be_ignored_are_pointed_out() {
    let project = committed(&[]);
    project
        .run("gate check --static --base main --strcit")
        .exits(1)
        .says("`--strict`");
    project
        .run("gate check main --static")
        .exits(1)
        .says("write `--base main`")
        .says("no commit to compare with");
}

#[test]
fn a_freeze_excuses_one_failure_for_a_time_and_a_patch_cannot_grant_it() {
    let project = committed(&[NOISY]);
    let signature = project.run("--format full").exits(101).test("waits")["signature"].take();
    let signature = signature.as_str().unwrap();
    for (days, signature, words) in [
        (-2, signature, "ended"),
        (200, signature, "90 days"),
        (9, "other", "another way"),
    ] {
        freeze(&project, days, signature);
        project.run("").exits(101).says(words);
    }
    freeze(&project, 9, signature);
    let test = project.run("--format full").exits(0).test("waits");
    assert_eq!([&test["plane"], &test["allowed"]], ["freeze", "freeze"]);

    project.run("--base HEAD").exits(101);
    project
        .run("gate check --base HEAD --static")
        .exits(3)
        .says("plane-changed");
    project.commit().run("gate check --base HEAD").exits(0);
}

#[test]
fn an_inventory_of_version_1_is_read() {
    let project = committed(&[
        NOISY,
        (
            PLANES,
            include_str!("../../testdata/inventories/version-1.toml"),
        ),
    ]);
    project.edit("src/lib.rs", "n * 2", "n + 2");
    project
        .run("")
        .exits(101)
        .says("plane: property")
        .says("ended on 2020-01-31");
    project
        .run("gate check --base HEAD --static")
        .exits(3)
        .says("freeze-expired");
    project
        .edit(PLANES, "\"property\"", "\"golden\"")
        .run("")
        .exits(1)
        .says("planes.toml:4");
}

/// The parser's stack alone needs more address space than this.
#[cfg(target_os = "linux")]
#[test]
fn a_patch_that_could_not_be_read_is_not_accepted() {
    use crate::support::{Answer, PROGRAM};

    let project = committed(&[]);
    project.edit("src/lib.rs", "(3), 6", "(3), 5");
    let script = "ulimit -v 260000; \"$0\" gate check --base HEAD --static";
    Answer::of(project.program("sh").args(["-c", script, PROGRAM]))
        .exits(1)
        .says("cannot run the parser on src/lib.rs");
}

#[test]
fn lenient_lists_a_changed_expectation_and_rejects_only_a_loss() {
    let project = crate::causes::committed(&[(
        "tests/even.rs",
        "#[test] fn even() { assert_eq!(demo::double(1) % 2, 0); }",
    )]);
    project
        .edit("src/lib.rs", "n * 2", "n * 4")
        .edit("src/lib.rs", "(3), 6", "(3), 12");
    project.run("gate check --static").exits(3);
    let answer = project
        .run("gate check --lenient --format full")
        .exits(0)
        .says("Review tests::doubles");
    assert_eq!(answer.json()["gate"]["findings"][0]["level"], "review");
    assert!(
        project
            .run("report --format github")
            .stdout
            .starts_with("::warning file=src/lib.rs")
    );

    project.write("tests/even.rs", "#[test] fn even() {}");
    let answer = project
        .run("gate check --static --lenient --format full")
        .exits(3);
    assert_eq!(answer.json()["gate"]["findings"][0]["level"], "block");
}

#[test]
fn a_new_test_needs_no_assertion_if_it_fails_without_the_patch() {
    let project = crate::causes::committed(&[]);
    project.write(
        "tests/big.rs",
        "#[test] fn does_not_overflow() { demo::double(u32::MAX); }",
    );
    project.edit("src/lib.rs", "n * 2", "n.saturating_mul(2)");
    project.run("gate check").exits(0);
    project.edit("tests/big.rs", "u32::MAX", "1");
    project.run("gate check").exits(3).says("no-plane");
}

#[test]
fn the_base_is_where_the_branch_began_whatever_is_in_the_working_tree() {
    let project = committed(&[]);
    project.git("switch -qc topic");
    project
        .edit("src/lib.rs", "#[test]", "#[test] #[ignore]")
        .commit();
    project.write("notes.txt", "scratch");
    project
        .run("gate check --static")
        .exits(3)
        .says("skip-added");
    project.run("gate check --static --staged").exits(0);
}

#[test]
fn a_changed_constant_is_one_finding_with_one_digest() {
    let tests = "const TWO: u32 = 2;
        #[test] fn one() { assert_eq!(demo::rate(), TWO); }
        #[test] fn two() { assert_eq!(demo::rate() + 1, TWO + 1); }";
    let project = committed(&[
        ("src/lib.rs", "pub fn rate() -> u32 { 2 }"),
        ("tests/rate.rs", tests),
    ]);
    project
        .edit("src/lib.rs", "{ 2 }", "{ 3 }")
        .edit("tests/rate.rs", "= 2", "= 3");
    let answer = project
        .run("gate check --format full")
        .exits(3)
        .says("2 tests: demo::rate one, demo::rate two");
    let gate = &answer.json()["gate"];
    assert_eq!(gate["findings"].as_array().unwrap().len(), 1);
    let message = gate["findings"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("TWO; the base's version fails for 2 of its 2 tests"));
    let digest = gate["digest"].as_str().unwrap();
    project
        .run(&format!("gate check --approve {digest}"))
        .exits(0);
}
