//! `drift`: the specification's ids against the tests' links.

use serde_json::json;

use crate::support::Project;

const CONFIG: &str = ".config/failure-classify.toml";
const SPEC: &str = "# Tides\n\n- TIDE-001: The tide turns.\n";

fn project() -> Project {
    let project = Project::with_lib("/// Spec: TIDE-001\n#[test]\nfn turns() { not_built() }\n");
    project
        .write(CONFIG, "[spec]\nfiles = [\"docs/**/*.md\"]\n")
        .write("docs/tides.md", SPEC);
    project
}

#[test]
fn linked_clauses_pass_and_nothing_is_built() {
    let project = project();
    let answer = project.run("drift").exits(0);
    assert_eq!(
        answer.says("no drift in 1 clause and 1 link").json()["links"],
        1
    );
    assert!(!project.path("target").exists());
}

#[test]
fn each_kind_of_drift_is_listed_with_its_place() {
    let project = project();
    project
        .write(
            "docs/more/ebb.md",
            "## TIDE-002 Ebb\n\nIt falls.\n\n## TIDE-001 Again\n",
        )
        .write(
            "tests/flow.rs",
            "/// Spec: TIDE-001, TIDE-009\n#[test]\nfn flows() {}\n",
        );
    let answer = project.run("drift").exits(3);
    let drift = answer.says("tests/flow.rs:3  TIDE-009 in flows").json();
    let at = |file, line| json!({"file": file, "line": line, "column": null});
    let expected = json!({
        "clauses": 2,
        "links": 3,
        "clauses_without_test": [
            {"id": "TIDE-002", "clause": "TIDE-002 Ebb It falls.", "location": at("docs/more/ebb.md", 1)}
        ],
        "links_without_clause": [
            {"id": "TIDE-009", "test": "flows", "location": at("tests/flow.rs", 3)}
        ],
        "defined_twice": [
            {"id": "TIDE-001", "locations": [at("docs/more/ebb.md", 5), at("docs/tides.md", 3)]}
        ],
    });
    assert_eq!(drift, expected);
    let human = project.run("drift --format human").exits(3);
    assert!(
        human.stdout.contains("drift: 3 findings"),
        "{}",
        human.stdout
    );
}

#[test]
fn the_workspace_is_found_by_its_manifest() {
    let project = project();
    let manifest = project.path("Cargo.toml");
    let elsewhere = Project::empty();
    let args = format!("drift --manifest-path '{}'", manifest.display());
    elsewhere.run(&args).exits(0).says("1 clause");
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let project = project();
    project.write("src/lib.rs", "");
    let clean = project.run("drift").exits(3).stdout;
    let saved = format!("\u{feff}{}", SPEC.replace('\n', "\r\n"));
    let utf16 = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [saved.into_bytes(), utf16] {
        project.write("docs/tides.md", bytes);
        assert_eq!(project.run("drift").stdout, clean);
    }
}

#[test]
fn a_bad_configuration_is_refused_with_the_way_out() {
    let project = project();
    for (config, complaint) in [
        ("", "no specification is configured"),
        (
            "[spec]\nfiles = ['spec/*.md']",
            "`spec/*.md` matches no file",
        ),
        (
            "[spec]\nfiles = ['docs/[.md']",
            ":2: the specification's pattern",
        ),
        ("[spec]\nfiles = ['/docs/*.md']", "is an absolute path"),
    ] {
        project.write(CONFIG, config);
        project.run("drift").exits(1).says(complaint).says("fix:");
    }
    project.write(CONFIG, "[spec]\nfile = []");
    let answer = project.run("drift").exits(1);
    answer.says("failure-classify.toml:2: unknown field `file`");
}
