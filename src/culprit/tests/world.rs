//! A made-up repository, whose tests are judged by reading their source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::culprit::{Bench, History, Outcome, Repository, Search, Sighting, Solved, Test, Trial};
use crate::diagnose::{BASE, Facts, Scope, Version, Versions};
use crate::model::{
    Base, Commit, CompileError, Edits, Failure, Files, Location, Match, Seen, Snapshot,
};

const LIB: &str = "src/lib.rs";
const TESTS: &str = "tests/api.rs";
pub const FUNCTIONS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Memory(BTreeMap<PathBuf, Vec<u8>>);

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
            ("NOTES", "note"),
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

/// A test is named after the words, joined by `+`, that make it fail if they are all in the files. A
/// name with `|` has several such lists. The test's function is `fires`.
///
/// A call of `helper` does not build without its definition, and nor does anything that says `broken`.
/// With `harm` in the files, another test fails.
#[derive(Default)]
pub struct Oracle {
    runs: BTreeMap<(Memory, Option<Vec<usize>>), usize>,
    pub builds: BTreeSet<Memory>,
    pub searches: usize,
    pub most_builds: Option<usize>,
    /// In the versions that say this, a test that fails does so only every other time.
    pub wavers_with: Option<&'static str>,
    /// In the versions that say this, it fails in another way.
    pub differs_with: Option<&'static str>,
    pub has_idle_cores: bool,
    pub pairs: usize,
    pub recalled: BTreeMap<(Memory, Option<Vec<usize>>), Sighting>,
    pub remembered: BTreeMap<(Memory, Option<Vec<usize>>), Sighting>,
}

fn key(trial: &Trial<'_, Memory>) -> (Memory, Option<Vec<usize>>) {
    (trial.files.clone(), trial.switches.map(Vec::from))
}

/// The code that runs: of each function in a switchboard, only the body that is chosen.
fn running(trial: &Trial<'_, Memory>) -> Memory {
    let Some(switches) = trial.switches else {
        return trial.files.clone();
    };
    let mut code = String::new();
    for function in trial.files.text(LIB.as_ref()).unwrap().split("pub fn") {
        let on = switches
            .iter()
            .map(|switch| format!("\n{} => {{", switch + 2));
        let mut arms = on.chain(["\n_ => {".to_owned()]);
        let body = arms.find_map(|arm| function.split_once(&arm)?.1.split("\n}").next());
        code += body.unwrap_or(function);
    }
    trial
        .files
        .edited(&Edits::from([(LIB.into(), Some(code.into()))]))
}

impl Oracle {
    fn sighting(&self, test: &str, trial: &Trial<'_, Memory>, run: usize) -> Sighting {
        let (files, code) = (trial.files, running(trial));
        let mut sighting = Sighting {
            called: (0..FUNCTIONS).collect(),
            ..Sighting::default()
        };
        let wavers = self.wavers_with.is_some_and(|words| code.says(words));
        let fails = test
            .split('|')
            .any(|all| all.split('+').all(|word| code.says(word)));
        if files.says("broken") || files.says(" helper();") && !files.says("fn helper") {
            let calls = |path: &&str| files.text(path.as_ref()).unwrap().contains(" helper();");
            let place = [TESTS].into_iter().find(calls).map(|file| Location {
                file: file.into(),
                line: 3,
                column: None,
            });
            sighting.seen = Seen::NoResult("it does not build".into());
            sighting.build_errors.push(CompileError {
                message: "cannot find function `helper` in this scope".into(),
                places: place.into_iter().collect(),
                ..CompileError::default()
            });
        } else if !files.says("fn fires") {
            sighting.seen = Seen::Absent;
        } else if self.differs_with.is_some_and(|words| code.says(words)) {
            sighting.seen = Seen::Failed(Match::Different);
        } else if fails && !(wavers && run.is_multiple_of(2)) {
            sighting.seen = Seen::Failed(Match::Same);
        } else {
            sighting.seen = Seen::Passed;
        }
        sighting
    }
}

impl Bench<Memory> for Oracle {
    fn sightings(&self, test: Test<'_>, trial: &Trial<'_, Memory>) -> Vec<Sighting> {
        let runs = 0..self.runs.get(&key(trial)).copied().unwrap_or_default();
        runs.map(|run| self.sighting(test.name, trial, run))
            .collect()
    }

    fn run(&mut self, _: Test<'_>, trial: &Trial<'_, Memory>, _: &str) -> Result<()> {
        if self.builds.contains(trial.files) || !self.must_stop() {
            self.builds.insert(trial.files.clone());
            *self.runs.entry(key(trial)).or_default() += 1;
        }
        Ok(())
    }

    fn broken_by(
        &mut self,
        _: Test<'_>,
        trial: &Trial<'_, Memory>,
        _: Option<&Memory>,
        _: &str,
    ) -> Result<Option<Vec<String>>> {
        let broken = running(trial).says("harm").then(|| "cools".to_owned());
        Ok(Some(broken.into_iter().collect()))
    }

    fn recollection(&self, _: Test<'_>, trial: &Trial<'_, Memory>) -> Option<Sighting> {
        self.recalled.get(&key(trial)).cloned()
    }

    fn remember(&mut self, _: Test<'_>, trial: &Trial<'_, Memory>, sighting: &Sighting) {
        self.remembered.insert(key(trial), sighting.clone());
    }

    fn has_idle_cores(&self) -> bool {
        self.has_idle_cores
    }

    fn build_ahead(&mut self, _: Test<'_>, versions: [&Memory; 2], _: &str) -> Result<()> {
        self.builds.extend(versions.map(Memory::clone));
        self.pairs += 1;
        Ok(())
    }

    fn builds(&self) -> usize {
        self.builds.len()
    }

    fn must_stop(&self) -> bool {
        self.most_builds
            .is_some_and(|most| self.builds.len() >= most)
    }

    fn begin_search(&mut self, _: Test<'_>) {
        self.searches += 1;
    }
}

/// A line of commits, `c0` and so on. Each after the first makes one list of replacements.
pub struct World {
    trees: Vec<Memory>,
    pub base: usize,
    pub tags: Vec<usize>,
    pub may_look_back: bool,
}

impl World {
    pub fn new(commits: &[&[(&str, &str)]]) -> Self {
        let mut trees = vec![Memory::new()];
        for replacements in commits {
            let mut files = trees.last().unwrap().clone();
            for (from, to) in *replacements {
                files = files.replacing(from, to);
            }
            trees.push(files);
        }
        Self {
            trees,
            base: 0,
            tags: Vec::new(),
            may_look_back: false,
        }
    }

    /// Only the last commit has the test.
    pub fn with_a_new_test(mut self) -> Self {
        let older = self.trees.len() - 1;
        for tree in &mut self.trees[..older] {
            *tree = tree.replacing("fn fires", "fn other");
        }
        self
    }

    /// The base is the last commit but one.
    pub fn looking_back(mut self) -> Self {
        (self.base, self.may_look_back) = (self.trees.len() - 2, true);
        self
    }

    fn commit(&self, number: usize) -> Commit {
        let parent = number.checked_sub(1);
        Commit {
            id: format!("c{number}"),
            parents: parent.iter().map(|parent| format!("c{parent}")).collect(),
            subject: String::new(),
            tag: self.tags.contains(&number).then(|| format!("v{number}")),
            files: parent.map(|parent| self.trees[number].changed_paths(&self.trees[parent])),
        }
    }

    /// Each test's outcome.
    pub fn search(&self, tests: &[&str], oracle: &mut Oracle) -> Vec<Outcome> {
        let (at_base, working) = (&self.trees[self.base], self.trees.last().unwrap());
        let tests_of = |files: &Memory| Edits::from([(TESTS.into(), files.read(TESTS.as_ref()))]);
        let versions = Versions {
            base: Base {
                commit: format!("c{}", self.base),
                name: "main".into(),
                reason: String::new(),
            },
            workspace: PathBuf::new(),
            old_tests_on_new_code: working.edited(&tests_of(at_base)),
            new_tests_on_old_code: at_base.edited(&tests_of(working)),
            working: working.clone(),
            at_base: at_base.clone(),
        };
        let head = format!("c{}", self.trees.len() - 1);
        let mut search = Search {
            history: &History::new(&versions, self, &head).unwrap(),
            compiled: &BTreeSet::from([LIB.into(), TESTS.into()]),
            solved: &mut Solved::default(),
        };
        let failure = &Failure {
            suite: "kiln::api".into(),
            test: Some("fires".into()),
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
            facts.may_look_back = self.may_look_back;
            for run in 0..9 {
                let scope = if run == 0 {
                    Scope::Suite
                } else {
                    Scope::Narrow
                };
                facts.record(&BASE.on(Version::Copy), scope, Seen::Failed(Match::Same));
                facts.record(
                    &BASE,
                    Scope::Suite,
                    oracle.sighting(name, &Trial::of(at_base), 1).seen,
                );
            }
            let facts = &facts;
            outcomes.push(search.culprit_of(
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
}

impl Repository<Memory> for World {
    fn files_of(&self, id: &str) -> Result<Memory> {
        let files = &self.trees[id[1..].parse::<usize>()?];
        ensure!(!files.says("unreadable"), "{id} cannot be read");
        Ok(files.clone())
    }

    fn commits_between(&self, base: &str, head: &str) -> Result<Vec<Commit>> {
        let numbers = base[1..].parse::<usize>()? + 1..=head[1..].parse()?;
        Ok(numbers.map(|number| self.commit(number)).collect())
    }

    fn line_from(&self, id: &str) -> Result<Vec<Commit>> {
        let numbers = 0..=id[1..].parse()?;
        Ok(numbers.rev().map(|number| self.commit(number)).collect())
    }

    fn is_shallow(&self) -> bool {
        false
    }
}
