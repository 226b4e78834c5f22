use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::Ending;

fn groups(failures: impl IntoIterator<Item = Failure>) -> Vec<String> {
    let groups = report_of(failures).groups;
    groups.iter().map(|group| group.tests.join("+")).collect()
}

#[test]
fn a_name_gains_its_suite_only_where_it_must() {
    let report = report_of([
        failure("cart", "adds", "x"),
        failure("cart", "sums", "x"),
        failure("till", "sums", "x"),
        failure("till", "sums", "y"),
        failure("till", "", "x"),
        failure("", "", "x"),
    ]);
    let names = [
        "adds",
        "cart sums",
        "till sums",
        "till #2 sums",
        "till",
        "(unnamed)",
    ];
    assert_eq!(report.grouped.failures, names);
    assert_eq!((report.summary.failed, report.summary.total), (6, 13));
}

#[test]
fn an_id_uses_the_stable_name() {
    let report = report_of([Failure {
        stable_name: Some("src/lib.rs - sum".into()),
        ..failure("cart", "src/lib.rs - sum (line 9)", "x")
    }]);
    assert_eq!(
        report.per_test_analysis[0].id.as_str(),
        "cart src/lib.rs - sum"
    );
}

#[test]
fn a_link_needs_the_same_site_and_the_same_message() {
    let mut other_column = at("src/a.rs", 1, failure("cart", "e", "boom"));
    other_column.error.location.as_mut().unwrap().column = Some(9);
    let found = groups([
        at("src/a.rs", 1, failure("cart", "a", "boom")),
        at("src/a.rs", 2, failure("cart", "b", "boom")),
        at("src/a.rs", 1, failure("cart", "c", "bang")),
        at("src/a.rs", 1, failure("till", "d", "boom")),
        other_column,
        failure("cart", "f", "boom"),
        failure("cart", "g", "boom"),
        failure("cart", "h", ""),
        failure("cart", "i", ""),
    ]);
    assert_eq!(found, ["a+d", "b", "c", "e", "f", "g", "h", "i"]);
}

#[test]
fn a_site_outside_the_project_links_only_within_a_suite() {
    for file in [
        "/rustc/0123/library/core/src/ops/function.rs",
        "library/alloc/src/raw_vec.rs",
        r"C:\cargo\registry\src\index\dep-1.0.0\src\lib.rs",
        "/tmp/rustdoctestAbc/doctest_bundle_2024.rs",
    ] {
        let tests = [("cart", "a"), ("till", "b"), ("cart", "c")];
        let failures = tests.map(|(suite, test)| at(file, 1, failure(suite, test, "boom")));
        assert_eq!(groups(failures), ["a+c", "b"], "{file}");
    }
}

#[test]
fn a_build_error_links_across_suites_and_a_death_does_not() {
    let tests = [("cart", "a"), ("till", "b"), ("cart", "c")];
    let ending_in = |ending| {
        groups(tests.map(|(suite, test)| Failure {
            ending,
            ..failure(suite, test, "boom")
        }))
    };
    assert_eq!(ending_in(Ending::BuildError), ["a+b+c"]);
    assert_eq!(ending_in(Ending::Crashed), ["a+c", "b"]);
}

#[test]
fn a_group_has_one_class() {
    let failures = ["adds", "rejects_zero"].map(|t| at("src/a.rs", 1, failure("cart", t, "boom")));
    assert_eq!(groups(failures), ["adds", "rejects_zero"]);
}

#[test]
fn secrets_are_masked_everywhere_and_link_nothing() {
    let report = report_of(["hunter2one", "hunter2two"].map(|password| {
        let url = format!("postgres://app:{password}@db.example/shop");
        Failure {
            stable_name: Some(url.clone()),
            output: url.clone(),
            rerun: Some(url.clone()),
            rerun_prefix: Some(url.clone()),
            ..at("src/a.rs", 1, failure(&url, &url, &url))
        }
    }));
    let json = serde_json::to_string(&report).unwrap();
    assert!(!json.contains("hunter2"), "{json}");
    assert_ne!(report.groups[0].id, report.groups[1].id);
    assert_ne!(report.grouped.failures[0], report.grouped.failures[1]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn names_and_ids_are_always_unique(
        tests in prop::collection::vec(("(a|a #2| )?", "(a|b|a b|#2|a #2 b)?"), 0..12)
    ) {
        let report = report_of(tests.iter().map(|(suite, test)| failure(suite, test, "")));
        let all = &report.per_test_analysis;
        let names: HashSet<_> = all.iter().map(|test| &test.name).collect();
        let ids: HashSet<_> = all.iter().map(|test| &test.id).collect();
        prop_assert_eq!([names.len(), ids.len(), report.groups.len()], [tests.len(); 3]);
        for (test, (_, own)) in all.iter().zip(&tests) {
            prop_assert!(!test.name.trim().is_empty() && test.name.ends_with(own));
        }
    }
}
