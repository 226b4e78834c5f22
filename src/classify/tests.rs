use std::collections::HashSet;
use std::env::consts::FAMILY;

use super::need::need_of_marker;
use super::subject::words;
use super::*;
use crate::model::Pattern;
use crate::parse::own_error;

const REFUSED: &str = "Connection refused (os error 111)";
const COMPARED: &str = "assertion `left == right` failed\n  left: 1\n right: 2";

fn panicked(test: &str, message: &str, markers: &[&str]) -> Failure {
    let output = format!("thread '{test}' panicked at src/lib.rs:1:1:\n{message}\n");
    Failure {
        test: Some(test.to_owned()),
        language: Some(Language::Rust),
        error: own_error::rust(Some(test), &output),
        markers: markers.iter().map(|&marker| marker.to_owned()).collect(),
        output,
        ..Failure::default()
    }
}

fn class_of(failure: &Failure) -> Class {
    Classifier::new(Vec::new(), false).classify(failure).class
}

#[test]
fn built_in_rules_pass_their_examples() {
    let rules = built_in_rules();
    let problems = rules.flat_map(|rule| check_built_in(rule).into_iter().map(|p| (&rule.id, p)));
    let problems: Vec<_> = problems.collect();
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
fn built_in_ids_are_unique() {
    let ids: HashSet<_> = built_in_rules().map(|rule| &rule.id).collect();
    assert_eq!(ids.len(), built_in_rules().count());
}

#[test]
fn the_error_goes_before_markers_and_markers_before_the_name() {
    let marker = ["#[ignore = \"needs a queue\"]"];
    let class = |message, markers| class_of(&panicked("rejects_x", message, markers));
    assert_eq!(class(REFUSED, &marker), Class::EnvironmentError);
    assert_eq!(class("oh no", &marker), Class::PreconditionMissing);
    assert_eq!(class("oh no", &[]), Class::ExpectedFailure);
}

#[test]
fn no_name_or_marker_excuses_a_comparison_or_a_panic_of_the_language() {
    for message in [COMPARED, "attempt to add with overflow"] {
        let failure = panicked("network_link_up", message, &["require_env!(\"X\")"]);
        assert_eq!(class_of(&failure), Class::AssertionFailure, "{message}");
    }
}

#[test]
fn an_error_that_is_only_data_is_no_evidence() {
    for message in [
        "assertion failed: matches!(errno, Sys(EPERM))".to_owned(),
        format!("expected {REFUSED}, got Ok(())"),
        format!("the child failed, stderr: {REFUSED}"),
        format!("wrong total\nWARN closing: {REFUSED}"),
        format!("wrong text\nexpected: {REFUSED}\nactual: nothing"),
    ] {
        let class = class_of(&panicked("sums", &message, &[]));
        assert_eq!(class, Class::AssertionFailure, "{message}");
    }
}

#[test]
fn a_hang_or_a_dead_binary_is_not_noise() {
    for ending in [Ending::TimedOut, Ending::Crashed, Ending::Exited] {
        let message = if ending == Ending::Exited {
            ""
        } else {
            REFUSED
        };
        let mut failure = panicked("raw_socket_pings", message, &["skip_if_no_gpu!()"]);
        failure.ending = ending;
        assert_eq!(class_of(&failure), Class::AssertionFailure);
        failure.test = None;
        assert_eq!(class_of(&failure), Class::Unknown);
    }
}

#[test]
fn a_build_error_is_scaffolding_only_in_test_code() {
    let mut failure = Failure {
        ending: Ending::BuildError,
        ..Failure::default()
    };
    assert_eq!(class_of(&failure), Class::AssertionFailure);
    failure.markers.push("test code".to_owned());
    assert_eq!(class_of(&failure), Class::TestScaffold);
}

#[test]
fn swift_and_names_only_put_the_name_first() {
    let mut failure = panicked("powerAssertionHolds", COMPARED, &[]);
    let by_name = Classifier::new(Vec::new(), true).classify(&failure);
    assert_eq!(by_name.class, Class::IoBackend);
    assert_eq!(by_name.evidence.strength, Strength::Name);
    failure.language = Some(Language::Swift);
    assert_eq!(class_of(&failure), Class::IoBackend);

    let by_name = Classifier::new(Vec::new(), true).classify(&panicked("sums", REFUSED, &[]));
    assert_eq!(by_name.class, Class::AssertionFailure);
}

#[test]
fn a_users_rule_goes_first() {
    let rule = Rule {
        id: "ours".to_owned(),
        class: Class::AssertionFailure,
        field: Field::Name,
        pattern: Pattern::new("^server::").unwrap(),
        ..deciding_rules()[0].clone()
    };
    let found = Classifier::new(vec![rule], false).classify(&panicked("server::up", REFUSED, &[]));
    assert_eq!(found.class, Class::AssertionFailure);
    assert_eq!(found.evidence.source, "ours");
}

#[test]
fn names_become_words_in_any_case_style() {
    assert_eq!(words("Parser::rejectsZero()"), "parser/rejects_zero");
    assert_eq!(
        words("TestURLWithInvalid2Port"),
        "test_url_with_invalid2_port"
    );
    assert_eq!(words("test_reply[refused]"), "test_reply");
    assert_eq!(words("[ui] tests/no - reply"), "ui_tests/no_reply");
}

#[test]
fn a_reason_names_a_need_only_if_someone_can_supply_it() {
    for (reason, need) in [
        ("needs a GPU", Some("a GPU")),
        ("Slow; requires Docker (see the README).", Some("Docker")),
        ("slow, root required", Some("root")),
        ("API_KEY must be set", Some("API_KEY")),
        ("needs the large fixtures", Some("the large fixtures")),
        ("needs to be run as root", Some("to be run as root")),
        ("slow", None),
        ("needs to be split", None),
        ("needs a fix", None),
        ("needs to be rewritten", None),
        ("needs 10 minutes", None),
        ("requires #42", None),
        ("does not need a server", None),
        ("no network required", None),
    ] {
        assert_eq!(need_in(reason).as_deref(), need, "{reason}");
    }
}

#[test]
fn a_need_counts_only_on_the_system_that_it_is_stated_for() {
    let need = |condition| {
        need_of_marker(&format!(
            "#[cfg_attr({condition}, ignore = \"needs root\")]"
        ))
    };
    assert_eq!(need(FAMILY.to_owned()).as_deref(), Some("root"));
    assert_eq!(need(format!("not({FAMILY})")), None);
}

#[test]
fn a_doctests_name_gives_no_class() {
    let class = |name| class_of(&panicked(name, "oh no", &[]));
    assert_eq!(
        class("src/lib.rs - rejects_x (line 3)"),
        Class::AssertionFailure
    );
    assert_eq!(class("parser - rejects_x"), Class::ExpectedFailure);
}

#[test]
fn a_sure_sign_of_a_bug_leaves_a_test_of_refusal_what_it_is() {
    let overflow = |name| class_of(&panicked(name, "attempt to add with overflow", &[]));
    assert_eq!(overflow("rejects_x"), Class::ExpectedFailure);
}

#[test]
fn a_failure_without_an_error_is_a_regression_if_it_names_a_test() {
    let class = |test: Option<&str>| {
        class_of(&Failure {
            test: test.map(str::to_owned),
            ..Failure::default()
        })
    };
    assert_eq!(class(Some("sums")), Class::AssertionFailure);
    assert_eq!(class(None), Class::Unknown);
}

#[test]
fn a_binary_that_exits_on_an_error_is_classed_by_it() {
    let failure = Failure {
        ending: Ending::Exited,
        ..panicked("sums", REFUSED, &[])
    };
    assert_eq!(class_of(&failure), Class::EnvironmentError);
}

#[test]
fn evidence_quotes_the_start_of_the_match_on_one_line() {
    let rule = Rule {
        field: Field::Message,
        pattern: Pattern::new("(?s)oh.*").unwrap(),
        ..deciding_rules()[0].clone()
    };
    let classifier = Classifier::new(vec![rule], false);
    let detail = |message: &str| {
        classifier
            .classify(&panicked("sums", message, &[]))
            .evidence
            .detail
    };
    assert_eq!(detail("oh\n  no"), "the message says \"oh no\"");
    assert_eq!(
        detail(&format!("oh {}", "o".repeat(200))),
        "the message says \"oh …\""
    );
}

#[test]
fn a_rule_that_disagrees_with_its_examples_is_reported() {
    let rule = |examples: &[&str], counter_examples: &[&str]| Rule {
        id: "ours".to_owned(),
        pattern: Pattern::new("hot").unwrap(),
        examples: examples.iter().map(|&text| text.to_owned()).collect(),
        counter_examples: counter_examples
            .iter()
            .map(|&text| text.to_owned())
            .collect(),
        ..deciding_rules()[0].clone()
    };
    assert_eq!(
        check_rule(&rule(&["cold"], &["hot"])),
        [
            "does not match its example \"cold\"",
            "matches its counter-example \"hot\""
        ]
    );
    assert_eq!(
        check_built_in(&rule(&["hot"], &[])),
        [
            "needs an example and a counter-example",
            "loses its example \"hot\" to `default`"
        ]
    );
}

#[test]
fn an_error_that_hides_its_cause_stays_a_suspect_and_gets_advice() {
    let message = "error sending request for url (http://localhost:1/)";
    let found = Classifier::new(Vec::new(), false).classify(&panicked("sums", message, &[]));
    assert_eq!(found.class, Class::AssertionFailure);
    assert!(!found.is_advice_general);

    let marked = panicked("sums", message, &["#[ignore = \"needs a server\"]"]);
    assert_eq!(class_of(&marked), Class::PreconditionMissing);
}

#[test]
fn a_binary_that_cannot_start_is_classed_by_the_reason() {
    use Class::{EnvironmentError, PreconditionMissing, Unknown};
    use Ending::{Crashed, Exited};
    let glibc = "/w/target/debug/deps/a-1f: error while loading shared libraries: libz.so.1: \
                 cannot open shared object file: No such file or directory\n";
    let dyld = "dyld[9]: Library not loaded: @rpath/libz.dylib\n  Referenced from: /w/a-1f\n";
    let tsan = "ThreadSanitizer: CHECK failed: a.cpp:2 \"((personality(old))) != ((-1))\"\n";
    for (output, ending, class) in [
        (glibc, Exited, PreconditionMissing),
        (dyld, Crashed, PreconditionMissing),
        (tsan, Crashed, EnvironmentError),
        // The binary went on, so it was a child that could not start.
        (&format!("{glibc}2 checks failed\n"), Exited, Unknown),
    ] {
        let failure = Failure {
            language: Some(Language::Rust),
            ending,
            error: own_error::error_in(None, output),
            ..Failure::default()
        };
        assert_eq!(class_of(&failure), class, "{output}");
    }
}

#[test]
fn a_need_is_known_in_each_language_unless_a_check_only_mentions_it() {
    use Class::{AssertionFailure, IoBackend, PreconditionMissing};
    use Language::{Go, Other, Python, Swift};
    let cases = [
        (
            Python,
            "Failed: set SHOP_URL to run this test",
            PreconditionMissing,
        ),
        (
            Python,
            "AssertionError: Torch not compiled with CUDA enabled",
            IoBackend,
        ),
        (Python, "AssertionError: no GPU found", AssertionFailure),
        (
            Python,
            "Failed: the log should say no GPU found",
            AssertionFailure,
        ),
        (
            Go,
            "a_test.go:3: \"sops\" not found in PATH",
            PreconditionMissing,
        ),
        (
            Go,
            "a_test.go:3: got sops not found in PATH, want sops",
            AssertionFailure,
        ),
        (
            Other,
            "java.lang.IllegalStateException: No CUDA device found",
            IoBackend,
        ),
        (
            Other,
            "java.lang.AssertionError: No CUDA device found",
            AssertionFailure,
        ),
        (
            Swift,
            "Expectation failed: MTLCreateSystemDefaultDevice() → nil",
            IoBackend,
        ),
        (
            Swift,
            "XCTUnwrap failed: expected non-nil value of type \"MTLDevice\"",
            IoBackend,
        ),
        (
            Swift,
            "XCTAssertTrue failed - no GPU found",
            AssertionFailure,
        ),
    ];
    for (language, text, class) in cases {
        let read = match language {
            Python => own_error::python,
            Go => own_error::go,
            Swift => own_error::swift,
            _ => own_error::jvm,
        };
        let failure = Failure {
            test: Some("sums".to_owned()),
            language: Some(language),
            error: read(text),
            ..Failure::default()
        };
        assert_eq!(class_of(&failure), class, "{text}");
    }
}

#[test]
fn a_program_that_the_product_cannot_start_may_be_its_own() {
    let class = |program: &str, file: &str| {
        let message = format!("cannot spawn {program}: No such file or directory (os error 2)");
        let mut failure = panicked("fires", &message, &[]);
        failure.suite = "kiln tests/api.rs".into();
        failure.error.location.as_mut().unwrap().file = file.to_owned();
        class_of(&failure)
    };
    assert_eq!(class("glaze", "src/run.rs"), Class::AssertionFailure);
    assert_eq!(class("glaze", "tests/api.rs"), Class::PreconditionMissing);
    assert_eq!(class("git", "src/run.rs"), Class::PreconditionMissing);
}
