//! Whole searches, in a made-up repository whose tests are judged by reading their source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use proptest::prelude::*;

use crate::culprit::search::MAX_SEARCHES;
use crate::culprit::{Bench, History, Outcome, Search, Sighting, Test};
use crate::diagnose::{BASE, Facts, Guilty, Scope, Version, Versions};
use crate::model::{
    Base, Commit, CompileError, Edits, Failure, Files, Location, Match, Proof, Seen, Snapshot,
};

const LIB: &str = "src/lib.rs";
const TESTS: &str = "tests/api.rs";
const FUNCTIONS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Files for Memory {
    fn paths(&self) -> Vec<PathBuf> {
        self.0.keys().cloned().collect()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.0.get(path).cloned()
    }
}

impl Snapshot for Memory {
    fn changed_paths(&self, other: &Self) -> Vec<PathBuf> {
        let mut paths = self.paths();
        paths.retain(|path| self.0.get(path) != other.0.get(path));
        paths
    }

    fn edited(&self, edits: &Edits) -> Self {
        let mut files = self.0.clone();
        for (path, bytes) in edits {
            files.insert(path.clone(), bytes.clone().unwrap());
        }
        Self(files)
    }
}

impl Memory {
    /// Function `fN` is `step(N);` on line 3N + 2.
    fn new() -> Self {
        let function = |n| format!("pub fn f{n}() {{\n    step({n});\n}}\n");
        let lib: String = (0..FUNCTIONS).map(function).collect();
        let files = [
            ("Cargo.toml", "[package]\nname = \"kiln\"\n"),
            (LIB, &lib),
            (TESTS, "#[test]\nfn fires() {\n    check(0);\n}\n"),
        ];
        Self(files.map(|(path, text)| (path.into(), text.into())).into())
    }

    fn replacing(&self, from: &str, to: &str) -> Self {
        let replace = |path: PathBuf| {
            let text = self.text(&path).unwrap().replace(from, to);
            (path, text.into_bytes())
        };
        let replaced = Self(self.paths().into_iter().map(replace).collect());
        assert_ne!(replaced, *self, "there is no {from}");
        replaced
    }

    fn says(&self, words: &str) -> bool {
        let mut texts = self.0.values().map(|bytes| String::from_utf8_lossy(bytes));
        texts.any(|text| text.contains(words))
    }
}

/// A test is named after the words, joined by `+`, that make it fail if they are all in the files.
/// A call of `helper` does not build without its definition, and nor does anything that says `broken`.
#[derive(Default)]
struct Oracle {
    runs: BTreeMap<Memory, usize>,
    searches: usize,
    most_builds: Option<usize>,
    /// In the versions that say this, a test that fails does so only every other time.
    wavers_with: Option<&'static str>,
}

impl Oracle {
    fn sighting(&self, test: &str, files: &Memory, run: usize) -> Sighting {
        let mut sighting = Sighting::default();
        let wavers = self.wavers_with.is_some_and(|words| files.says(words));
        if files.says("broken") || files.says(" helper();") && !files.says("fn helper") {
            sighting.seen = Seen::NoResult("it does not build".into());
            sighting.build_errors.push(CompileError {
                message: "cannot find function `helper` in this scope".into(),
                ..CompileError::default()
            });
        } else if test.split('+').all(|word| files.says(word)) && !(wavers && run.is_multiple_of(2))
        {
            sighting.seen = Seen::Failed(Match::Same);
        } else {
            sighting.seen = Seen::Passed;
        }
        sighting
    }
}

impl Bench<Memory> for Oracle {
    fn sightings(&self, test: Test<'_>, files: &Memory) -> Vec<Sighting> {
        let runs = 0..self.runs.get(files).copied().unwrap_or_default();
        runs.map(|run| self.sighting(test.name, files, run))
            .collect()
    }

    fn run(&mut self, _: Test<'_>, files: &Memory, _: &str) -> Result<()> {
        if self.runs.contains_key(files) || !self.must_stop() {
            *self.runs.entry(files.clone()).or_default() += 1;
        }
        Ok(())
    }

    fn must_stop(&self) -> bool {
        self.most_builds.is_some_and(|most| self.runs.len() >= most)
    }

    fn begin_search(&mut self, _: Test<'_>) {
        self.searches += 1;
    }
}

/// Commit `c0` is the base, and each later one makes one list of replacements. Returns each test's outcome.
fn search(commits: &[&[(&str, &str)]], tests: &[&str], oracle: &mut Oracle) -> Vec<Outcome> {
    let (mut trees, mut log) = (vec![Memory::new()], Vec::new());
    for (parent, replacements) in commits.iter().enumerate() {
        let mut files = trees[parent].clone();
        for (from, to) in *replacements {
            files = files.replacing(from, to);
        }
        trees.push(files);
        log.push(Commit {
            id: format!("c{}", parent + 1),
            parents: vec![format!("c{parent}")],
            subject: String::new(),
        });
    }
    let (at_base, working) = (&trees[0], &trees[commits.len()]);
    let tests_of = |files: &Memory| Edits::from([(TESTS.into(), files.read(TESTS.as_ref()))]);
    let versions = Versions {
        base: Base {
            commit: "c0".into(),
            name: "main".into(),
            reason: String::new(),
        },
        workspace: PathBuf::new(),
        old_tests_on_new_code: working.edited(&tests_of(at_base)),
        new_tests_on_old_code: at_base.edited(&tests_of(working)),
        working: working.clone(),
        at_base: at_base.clone(),
    };
    let files_of = |id: &str| {
        let number: usize = id[1..].parse()?;
        ensure!(!trees[number].says("unreadable"), "{id} cannot be read");
        Ok(trees[number].clone())
    };
    let head = format!("c{}", commits.len());
    let history = History::new(&versions, log, &head, &files_of).unwrap();
    let compiled = BTreeSet::from([LIB.into(), TESTS.into()]);
    let mut search = Search::new(&history, &compiled);

    let failure = Failure {
        definition: Some(Location {
            file: TESTS.into(),
            line: 2,
            column: None,
        }),
        ..Failure::default()
    };
    let mut outcomes = Vec::new();
    for name in tests {
        let mut facts = Facts::new();
        for _ in 0..9 {
            facts.record(
                &BASE.on(Version::Copy),
                Scope::Suite,
                Seen::Failed(Match::Same),
            );
            facts.record(&BASE, Scope::Suite, Seen::Passed);
        }
        let (failure, facts) = (&failure, &facts);
        outcomes.push(search.explain(
            Test {
                name,
                failure,
                facts,
            },
            oracle,
        ));
    }
    outcomes
}

fn outcome(commits: &[&[(&str, &str)]], test: &str) -> Outcome {
    search(commits, &[test], &mut Oracle::default()).remove(0)
}

/// Such as `c2 src/lib.rs:5`.
fn culprit(outcome: &Outcome) -> String {
    let Some(culprit) = &outcome.culprit else {
        return String::new();
    };
    let mut words = vec![culprit.origin().replace(" \"\"", "")];
    for line in &outcome.lines {
        words.push(format!("{}:{}", line.file, line.line));
    }
    words.join(" ")
}

const TIDY: (&str, &str) = ("step(0)", "tidy(0)");
const BUG: (&str, &str) = ("step(1)", "bug(1)");
const LATER: (&str, &str) = ("step(2)", "later(2)");

#[test]
fn it_names_the_commit_and_the_line_among_honest_ones() {
    let found = outcome(&[&[TIDY], &[BUG, ("step(7)", "fine(7)")], &[LATER]], "bug");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");
    assert_eq!(found.guilty, Some(Guilty::Product));
    assert_eq!(found.culprit.unwrap().proof, Some(Proof::Undoing));
}

#[test]
fn tests_with_one_fault_share_one_search() {
    let mut oracle = Oracle::default();
    let found = search(
        &[&[BUG], &[LATER]],
        &["bug", "later", "bug(1)"],
        &mut oracle,
    );
    let culprits: Vec<_> = found.iter().map(culprit).collect();
    assert_eq!(
        culprits,
        ["c1 src/lib.rs:5", "c2 src/lib.rs:8", "c1 src/lib.rs:5"]
    );
    assert_eq!(oracle.searches, 2);
}

#[test]
fn after_the_last_search_a_test_gets_only_a_shared_culprit() {
    let faults: Vec<_> = (0..=MAX_SEARCHES)
        .map(|n| (format!("step({n})"), format!("bug({n})")))
        .collect();
    let commit: Vec<_> = faults.iter().map(|(from, to)| (&**from, &**to)).collect();
    let mut tests: Vec<_> = commit.iter().map(|(_, to)| *to).collect();
    tests.push("bug(0");
    let found = search(&[&commit], &tests, &mut Oracle::default());
    assert_eq!(culprit(&found[MAX_SEARCHES]), "");
    assert!(found[MAX_SEARCHES].trouble.is_some());
    assert_eq!(culprit(&found[MAX_SEARCHES + 1]), "c1 src/lib.rs:2");
}

#[test]
fn an_edit_to_a_test_that_brings_an_older_fault_to_light_is_not_blamed() {
    let stricter = ("check(0)", "strict(0)");
    let found = outcome(&[&[BUG], &[TIDY], &[stricter]], "bug+strict");
    assert_eq!(culprit(&found), "c1 src/lib.rs:5");

    let found = outcome(&[&[BUG], &[TIDY], &[stricter]], "strict");
    assert_eq!(culprit(&found), "c3 tests/api.rs:3");
    assert_eq!(found.guilty, Some(Guilty::Tests));
}

#[test]
fn among_commits_that_cannot_be_tried_the_lines_tell_which_it_was() {
    let breaks = ("step(9)", "broken(9)");
    let mends = ("broken(9)", "step(9)");
    let found = outcome(&[&[breaks], &[BUG], &[mends], &[LATER]], "bug");
    assert_eq!(culprit(&found), "c2 src/lib.rs:5");

    let again = ("bug(1)", "bug(1, 1)");
    let found = outcome(&[&[breaks], &[BUG], &[again], &[mends]], "bug");
    assert_eq!(culprit(&found), "c2 or c3 src/lib.rs:5");
}

#[test]
fn a_commit_that_cannot_be_read_is_passed_over() {
    let hides = ("step(9)", "unreadable(9)");
    let shows = ("unreadable(9)", "step(9)");
    let found = outcome(&[&[TIDY], &[hides], &[shows], &[BUG]], "bug");
    assert_eq!(culprit(&found), "c4 src/lib.rs:5");
}

#[test]
fn a_hunk_that_does_not_build_alone_is_left_out_of_the_answer() {
    let defines = ("pub fn f5", "fn helper() {}\npub fn f5");
    let calls = ("step(8);", "helper();");
    let found = outcome(&[&[defines, calls, BUG]], "bug");
    assert_eq!(culprit(&found), "c1 src/lib.rs:5");
}

#[test]
fn one_pass_of_a_wavering_test_clears_no_commit() {
    let mut oracle = Oracle {
        wavers_with: Some("step(2)"),
        ..Oracle::default()
    };
    let found = search(&[&[BUG], &[TIDY], &[LATER]], &["bug"], &mut oracle);
    assert_eq!(culprit(&found[0]), "c1 src/lib.rs:5");
}

#[test]
fn a_search_that_is_stopped_gives_the_range_that_is_left() {
    let mut oracle = Oracle {
        most_builds: Some(1),
        ..Oracle::default()
    };
    let edits = [("step(3)", "a(3)"), ("step(4)", "b(4)")];
    let commits: [&[_]; 5] = [&[TIDY], &[BUG], &[LATER], &edits[..1], &edits[1..]];
    let found = search(&commits, &["bug"], &mut oracle).remove(0);
    assert_eq!(culprit(&found), "");
    let detail = found.evidence.unwrap().detail;
    assert_eq!(
        detail,
        "it began to fail in one of 3 commits, from c1 to c3"
    );
    assert!(found.trouble.is_some());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
    #[test]
    fn the_one_faulty_edit_is_found_in_any_history(
        commit_of in prop::collection::vec(0..5_usize, FUNCTIONS),
        fault in 0..FUNCTIONS,
    ) {
        let edit = |n| (format!("step({n})"), format!("{}({n})", if n == fault { "bug" } else { "fine" }));
        let edits: Vec<_> = (0..FUNCTIONS).map(edit).collect();
        let mut commits = vec![Vec::new(); 5];
        for (n, (from, to)) in edits.iter().enumerate() {
            commits[commit_of[n]].push((&**from, &**to));
        }
        let commits: Vec<&[_]> = commits.iter().map(Vec::as_slice).collect();
        let expected = format!("c{} src/lib.rs:{}", commit_of[fault] + 1, 3 * fault + 2);
        prop_assert_eq!(culprit(&outcome(&commits, "bug")), expected);
    }
}
