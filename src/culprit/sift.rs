//! Finds the fewest hunks whose undoing makes a test pass.
//!
//! Most sets of hunks do not build, so those that can stand alone are tried first, and the
//! compiler's errors say which to leave out of a set or to take in.

use std::collections::{BTreeMap, BTreeSet};

use super::fewest::fewest;
use super::suspects::Suspect;
use super::trials::Decisive;
use super::verdict::{Implicated, Set, Verdict};
use crate::model::Proof;

const MAX_TRIALS: usize = 40;
/// More functions are not applied one by one, but searched by halves.
const MOST_TO_APPLY: usize = 2;
/// A likely set of more hunks is a whole function's, and may well be more than is needed.
const MOST_AS_THEY_ARE: usize = 4;
/// Of builds that fail, on making such a set smaller.
const MOST_TO_WASTE: usize = 2;
/// A set is unlikely if its half of the change weighs this many times as much.
const UNLIKELY: usize = 16;
/// How often one set is mended by the compiler's errors before it is given up.
const MAX_REPAIRS: usize = 4;
/// A larger set that does not build in parts is a rewrite, and each trial of it a wasted build.
const MAX_TO_REDUCE: usize = 8;

pub struct Question<'a> {
    pub suspects: &'a [Suspect],
    /// The sets to try before any other.
    pub likely: &'a [Set],
    /// The only sets that are still suspected, and that may not be possible to undo.
    pub stubborn: &'a [Set],
    /// A change whose parts fail to build this often is a rewrite, and the search ends.
    pub most_failed_builds: usize,
    /// Whether no hunk of the tests may be blamed. Taking away a new check, for one, shows nothing.
    pub are_tests_cleared: bool,
    /// Whether the product's half of the change is known to be harmless.
    pub is_product_cleared: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Found(Set, Proof),
    /// Undoing all of these makes it pass, but the search did not get to tell them apart.
    Among(Set),
    Nothing,
}

/// `trial` undoes hunks in the failing version, and runs the test.
pub fn sift(question: &Question<'_>, trial: &mut dyn FnMut(&Set, Decisive) -> Verdict) -> Answer {
    let suspects = question.suspects;
    let (tests, product) = (0..suspects.len()).partition(|&hunk| suspects[hunk].is_test);
    let mut sifter = Sifter {
        suspects,
        trial,
        most_failed_builds: question.most_failed_builds,
        half: Set::new(),
        verdicts: BTreeMap::new(),
        cleared: BTreeSet::new(),
    };
    if let Ok(Some((hunks, proof))) = sifter.run(question, product, tests) {
        return Answer::Found(hunks, proof);
    }
    let mut passing: Vec<Set> = Vec::new();
    for (set, verdict) in sifter.verdicts {
        if verdict == Verdict::Passed {
            passing.push(set);
        }
    }
    match passing.into_iter().min_by_key(Vec::len) {
        Some(smallest) => Answer::Among(smallest),
        None => Answer::Nothing,
    }
}

/// No more trials can be made.
struct Stopped;
type Found = Result<Option<(Set, Proof)>, Stopped>;

/// How a set of hunks is put to the test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// Undo it, without those of its hunks that keep it from building.
    UndoWhatBuilds,
    /// Undo it, with the hunks that it needs in order to build.
    UndoWithAll,
    /// Undo all the others, which applies it to the good version.
    Apply,
}

struct Sifter<'a> {
    suspects: &'a [Suspect],
    trial: &'a mut dyn FnMut(&Set, Decisive) -> Verdict,
    most_failed_builds: usize,
    /// The product's hunks or the tests', whichever are being searched.
    half: Set,
    verdicts: BTreeMap<Set, Verdict>,
    /// Each was in a set that made no difference.
    cleared: BTreeSet<usize>,
}

impl Sifter<'_> {
    /// Searches one half of the change after the other. The product comes first:
    /// an honest edit to a test can bring a fault to light.
    fn run(&mut self, question: &Question<'_>, product: Set, tests: Set) -> Found {
        for set in question.likely {
            if self.undo(set, Decisive::Pass)? == Verdict::Passed {
                return Ok(Some((
                    self.at_most_a_few(set, Way::UndoWithAll),
                    Proof::Undoing,
                )));
            }
        }
        if (1..=MOST_TO_APPLY).contains(&question.stubborn.len()) {
            self.half = product.clone();
            for set in question.stubborn {
                // Applying shows a fault only if the test passes with none of the product's hunks.
                if self.shows(set, Way::Apply)?
                    && self.undo(&product, Decisive::Pass)? == Verdict::Passed
                {
                    return Ok(Some((self.at_most_a_few(set, Way::Apply), Proof::Applying)));
                }
            }
        }
        let mut without_product = Verdict::Same;
        if !question.is_product_cleared && !product.is_empty() {
            self.half = product.clone();
            if let Some(hunks) = self.locate(&self.untangled(&product), Way::UndoWhatBuilds)? {
                return self.with_partner(hunks);
            }
            without_product = self.undo(&product, Decisive::Pass)?;
            if without_product == Verdict::Passed {
                return self.among_tangled(true);
            }
        }
        let is_product_cleared = without_product == Verdict::Same;
        if !question.are_tests_cleared {
            let is_suspect =
                |&hunk: &usize| is_product_cleared || self.suspects[hunk].is_at_the_check;
            self.half = tests.into_iter().filter(is_suspect).collect();
            if let Some(hunks) = self.locate(&self.untangled(&self.half), Way::UndoWhatBuilds)? {
                return Ok(Some((hunks, Proof::Undoing)));
            }
        }
        if !is_product_cleared {
            self.half = product;
        } else if question.are_tests_cleared {
            return Ok(None);
        }
        self.among_tangled(false)
    }

    /// A set that holds the fault, reduced if it is large and there are trials left.
    fn at_most_a_few(&mut self, set: &Set, way: Way) -> Set {
        if set.len() <= MOST_AS_THEY_ARE {
            return set.clone();
        }
        self.most_failed_builds = self.failed_builds() + MOST_TO_WASTE;
        self.reduce(set, way).unwrap_or(set.clone())
    }

    /// Goes on to the hunks that need each other, since none that stands alone mends the test.
    fn among_tangled(&mut self, passes_without_half: bool) -> Found {
        let untangled = &self.untangled(&self.half);
        let (together, verdict) = self.attempt(untangled, Way::UndoWhatBuilds)?;
        if verdict == Verdict::Passed {
            let hunks = self.reduce(&together, Way::UndoWithAll)?;
            if hunks.len() <= MAX_TO_REDUCE {
                return Ok(Some((hunks, Proof::Undoing)));
            }
        }
        let mut applicable = self.uncleared(&self.half);
        applicable.retain(|&hunk| !self.suspects[hunk].is_tangled);
        if passes_without_half && let Some(hunks) = self.locate(&applicable, Way::Apply)? {
            return Ok(Some((hunks, Proof::Applying)));
        }
        let half = self.half.clone();
        let found = match self.locate(&self.uncleared(&half), Way::UndoWithAll)? {
            None if half.len() <= MAX_TO_REDUCE && self.shows(&half, Way::UndoWithAll)? => {
                Some(self.reduce(&half, Way::UndoWithAll)?)
            }
            found => found.filter(|hunks| hunks.len() <= MAX_TO_REDUCE),
        };
        Ok(found.map(|hunks| (hunks, Proof::Undoing)))
    }

    /// Adds the hunks without which these do no harm, if there are any: two edits may fail only together.
    fn with_partner(&mut self, mut hunks: Set) -> Found {
        let rest = without(&self.half, &hunks);
        // What has been found is true by itself, so a stop loses only the partner.
        if !rest.is_empty() && matches!(self.undo(&rest, Decisive::Pass), Ok(Verdict::Passed)) {
            self.half = rest;
            let untangled = self.untangled(&self.uncleared(&self.half));
            let partner = self
                .locate(&untangled, Way::UndoWhatBuilds)
                .unwrap_or_default();
            hunks = union(&hunks, &partner.unwrap_or_default());
            if !matches!(self.undo(&hunks, Decisive::Pass), Ok(Verdict::Passed)) {
                hunks = without(&hunks, &self.half);
            }
        }
        Ok(Some((hunks, Proof::Undoing)))
    }

    /// The fewest hunks of the pool that hold the fault, if it is there.
    fn locate(&mut self, pool: &Set, way: Way) -> Result<Option<Set>, Stopped> {
        // Hunks that are unlikely even together are cleared in one trial.
        let is_unlikely = self.weight(pool) * UNLIKELY < self.weight(&self.half);
        if is_unlikely {
            self.locate_in_parts(pool, &Set::new(), way)
        } else {
            self.locate_by_halves(pool, way)
        }
    }

    fn locate_by_halves(&mut self, pool: &Set, way: Way) -> Result<Option<Set>, Stopped> {
        let (part, rest) = self.split(pool);
        self.locate_in_parts(&part, &rest, way)
    }

    /// Looks for the fault in the likelier part, and then in the rest.
    fn locate_in_parts(
        &mut self,
        part: &Set,
        rest: &Set,
        way: Way,
    ) -> Result<Option<Set>, Stopped> {
        if part.is_empty() {
            return Ok(None);
        }
        let (tried, verdict) = self.attempt(part, way)?;
        let own = common(part, &tried);
        if verdict == way.holds_the_fault() {
            if own.len() > 1
                && let Some(fewer) = self.locate_by_halves(&own, way)?
            {
                return Ok(Some(fewer));
            }
            // What the compiler asked for is needed, and what else was in the part has been searched.
            if way == Way::UndoWithAll {
                return Ok(Some(tried));
            }
            return self.reduce(&tried, way).map(Some);
        }
        if verdict == way.lacks_the_fault() {
            if way != Way::Apply {
                self.cleared.extend(&tried);
            }
            return self.locate(&without(rest, &tried), way);
        }
        // An honest hunk that the test needs may have hidden the fault.
        let is_worth_splitting =
            own.len() > 1 && !(way == Way::UndoWithAll && self.is_one_item(&own));
        match self.locate(rest, way)? {
            None if is_worth_splitting => self.locate_by_halves(&own, way),
            found => Ok(found),
        }
    }

    /// Tries the set, mended until it builds. Returns what was tried in the end.
    fn attempt(&mut self, set: &Set, way: Way) -> Result<(Set, Verdict), Stopped> {
        let mut set = set.clone();
        for _ in 0..MAX_REPAIRS {
            let verdict = self.try_as_it_is(&set, way)?;
            let Verdict::NoBuild(implicated) = &verdict else {
                return Ok((set, verdict));
            };
            match self.mended(&set, implicated, way) {
                Some(mended) => set = mended,
                None => break,
            }
        }
        Ok((set, Verdict::Undecided))
    }

    /// The set with the hunks that the errors point to, or without them. The surest clue that changes it wins.
    fn mended(&self, set: &Set, implicated: &Implicated, way: Way) -> Option<Set> {
        let mut candidates = Vec::new();
        if way == Way::UndoWithAll {
            for needed in [&implicated.by_item, &implicated.loosely] {
                candidates.push(union(set, &common(needed, &self.half)));
            }
        } else {
            for obstacles in [&implicated.surely, &implicated.by_item, &implicated.loosely] {
                candidates.push(without(set, obstacles));
            }
        }
        candidates.into_iter().find(|candidate| candidate != set)
    }

    /// The members that a set which holds the fault cannot do without.
    fn reduce(&mut self, set: &Set, way: Way) -> Result<Set, Stopped> {
        let mut shows = |some: &[usize]| self.shows(&union(some, &[]), way).ok();
        fewest(set, &mut shows).ok_or(Stopped)
    }

    /// Whether a trial shows that the set holds the fault.
    fn shows(&mut self, set: &Set, way: Way) -> Result<bool, Stopped> {
        Ok(self.try_as_it_is(set, way)? == way.holds_the_fault())
    }

    fn try_as_it_is(&mut self, set: &Set, way: Way) -> Result<Verdict, Stopped> {
        match way {
            _ if set.is_empty() => Ok(Verdict::Undecided),
            Way::Apply => self.undo(&without(&self.half, set), Decisive::PassOrFailure),
            Way::UndoWhatBuilds | Way::UndoWithAll => self.undo(set, Decisive::Pass),
        }
    }

    fn undo(&mut self, set: &Set, decisive: Decisive) -> Result<Verdict, Stopped> {
        let verdict = match self.verdicts.get(set) {
            Some(known) if decisive == Decisive::Pass || *known != Verdict::Same => known.clone(),
            _ if self.has_tried_enough() => Verdict::Stopped,
            _ => (self.trial)(set, decisive),
        };
        if verdict == Verdict::Stopped {
            return Err(Stopped);
        }
        self.verdicts.insert(set.clone(), verdict.clone());
        Ok(verdict)
    }

    fn has_tried_enough(&self) -> bool {
        self.verdicts.len() >= MAX_TRIALS || self.failed_builds() >= self.most_failed_builds
    }

    fn failed_builds(&self) -> usize {
        let verdicts = self.verdicts.values();
        verdicts
            .filter(|verdict| matches!(verdict, Verdict::NoBuild(_)))
            .count()
    }

    /// The likeliest hunks, up to half of the pool's weight, and the others. The hunks of one item
    /// often need each other, so they are parted last.
    fn split(&self, pool: &Set) -> (Set, Set) {
        let is_one_item = self.is_one_item(pool);
        let mut groups: BTreeMap<usize, Set> = BTreeMap::new();
        for &hunk in pool {
            let key = if is_one_item {
                hunk
            } else {
                self.suspects[hunk].item
            };
            groups.entry(key).or_default().push(hunk);
        }
        let weight = |set: &Set| self.weight(set);
        let mut groups: Vec<Set> = groups.into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(weight(group) / group.len()));
        let mut part = Set::new();
        for group in groups {
            if !part.is_empty() && 2 * weight(&part) + weight(&group) > weight(pool) {
                break;
            }
            part = union(&part, &group);
        }
        let rest = without(pool, &part);
        (part, rest)
    }

    fn weight(&self, set: &Set) -> usize {
        set.iter().map(|&hunk| self.suspects[hunk].weight).sum()
    }

    fn is_one_item(&self, set: &Set) -> bool {
        let item = |hunk: usize| self.suspects[hunk].item;
        set.windows(2).all(|pair| item(pair[0]) == item(pair[1]))
    }

    /// Those that are likely to build when they alone are undone.
    fn untangled(&self, set: &Set) -> Set {
        let mut untangled = set.clone();
        untangled
            .retain(|&hunk| !self.suspects[hunk].is_tangled && !self.suspects[hunk].needs_others);
        untangled
    }

    fn uncleared(&self, set: &Set) -> Set {
        let mut uncleared = set.clone();
        uncleared.retain(|hunk| !self.cleared.contains(hunk));
        uncleared
    }
}

impl Way {
    /// The verdict on a set that holds the fault.
    fn holds_the_fault(self) -> Verdict {
        match self {
            Self::Apply => Verdict::Same,
            Self::UndoWhatBuilds | Self::UndoWithAll => Verdict::Passed,
        }
    }

    fn lacks_the_fault(self) -> Verdict {
        match self {
            Self::Apply => Verdict::Passed,
            Self::UndoWhatBuilds | Self::UndoWithAll => Verdict::Same,
        }
    }
}

fn without(set: &[usize], others: &[usize]) -> Set {
    let mut rest = set.to_vec();
    rest.retain(|hunk| !others.contains(hunk));
    rest
}

fn union(set: &[usize], others: &[usize]) -> Set {
    let all: BTreeSet<usize> = set.iter().chain(others).copied().collect();
    all.into_iter().collect()
}

fn common(set: &[usize], others: &[usize]) -> Set {
    let mut shared = set.to_vec();
    shared.retain(|hunk| others.contains(hunk));
    shared
}
