use super::*;
use crate::model::{Cause, Class, Override};

#[test]
fn overrides_split_a_group() {
    let failures = ["a", "b", "c"].map(|name| at("src/lib.rs", 4, failure("cart", name, "no")));
    let report = report_of(failures.clone());
    let overrides: Vec<_> = (report.per_test_analysis[1..].iter())
        .map(|test| Override {
            test: test.id.clone(),
            signature: test.signature.clone(),
            class: Some(Class::IoBackend),
            cause: Some(Cause::Infrastructure),
            why: "no\ntape".to_owned(),
            date: None,
        })
        .collect();
    let results = Results {
        failures: failures.into(),
        ..Results::default()
    };
    let report = publish(analysed(results, &overrides), &Masker::default());
    let [left, moved] = &report.groups[..] else {
        panic!("{:?}", report.groups);
    };
    assert_eq!((left.tests.len(), moved.tests.len()), (1, 2));
    assert!(left.link.is_none() && moved.link.is_some());
    assert_eq!(report.per_test_analysis[2].group, moved.id);
    assert_eq!(
        report.per_test_analysis[2].cause,
        Some(Cause::Infrastructure)
    );
}

#[test]
fn the_signature_of_a_failed_join_still_matches() {
    let join = "JoinError::Panic(Id(1), ...)";
    let mut now = at("src/lib.rs", 4, failure("cart", "t", "bad"));
    now.output = format!(
        "thread 't' panicked at src/lib.rs:4:5:\nbad\nthread 't' panicked at tests/a.rs:9:5:\n{join}"
    );
    let then = report_of([at("tests/a.rs", 9, failure("cart", "t", join))]);
    let results = Results {
        failures: vec![now],
        ..Results::default()
    };
    let case = &analysed(results, &[]).cases[0];
    let recorded = &then.per_test_analysis[0].signature;
    assert!(case.signature != *recorded && case.has_signature(recorded));
}
