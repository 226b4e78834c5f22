//! Joins the binaries of a log, which may tell of one failure several times: a binary that ran
//! twice, the tail that a build tool repeats, or the pieces of a paste.

use std::collections::{HashMap, HashSet};

use crate::model::{Ending, ErrorKind, Failure, Results};
use crate::parse::repeats::{is_check, outranks};

/// What one binary, or a piece of one's output, came to.
#[derive(Debug)]
pub struct Told {
    /// The binary's file name.
    pub identity: Option<String>,
    /// The arguments that select it.
    pub hint: Option<String>,
    /// Whether its start is cut off or it is pasted apart, so that it may be part of another.
    pub is_piece: bool,
    /// How many tests passed, if a result line counted them and its failures.
    pub passed: Option<u64>,
    pub results: Results,
}

/// Lists each test once, and numbers the suites that share both their name and a failing test's.
pub fn join(mut binaries: Vec<Told>) -> Results {
    drop_repeated_tails(&mut binaries);
    merge_pieces(&mut binaries);
    let mut all = Results::default();
    let mut listed = HashSet::new();
    let mut namesakes = HashMap::new();
    for Told {
        identity,
        mut results,
        ..
    } in binaries
    {
        results.failures.retain(|failure| {
            identity.is_none()
                || listed.insert((identity.clone(), failure.test.clone(), failure.ending))
        });
        let mut number = 1;
        let keys: HashSet<_> = results
            .failures
            .iter()
            .map(|f| (f.suite.clone(), f.test.clone()))
            .collect();
        for key in keys {
            let count = namesakes.entry(key).or_insert(0_u64);
            *count += 1;
            number = number.max(*count);
        }
        for failure in results.failures.iter_mut().filter(|_| number > 1) {
            let numbered = format!("{} #{number}", failure.suite);
            failure.suite = numbered.trim_start().into();
        }
        all.extend(results);
    }
    all
}

/// A piece that ends as the binary before it did adds no failure without a name.
fn drop_repeated_tails(binaries: &mut [Told]) {
    for at in 1..binaries.len() {
        let [before, piece] = &mut binaries[at - 1..=at] else {
            continue;
        };
        if !piece.is_piece {
            continue;
        }
        let (earlier, failures) = (&before.results.failures, &mut piece.results.failures);
        let known: HashSet<_> = earlier.iter().filter_map(|it| it.test.as_ref()).collect();
        let endings: HashSet<_> = earlier.iter().map(|it| it.ending).collect();
        let mut names = failures.iter().filter_map(|it| it.test.as_ref());
        let is_recount = failures.len() == earlier.len()
            && match piece.passed.zip(before.passed) {
                Some((one, other)) => one == other,
                None => !known.is_empty(),
            }
            && may_be_one(&piece.hint, &before.hint)
            && names.all(|name| known.contains(name));
        let is_same_binary = piece.hint.is_some() && piece.hint == before.hint;
        failures.retain(|it| match it.ending {
            Ending::Unnamed => !is_recount,
            ending => it.test.is_some() || !(is_same_binary && endings.contains(&ending)),
        });
    }
}

/// Moves each failure of a piece into another telling of it, or into a place that a count left open.
fn merge_pieces(binaries: &mut [Told]) {
    let mut order = Vec::from_iter(0..binaries.len());
    order.sort_by_key(|&at| (binaries[at].is_piece, binaries[at].passed.is_none()));
    let mut places: HashMap<String, (usize, usize)> = HashMap::new();
    let mut uncounted = Vec::new();
    for at in order {
        for failure in std::mem::take(&mut binaries[at].results.failures) {
            let place = failure.test.as_ref().and_then(|test| places.get(test));
            if let Some(&(other, index)) = place.filter(|it| binaries[at].is_piece && it.0 != at)
                && retell(&mut binaries[other].results.failures[index], &failure)
            {
                continue;
            }
            let told = &mut binaries[at];
            if let Some(test) = &failure.test {
                places.insert(test.clone(), (at, told.results.failures.len()));
                if told.is_piece && told.passed.is_none() {
                    uncounted.push(told.hint.clone());
                }
            }
            told.results.failures.push(failure);
        }
    }
    for told in binaries {
        told.results.failures.retain(|failure| {
            let fits = |hint: &mut Option<String>| may_be_one(hint, &told.hint);
            failure.ending != Ending::Unnamed || uncounted.pop_if(fits).is_none()
        });
    }
}

fn may_be_one(hint: &Option<String>, other: &Option<String>) -> bool {
    hint.is_none() || other.is_none() || hint == other
}

/// Adds what `piece` knows to `known`, unless they are tests of one name in two binaries.
pub fn retell(known: &mut Failure, piece: &Failure) -> bool {
    let is_bare = |it: &Failure| it.error.kind == ErrorKind::Absent;
    let reruns = known.rerun.as_ref().zip(piece.rerun.as_ref());
    if known.suite != piece.suite && reruns.is_some_and(|(one, other)| one != other) {
        return false;
    }
    if is_bare(piece) {
        return true;
    }
    let (error, other) = (&known.error, &piece.error);
    let agree = error.location == other.location
        && error.message.lines().next() == other.message.lines().next();
    if is_bare(known) && known.ending == piece.ending || outranks(piece, known) {
        known.error.clone_from(&piece.error);
        known.output.clone_from(&piece.output);
    } else if !agree && !is_check(known.error.kind) {
        // It failed in two ways, and one does not explain the other.
        known.error.trusted.clear();
    }
    true
}
