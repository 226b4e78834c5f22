//! `--shard` and `merge`.

use serde_json::Value;

use crate::support::Project;

fn run_shards(project: &Project, count: u32, args: &str) {
    for index in 1..=count {
        let answer = project.run(&format!("--shard {index}/{count} --format full {args}"));
        project.write(&format!("target/{index}.json"), answer.stdout);
    }
}

/// Without times, thread numbers and what the store adds.
fn lasting(mut report: Value) -> Value {
    report["run"].take();
    for suite in report["suites"].as_array_mut().unwrap() {
        suite["duration_seconds"].take();
    }
    for test in report["per_test_analysis"].as_array_mut().unwrap() {
        for key in ["output", "history", "failing_since", "rerun_prefix"] {
            test[key].take();
        }
    }
    report
}

#[test]
fn four_merged_shards_equal_the_whole_run() {
    let project = Project::copy_of("shapes");
    let many: String = (0..30)
        .map(|n| format!("#[test] fn t{n}() {{ check({n}) }} #[test] #[ignore] fn i{n}() {{}} #[test] fn skipped{n}() {{}}\n"))
        .collect();
    project.write(
        "core/tests/many.rs",
        many + "fn check(n: u32) { assert!(n % 4 > 0) } #[test] fn in_lib() { panic!() }",
    );
    let whole = project
        .run("--format full -- --skip skipped")
        .exits(101)
        .json();

    run_shards(&project, 4, "-- --skip skipped");
    let merged =
        project.run("merge target/3.json target/1.json target/4.json target/2.json --format full");
    assert_eq!(lasting(merged.exits(101).json()), lasting(whole));
    let one: Value = serde_json::from_str(&project.read("target/1.json")).unwrap();
    assert!(
        (1..20).contains(&one["summary"]["total"].as_u64().unwrap()),
        "{one}"
    );
}

#[test]
fn merge_refuses_anything_but_the_whole_of_one_run() {
    let project = Project::with_lib("#[test] fn a() {}");
    project.commit();
    run_shards(&project, 2, "");
    project
        .run("merge target/1.json target/2.json")
        .exits(0)
        .says("1 passed");
    project
        .run("merge target/1.json")
        .exits(1)
        .says("shard 2/2");
    project
        .run("merge target/1.json target/2.json target/1.json")
        .exits(1)
        .says("both shard 1/2");
    project.write(
        "cut.json",
        project
            .read("target/2.json")
            .replace("\"complete\": true", "\"complete\": false"),
    );
    project
        .run("merge target/1.json cut.json")
        .exits(1)
        .says("interrupted");
    project.write("grouped.json", project.run("--shard 2/2").stdout);
    project
        .run("merge target/1.json grouped.json")
        .exits(1)
        .says("full");

    project.write(
        "later.json",
        project.commit().run("--shard 2/2 --format full").stdout,
    );
    project
        .run("merge target/1.json later.json")
        .exits(1)
        .says("commit");
    project.run("--shard 3/2").exits(1).says("M/N");
}

#[test]
fn merge_does_not_link_failures_that_differ_only_by_their_secrets() {
    let project = Project::with_lib(
        r#"fn connect(word: &str) { panic!("no answer from postgres://app:{word}@db/shop") }
        #[test] fn reads() { connect("hunter22") }
        #[test] fn writes() { connect("tr0ub4dor") }"#,
    );
    for (count, files) in [(1, "target/1.json"), (2, "target/1.json target/2.json")] {
        run_shards(&project, count, "--lib");
        let merged = project.run(&format!("merge {files} --format full"));
        let (reads, writes) = (merged.test("reads"), merged.test("writes"));
        assert_eq!(reads["message"], writes["message"]);
        assert_ne!(reads["group"], writes["group"], "{count} shards");
    }
}

#[test]
fn a_build_error_is_merged_once() {
    let project = Project::with_lib("broken");
    run_shards(&project, 2, "");
    assert_eq!(
        project
            .run("merge target/1.json target/2.json")
            .exits(101)
            .failures()
            .len(),
        1
    );
}

#[cfg(unix)]
#[test]
fn no_test_is_lost_to_what_a_runner_does_to_the_list() {
    let project = Project::with_lib("#[test] fn a() { panic!() } #[test] fn b() {}");
    let with_runner = |script: &str| {
        let runner = format!("target.'cfg(all())'.runner = ['sh', '-c', '{script} \"$0\" \"$@\"']");
        project.write(".cargo/config.toml", runner);
    };
    let merge = || project.run("merge target/1.json target/2.json");
    with_runner("[ $1 != --list ] || printf \"starting... \";");
    run_shards(&project, 2, "--lib");
    assert_eq!(merge().exits(101).failures(), ["a"]);

    with_runner("[ $1 != --list ] || printf ready_;");
    run_shards(&project, 2, "--lib");
    merge()
        .exits(101)
        .says("of its listed tests were asked for");

    project.edit("src/lib.rs", "panic!()", "");
    with_runner("");
    run_shards(&project, 2, "--lib");
    with_runner("[ $1 != --list ] &&");
    project.write(
        "target/2.json",
        project.run("--shard 2/2 --format full --lib").stdout,
    );
    merge()
        .exits(1)
        .says("did not have the same code and tests");
}

#[test]
fn a_shard_from_before_an_edit_is_not_merged() {
    let project = Project::with_lib("#[test] fn a() {} #[test] fn b() {}");
    project
        .run("--lib --shard 1/2 --output full=1.json")
        .exits(0);
    project.edit("src/lib.rs", "a() {}", "a() { drop(0) }");
    project
        .run("--lib --shard 2/2 --output full=2.json")
        .exits(0);
    project
        .run("merge 1.json 2.json")
        .exits(1)
        .says("the same code");
}
