use std::collections::BTreeMap;

use super::*;
use crate::model::TestId;
use crate::text::Masker;

/// Each file's content is its own digest.
struct Files(BTreeMap<&'static str, &'static str>);

impl Tree for Files {
    fn names(&self) -> &str {
        if self.0.len() == 2 { "two" } else { "others" }
    }

    fn content(&self, file: &str) -> Option<String> {
        self.0.get(file).map(ToString::to_string)
    }

    fn everything(&self) -> Option<String> {
        Some(self.0.values().copied().collect())
    }

    fn is_code(&self, file: &str) -> bool {
        file == "notes"
    }
}

fn files(rate: &'static str, notes: &'static str) -> Files {
    Files([("rate", rate), ("notes", notes)].into())
}

fn variables(pairs: &[(&str, &str)]) -> Variables {
    let all = pairs
        .iter()
        .map(|(name, value)| (name.into(), value.into()));
    Variables::new(&all.collect(), &Masker::default())
}

fn add_pass(passes: &mut Passes, code: &str, everything: Option<&str>) {
    let pass = Pass::new(
        code.into(),
        "command".into(),
        "two".into(),
        Duration::from_secs(5),
    );
    let reads = Reads {
        files: [("rate".into(), "1".into())].into(),
        everything: everything.map(Into::into),
    };
    passes.add("api", pass, reads, &variables(&[("MODE", "a")]));
}

fn inputs(variables: &Variables) -> Inputs<'_> {
    Inputs {
        suite: "api",
        code: "code",
        command: "command",
        variables,
        timeout: None,
        declared: &[],
    }
}

#[test]
fn a_suite_is_skipped_only_if_every_input_is_as_it_was() {
    let mut passes = Passes::default();
    add_pass(&mut passes, "code", None);
    let (same, other) = (variables(&[("MODE", "a")]), variables(&[("MODE", "b")]));
    let limit = |seconds| Some(Duration::from_secs(seconds));
    let tree = files("1", "edited");
    for (now, reason) in [
        (inputs(&same), ""),
        (
            Inputs {
                timeout: limit(5),
                ..inputs(&same)
            },
            "",
        ),
        (
            Inputs {
                declared: &["rate"],
                ..inputs(&same)
            },
            "",
        ),
        (
            Inputs {
                suite: "unit",
                ..inputs(&same)
            },
            "no pass",
        ),
        (
            Inputs {
                code: "new",
                ..inputs(&same)
            },
            "its code",
        ),
        (
            Inputs {
                command: "new",
                ..inputs(&same)
            },
            "other arguments",
        ),
        (
            Inputs {
                command: "new",
                ..inputs(&other)
            },
            "variables: MODE",
        ),
        (
            Inputs {
                timeout: limit(4),
                ..inputs(&same)
            },
            "time limit",
        ),
        (
            Inputs {
                declared: &["notes"],
                ..inputs(&same)
            },
            "may read any",
        ),
    ] {
        let found = passes.reason_to_run(&now, &tree).unwrap_or_default();
        assert!(
            found.contains(reason) && found.is_empty() == reason.is_empty(),
            "{found}"
        );
    }
    let reason = |tree: Files| passes.reason_to_run(&inputs(&same), &tree).unwrap();
    assert_eq!(reason(files("2", "")), "it reads rate, which has changed");
    assert!(reason(Files([("rate", "1")].into())).contains("added or removed"));
}

#[test]
fn a_suite_whose_reads_were_not_observed_depends_on_every_file() {
    let mut passes = Passes::default();
    add_pass(&mut passes, "code", Some("old1"));
    let variables = Variables::default();
    assert_eq!(
        passes.reason_to_run(&inputs(&variables), &files("1", "old")),
        None
    );
    assert!(
        passes
            .reason_to_run(&inputs(&variables), &files("1", "new"))
            .is_some()
    );
}

#[test]
fn an_earlier_pass_counts_until_its_code_fails() {
    let mut passes = Passes::default();
    add_pass(&mut passes, "code", None);
    add_pass(&mut passes, "later", None);
    passes.forget("api", "later");
    passes.tidy();
    let (variables, tree) = (Variables::default(), files("1", ""));
    assert_eq!(passes.reason_to_run(&inputs(&variables), &tree), None);
    passes.forget("api", "code");
    passes.tidy();
    assert_eq!(passes, Passes::default());
}

#[test]
fn a_test_that_once_passed_on_a_tree_stays_on_record() {
    let [a, b, c] = ["a", "b", "c"].map(|test| TestId::new("api", Some(test)));
    let mut passes = Passes::default();
    for outcome in [
        Outcome::only([&a].into_iter()),
        Outcome::all_but([a.clone(), b.clone()].into_iter()),
    ] {
        let mut outcomes = TreeOutcomes::new("tree".into(), "debug".into());
        outcomes.set("api", outcome);
        passes.add_outcomes(outcomes);
    }
    let seen = [&a, &b, &c].map(|test| passes.saw_pass("tree", "debug", test));
    assert_eq!(seen, [true, false, true]);
    assert!(!passes.saw_pass("tree", "release", &a) && !passes.saw_pass("other", "debug", &a));
}

#[test]
fn what_a_shell_changes_does_not_count_and_a_secret_leaves_no_trace() {
    let same = variables(&[("PATH", "/a:/b"), ("DB_PASSWORD", "tr0ub4dor&3")]);
    let nested = [
        ("PATH", "/a:/a:/b"),
        ("DB_PASSWORD", "c0rrect-h0rse"),
        ("SHLVL", "2"),
    ];
    assert_eq!(variables(&nested).differing_from(&same), [""; 0]);
}

#[test]
fn a_string_names_the_files_whose_paths_end_in_it() {
    let paths = ["a/src/lib.rs", "b/src/lib.rs", "data/rate", "README.md"];
    let names = FileNames::new(paths.into_iter());
    for (source, named) in [
        (r#"metadata("../a/src/lib.rs")"#, &["a/src/lib.rs"][..]),
        (r#"format!("{folder}/rate")"#, &["data/rate"]),
        (r#"sh("test -s README.md")"#, &["README.md"]),
        (r#"let rate = "other/rate"; // README.md"#, &[]),
    ] {
        assert_eq!(names.named_in(source), named, "{source}");
    }
}

#[test]
fn what_git_and_pre_commit_add_for_a_hook_does_not_count() {
    let separator = if cfg!(windows) { ";" } else { ":" };
    let path = ["/usr/lib/git-core", "/cache/rustenv-system/bin", "/bin"].join(separator);
    let in_a_hook = variables(&[("PATH", &path), ("PRE_COMMIT", "1")]);
    assert_eq!(in_a_hook, variables(&[("PATH", "/bin")]));
}

#[test]
fn a_precedent_tells_what_has_changed_since_a_test_last_passed() {
    use crate::model::{Failure, SincePass};
    let failure = |name: &str| Failure {
        suite: "api".into(),
        test: Some(name.into()),
        ..Failure::default()
    };
    let occasion = |setting, code, tree| Occasion {
        suite: "api",
        setting,
        code,
        version: None,
        counts: Default::default(),
        failed: 1,
        tree,
    };
    let (same, other_source, other_data) = (files("1", "a"), files("1", "b"), files("2", "a"));
    let mut passes = Passes::default();
    for (code, names) in [("old", &["both", "first"][..]), ("new", &["both"])] {
        let passed: Vec<_> = names
            .iter()
            .map(|&name| (failure(name).id(), name.to_owned()))
            .collect();
        let passed = passed.iter().map(|(id, name)| (id, name));
        let precedent = Precedent::new(
            &occasion("here", code, &same),
            std::time::UNIX_EPOCH,
            passed,
        );
        let files = [("rate".into(), "1".into()), ("notes".into(), "a".into())].into();
        passes.add_precedent(
            "api",
            precedent,
            Reads {
                files,
                everything: None,
            },
        );
    }
    passes.tidy();
    for (test, now, expected) in [
        (
            "first",
            occasion("here", "new", &same),
            Some(SincePass::OnlyCode),
        ),
        ("both", occasion("here", "new", &same), None),
        (
            "both",
            occasion("here", "new", &other_source),
            Some(SincePass::OnlyCode),
        ),
        (
            "both",
            occasion("here", "new", &other_data),
            Some(SincePass::NotOnlyCode),
        ),
        (
            "first",
            occasion("here", "new", &other_data),
            Some(SincePass::NotOnlyCode),
        ),
        ("first", occasion("elsewhere", "new", &same), None),
        ("never", occasion("here", "newer", &same), None),
    ] {
        let found = passes.precedents_of(&now).since_pass(&failure(test));
        assert_eq!(
            found.map(|(_, since)| since),
            expected,
            "{test} {}",
            now.code
        );
    }
}

#[cfg(unix)]
#[test]
fn the_unit_that_cargo_puts_on_the_library_path_is_no_input() {
    let counted = |folder: &str| {
        let value = format!("/kiln/target/debug:/kiln/target/debug/{folder}");
        Variables::that_count(&[("LD_LIBRARY_PATH".into(), value.into())].into())
    };
    let usual = counted("build/kiln/0123456789abcdef/out");
    assert_eq!(counted("build/glaze/fedcba9876543210/out"), usual);
    assert_ne!(counted("build/glaze/native/out"), usual);
}
