//! Finds the fewest hunks whose undoing makes a test pass.
//!
//! Most sets of hunks do not build, so those that can stand alone are tried first, and the
//! compiler's errors say which to leave out of a set or to take in.

use std::collections::{BTreeMap, BTreeSet};

use super::{Implicated, Set, Suspect, Verdict, fewest};
use crate::model::Proof;

const MAX_TRIALS: usize = 40;
/// A set is unlikely if its half of the change weighs this many times as much.
const UNLIKELY: usize = 16;
/// How often one set is mended by the compiler's errors before it is given up.
const MAX_REPAIRS: usize = 4;
/// A larger set that does not build in parts is a rewrite, and each trial of it a wasted build.
const MAX_TO_REDUCE: usize = 8;

pub struct Question<'a> {
    pub suspects: &'a [Suspect],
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

/// `trial` undoes hunks in the failing version. It is told if a failure would be taken for proof.
pub fn search(question: &Question<'_>, trial: &mut dyn FnMut(&Set, bool) -> Verdict) -> Answer {
    let suspects = question.suspects;
    let (tests, product) = (0..suspects.len()).partition(|&it| suspects[it].is_test);
    let mut search = Search {
        suspects,
        trial,
        half: Set::new(),
        verdicts: BTreeMap::new(),
        cleared: BTreeSet::new(),
    };
    match search.run(question, product, tests) {
        Ok(Some((hunks, proof))) => Answer::Found(hunks, proof),
        Ok(None) | Err(Stopped) => {
            let passing = search
                .verdicts
                .into_iter()
                .filter(|it| it.1 == Verdict::Passed);
            let smallest = passing.map(|(set, _)| set).min_by_key(Vec::len);
            smallest.map_or(Answer::Nothing, Answer::Among)
        }
    }
}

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

struct Search<'a> {
    suspects: &'a [Suspect],
    trial: &'a mut dyn FnMut(&Set, bool) -> Verdict,
    /// The product's hunks or the tests', whichever are being searched.
    half: Set,
    verdicts: BTreeMap<Set, Verdict>,
    /// Each was in a set that made no difference.
    cleared: BTreeSet<usize>,
}

impl Search<'_> {
    /// The product comes first: an honest edit to a test can bring a fault to light.
    fn run(&mut self, question: &Question<'_>, product: Set, tests: Set) -> Found {
        let mut without_product = Verdict::Same;
        if !question.is_product_cleared && !product.is_empty() {
            self.half = product.clone();
            if let Some(hunks) = self.sift(&self.light(&product), Way::UndoWhatBuilds)? {
                return self.with_partner(hunks);
            }
            without_product = self.undo(&product, false)?;
            if without_product == Verdict::Passed {
                return self.untangle(true);
            }
        }
        let is_product_cleared = without_product == Verdict::Same;
        if !question.are_tests_cleared {
            let is_suspect = |&it: &usize| is_product_cleared || self.suspects[it].is_at_the_check;
            self.half = tests.into_iter().filter(is_suspect).collect();
            if let Some(hunks) = self.sift(&self.light(&self.half), Way::UndoWhatBuilds)? {
                return Ok(Some((hunks, Proof::Undoing)));
            }
        }
        if !is_product_cleared {
            self.half = product;
        } else if question.are_tests_cleared {
            return Ok(None);
        }
        self.untangle(false)
    }

    /// No hunk that stands alone mends the test.
    fn untangle(&mut self, passes_without_half: bool) -> Found {
        let light = &self.light(&self.half);
        let (together, verdict) = self.attempt(light, Way::UndoWhatBuilds)?;
        if verdict == Verdict::Passed {
            let hunks = self.reduce(&together, Way::UndoWithAll)?;
            if hunks.len() <= MAX_TO_REDUCE {
                return Ok(Some((hunks, Proof::Undoing)));
            }
        }
        if passes_without_half && let Some(hunks) = self.sift(&self.uncleared(light), Way::Apply)? {
            return Ok(Some((hunks, Proof::Applying)));
        }
        let half = self.half.clone();
        let found = match self.sift(&self.uncleared(&half), Way::UndoWithAll)? {
            None if half.len() <= MAX_TO_REDUCE && self.shows(&half, Way::UndoWithAll)? => {
                Some(self.reduce(&half, Way::UndoWithAll)?)
            }
            found => found.filter(|hunks| hunks.len() <= MAX_TO_REDUCE),
        };
        Ok(found.map(|hunks| (hunks, Proof::Undoing)))
    }

    /// If these hunks alone do no harm to the good version, they fail only beside another.
    fn with_partner(&mut self, mut hunks: Set) -> Found {
        let rest = without(&self.half, &hunks);
        // What has been found is true by itself, so a stop loses only the partner.
        if !rest.is_empty() && matches!(self.undo(&rest, false), Ok(Verdict::Passed)) {
            self.half = rest;
            let light = self.light(&self.uncleared(&self.half));
            let partner = self.sift(&light, Way::UndoWhatBuilds).unwrap_or_default();
            hunks = union(&hunks, &partner.unwrap_or_default());
            if !matches!(self.undo(&hunks, false), Ok(Verdict::Passed)) {
                hunks.retain(|it| !self.half.contains(it));
            }
        }
        Ok(Some((hunks, Proof::Undoing)))
    }

    fn sift(&mut self, pool: &Set, way: Way) -> Result<Option<Set>, Stopped> {
        // Hunks that are unlikely even together are cleared in one trial.
        let is_unlikely = self.weight(pool) * UNLIKELY < self.weight(&self.half);
        match is_unlikely {
            true => self.sift_parts(pool, &Set::new(), way),
            false => self.sift_within(pool, way),
        }
    }

    fn sift_within(&mut self, pool: &Set, way: Way) -> Result<Option<Set>, Stopped> {
        let (part, rest) = self.split(pool);
        self.sift_parts(&part, &rest, way)
    }

    /// Looks for the fault in the likelier part, and then in the rest.
    fn sift_parts(&mut self, part: &Set, rest: &Set, way: Way) -> Result<Option<Set>, Stopped> {
        if part.is_empty() {
            return Ok(None);
        }
        let (tried, verdict) = self.attempt(part, way)?;
        let own = common(part, &tried);
        let (hit, miss) = way.verdicts();
        if verdict == hit {
            let within = if own.len() > 1 {
                self.sift_within(&own, way)?
            } else {
                None
            };
            // What the compiler asked for is needed, and what else was in the part has been sifted.
            let is_reducible = way != Way::UndoWithAll;
            return Ok(Some(match within {
                Some(within) => within,
                None if is_reducible => self.reduce(&tried, way)?,
                None => tried,
            }));
        }
        if verdict == miss {
            self.cleared
                .extend(tried.iter().filter(|_| way != Way::Apply));
            return self.sift(&without(rest, &tried), way);
        }
        // An honest hunk that the test needs may have hidden the fault.
        let is_worth_splitting =
            own.len() > 1 && !(way == Way::UndoWithAll && self.is_one_item(&own));
        match self.sift(rest, way)? {
            None if is_worth_splitting => self.sift_within(&own, way),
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
            let Implicated {
                surely,
                by_item,
                loosely,
            } = implicated;
            let mended = match way {
                Way::UndoWithAll => [by_item, loosely]
                    .map(|it| union(&set, &common(it, &self.half)))
                    .to_vec(),
                Way::UndoWhatBuilds | Way::Apply => [surely, by_item, loosely]
                    .map(|it| without(&set, it))
                    .to_vec(),
            };
            match mended.into_iter().find(|it| *it != set) {
                Some(mended) => set = mended,
                None => break,
            }
        }
        Ok((set, Verdict::Undecided))
    }

    fn reduce(&mut self, set: &Set, way: Way) -> Result<Set, Stopped> {
        let mut shows = |some: &[usize]| self.shows(&union(some, &[]), way).ok();
        fewest(set, &mut shows).ok_or(Stopped)
    }

    fn shows(&mut self, set: &Set, way: Way) -> Result<bool, Stopped> {
        Ok(self.try_as_it_is(set, way)? == way.verdicts().0)
    }

    fn try_as_it_is(&mut self, set: &Set, way: Way) -> Result<Verdict, Stopped> {
        match way {
            _ if set.is_empty() => Ok(Verdict::Undecided),
            Way::Apply => self.undo(&without(&self.half, set), true),
            Way::UndoWhatBuilds | Way::UndoWithAll => self.undo(set, false),
        }
    }

    fn undo(&mut self, set: &Set, failure_is_proof: bool) -> Result<Verdict, Stopped> {
        let verdict = match self.verdicts.get(set) {
            Some(known) if !failure_is_proof || *known != Verdict::Same => known.clone(),
            _ if self.verdicts.len() >= MAX_TRIALS => Verdict::Stopped,
            _ => (self.trial)(set, failure_is_proof),
        };
        if verdict == Verdict::Stopped {
            return Err(Stopped);
        }
        self.verdicts.insert(set.clone(), verdict.clone());
        Ok(verdict)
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
        let mut groups = Vec::from_iter(groups.into_values());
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
        set.iter().map(|&it| self.suspects[it].weight).sum()
    }

    fn is_one_item(&self, set: &Set) -> bool {
        let item = |&it: &usize| self.suspects[it].item;
        set.iter().map(item).min() == set.iter().map(item).max()
    }

    fn light(&self, set: &Set) -> Set {
        Set::from_iter(
            set.iter()
                .copied()
                .filter(|&it| !self.suspects[it].is_tangled),
        )
    }

    fn uncleared(&self, set: &Set) -> Set {
        Set::from_iter(set.iter().copied().filter(|it| !self.cleared.contains(it)))
    }
}

impl Way {
    /// What shows that the set holds the fault, and what shows that it does not.
    fn verdicts(self) -> (Verdict, Verdict) {
        match self {
            Self::Apply => (Verdict::Same, Verdict::Passed),
            Self::UndoWhatBuilds | Self::UndoWithAll => (Verdict::Passed, Verdict::Same),
        }
    }
}

fn without(set: &[usize], others: &[usize]) -> Set {
    Set::from_iter(set.iter().copied().filter(|it| !others.contains(it)))
}

fn union(set: &[usize], others: &[usize]) -> Set {
    Set::from_iter(BTreeSet::from_iter(set.iter().chain(others).copied()))
}

fn common(set: &[usize], others: &[usize]) -> Set {
    Set::from_iter(set.iter().copied().filter(|it| others.contains(it)))
}
