//! The search for one test's culprit: from where to search, and which commit to look into.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::bisect::{Bracket, Guide, bisect};
use super::explain::{Explained, explain};
use super::history::History;
use super::outcome::{Found, Outcome};
use super::past::{Past, go_back};
use super::trials::Trials;
use super::verdict::Verdict;
use super::visit::{Carry, Visitor};
use crate::diagnose::{self, Guilty};
use crate::model::{Line, Snapshot};
use crate::source::hunks::Hunk;

/// How often the search starts over, when a commit that broke the test turns out to have been mended.
const MAX_ROUNDS: usize = 4;
/// How many commits are tried that may have mended it.
const MAX_MENDERS: usize = 3;
/// To follow more hunks through the history would take longer than a build.
const MAX_HUNKS_TO_FOLLOW: usize = 8;
/// The folders of a package's other targets.
const OTHER_TARGETS: [&str; 3] = ["benches", "examples", "tests"];

/// `compiled` has the files that the run's build read, from the repository's root.
pub fn find<T: Snapshot>(
    trials: &mut Trials<'_, T>,
    history: &History<'_, T>,
    compiled: &BTreeSet<PathBuf>,
) -> Result<Found<T>> {
    let mut finder = Finder {
        trials,
        visitor: Visitor::new(Carry::IfLacking),
        compiled,
    };
    let found = finder.start_at_the_base(history)?;

    // An honest edit to a test may have brought an older fault of the product to light.
    let facts = finder.trials.test.facts;
    let may_be_honest = found.only_adds_to_tests || !diagnose::is_product_cleared(facts);
    if found.blames_tests && may_be_honest {
        finder.visitor.carry = Carry::Always;
        let older = finder.with_todays_test(history, found.only_adds_to_tests)?;
        let is_shown = |older: &Found<T>| {
            matches!(
                older.outcome.guilty,
                Some(Guilty::Product | Guilty::Dependencies(_))
            )
        };
        if let Some(older) = older.filter(is_shown) {
            return Ok(older);
        }
    }
    Ok(found)
}

struct Finder<'a, 't, T> {
    trials: &'a mut Trials<'t, T>,
    visitor: Visitor,
    compiled: &'a BTreeSet<PathBuf>,
}

impl<T: Snapshot> Finder<'_, '_, T> {
    fn start_at_the_base(&mut self, history: &History<'_, T>) -> Result<Found<T>> {
        let facts = self.trials.test.facts;
        let at_base = self.verdict_at_the_base(history);
        let is_older = at_base == Verdict::Same || at_base == Verdict::Different && !facts.is_new();
        if !is_older {
            let found = self.between(history, &at_base, history.likely_good())?;
            // A new test may fail at the base for want of the change, or for an older fault.
            if at_base != Verdict::Different
                || found.outcome.culprit.is_some()
                || !facts.may_look_back
            {
                return Ok(found);
            }
        }
        if !facts.may_look_back {
            let base = &history.floor.name;
            let detail = format!(
                "it fails on the code of {base} too; to look further back, give an older --base, or \
                 diagnose with no --base, --allow, --staged or --changed"
            );
            return Ok(Outcome::evidence(detail).into());
        }
        self.behind_the_base(history)
    }

    /// `None` if today's test was not seen to pass anywhere.
    fn with_todays_test(
        &mut self,
        history: &History<'_, T>,
        may_be_a_new_case: bool,
    ) -> Result<Option<Found<T>>> {
        let at_base = self.verdict_at_the_base(history);
        if at_base == Verdict::Passed {
            return self.between(history, &at_base, None).map(Some);
        }
        if at_base.fails() && may_be_a_new_case && self.trials.test.facts.may_look_back {
            return self.behind_the_base(history).map(Some);
        }
        Ok(None)
    }

    fn verdict_at_the_base(&mut self, history: &History<'_, T>) -> Verdict {
        let (facts, floor) = (self.trials.test.facts, &history.floor);
        let is_carried = facts.is_new() || self.visitor.carry == Carry::Always;
        // The diagnosis has run the new tests on the old code.
        let known = facts.series(&diagnose::NEW_TESTS_ON_OLD_CODE);
        if is_carried && known.always_fails() && known.alike() > 0 {
            return Verdict::Same;
        }
        self.visitor
            .visit(self.trials, &floor.files, &floor.name)
            .verdict
    }

    fn behind_the_base(&mut self, history: &History<'_, T>) -> Result<Found<T>> {
        let detail = match go_back(self.trials, &self.visitor, history)? {
            None => return Ok(Outcome::default().into()),
            Some(Past::Floor {
                floor,
                verdict,
                oldest_failure,
            }) => {
                let longer = history.down_to(floor)?;
                return self.between(&longer, &verdict, longer.index_of(&oldest_failure));
            }
            Some(Past::Stopped(oldest)) => {
                format!(
                    "it passes at no commit that was tried, as far back as {}",
                    oldest.title()
                )
            }
            Some(Past::NoPass(oldest)) if history.repository.is_shallow() => format!(
                "it passes at no commit that was tried, as far back as this shallow clone goes, at {}; `git fetch --unshallow` gets the rest",
                oldest.title()
            ),
            Some(Past::NoPass(oldest)) => format!(
                "it passes at no commit that was tried, as far back as the history goes, at {}; if you know one where it passes, give it as --base",
                oldest.title()
            ),
        };
        Ok(Outcome::evidence(detail).into())
    }

    /// Searches the history's versions. `at_floor` is what the test did before them, and the version
    /// `first` is tried first.
    fn between(
        &mut self,
        history: &History<'_, T>,
        at_floor: &Verdict,
        first: Option<usize>,
    ) -> Result<Found<T>> {
        let mut guide = Guide {
            first: first.into_iter().collect(),
            idle: history.commits_without(&|file| self.may_matter(file)),
            in_pairs: self.trials.bench.has_idle_cores(),
        };
        let mut has_passed = *at_floor == Verdict::Passed;
        // A commit that made the test fail in another way than today. It stands unless a later one is found.
        let mut provisional: Option<Found<T>> = None;
        let mut rounds = 0;
        loop {
            let bracket = self.first_bad_version(history, &guide, has_passed);
            let explained = explain(self.trials, &self.visitor, history, &bracket, self.compiled)?;
            rounds += 1;
            if !explained.passes_before
                && let Some(provisional) = provisional
            {
                return Ok(provisional);
            }
            let is_the_last = bracket.bad + 1 == history.parents.len();
            if explained.holds_today || is_the_last || !explained.passes_before {
                return Ok(explained.found);
            }
            if rounds == MAX_ROUNDS {
                let detail =
                    "it has been broken and mended several times; give a later --base".to_owned();
                return Ok(Outcome::evidence(detail).into());
            }
            if let Some(mender) = self.later_pass(history, bracket.bad, &explained) {
                (provisional, has_passed) = (None, true);
                guide.first.insert(0, mender);
            } else if explained.fails_otherwise {
                (provisional, has_passed) = (Some(explained.found), false);
                guide.first.insert(0, bracket.bad);
            } else if self.trials.bench.must_stop() {
                // Whether it was mended later is not known.
                return Ok(explained.found.unconfirmed());
            } else {
                return Ok(explained.found);
            }
        }
    }

    /// Until the test has been seen to pass, a version where it cannot be built or fails otherwise is
    /// taken to be too old. After that, the first tells nothing and the second is a failure.
    fn first_bad_version(
        &mut self,
        history: &History<'_, T>,
        guide: &Guide,
        mut has_passed: bool,
    ) -> Bracket {
        let mut probe = |version: usize, then: Option<usize>| {
            if let Some(then) = then {
                self.build_ahead(history, [version, then]);
            }
            match self.verdict_at(history, version) {
                Verdict::Passed => {
                    has_passed = true;
                    Verdict::Passed
                }
                Verdict::Absent if has_passed => Verdict::Undecided,
                Verdict::Different if !has_passed => Verdict::Absent,
                verdict => verdict,
            }
        };
        bisect(&history.parents, guide, &mut probe)
    }

    fn verdict_at(&mut self, history: &History<'_, T>, version: usize) -> Verdict {
        // A submodule may lack the commit.
        let Ok(files) = history.files(version) else {
            return Verdict::Undecided;
        };
        let what = history.describe(version);
        self.visitor.visit(self.trials, &files, &what).verdict
    }

    fn build_ahead(&mut self, history: &History<'_, T>, versions: [usize; 2]) {
        let to_build = |version: usize| {
            let files = self
                .visitor
                .first_try(self.trials, &history.files(version).ok()?)?;
            self.trials.would_build(&files).then_some(files)
        };
        if let [Some(one), Some(other)] = versions.map(to_build) {
            let what = versions
                .map(|version| history.describe(version))
                .join(" and ");
            let built = self
                .trials
                .bench
                .build_ahead(self.trials.test, [&one, &other], &what);
            self.trials.unless_in_trouble(built);
        }
    }

    /// A version after `bad` at which the test passes again. Those are tried that say that they revert
    /// something in the same files, that edited the lines which are suspected, or that edited a file to
    /// which those may have moved.
    fn later_pass(
        &mut self,
        history: &History<'_, T>,
        bad: usize,
        explained: &Explained<T>,
    ) -> Option<usize> {
        let hunks: &[Hunk] = &explained.hunks;
        let idle = history.commits_without(&|file| hunks.iter().any(|hunk| hunk.file == file));
        let mut later: Vec<usize> = (bad + 1..history.parents.len() - 1).collect();
        later.retain(|version| !idle.contains(version));

        let mut menders: BTreeSet<usize> = BTreeSet::new();
        if hunks.len() <= MAX_HUNKS_TO_FOLLOW {
            let must_stop = || self.trials.bench.must_stop();
            menders.extend(
                history
                    .editors(hunks, &explained.files, &later, &must_stop)
                    .into_iter()
                    .flatten()
                    .flatten(),
            );
        }
        let mut new_files: BTreeSet<&Path> = BTreeSet::new();
        for commit in menders.iter().filter_map(|&editor| history.commit(editor)) {
            let files = commit.files.iter().flatten().map(PathBuf::as_path);
            new_files.extend(files.filter(|file| explained.files.read(file).is_none()));
        }
        let elsewhere = history.commits_without(&|file| new_files.contains(file));
        if !new_files.is_empty() {
            let since = bad + 1..history.parents.len() - 1;
            menders.extend(since.filter(|version| !elsewhere.contains(version)));
        }
        for version in later {
            let subject = history.commit(version).map_or("", |commit| &commit.subject);
            if subject.to_lowercase().starts_with("revert") {
                menders.insert(version);
            }
        }
        // The first edit is the likeliest to be the mend, and the last to have been made since.
        let mut chosen: Vec<usize> = menders.pop_first().into_iter().collect();
        chosen.extend(menders.into_iter().rev().take(MAX_MENDERS - 1));
        let passes = |version: &usize| self.verdict_at(history, *version) == Verdict::Passed;
        chosen.into_iter().find(passes)
    }

    /// A guess, from the file's path and today's build.
    fn may_matter(&self, file: &Path) -> bool {
        let (failure, workspace) = (self.trials.test.failure, &self.trials.versions.workspace);
        let definition = Line::of(failure.definition.as_ref(), workspace);
        let is_the_tests_own = definition.is_some_and(|line| line.file == file);
        let is_of_another_target = file
            .iter()
            .any(|folder| OTHER_TARGETS.iter().any(|other| folder == *other))
            && !file.iter().any(|folder| folder == "src");
        let is_built = self.compiled.contains(file)
            || file.extension().is_some_and(|ending| ending == "rs")
            || file.ends_with("Cargo.toml")
            || file.ends_with("Cargo.lock");
        is_the_tests_own || is_built && !is_of_another_target
    }
}
