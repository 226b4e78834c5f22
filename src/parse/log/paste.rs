//! Reads a short log a second time, as a paste, and chooses between two readings of a log.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io;

use super::{Origin, read_lines};
use crate::model::{Ending, ErrorKind, Failure, Language, Results};
use crate::parse::{cargo, libtest, nextest};
use crate::text::{Aligned, Landmark, Paste};

/// `plain` is what the log's lines say as they stand.
pub fn reread(
    paste: &Paste,
    plain: Option<Results>,
    language: Option<Language>,
) -> io::Result<Option<Results>> {
    let read = |text: String| read_lines(text.as_bytes(), language, Origin::Paste);
    let mut best = plain;
    if best.as_ref().is_none_or(|it| is_rusts(paste, it))
        && let Some(Aligned {
            text,
            has_moved,
            is_uneven,
        }) = paste.aligned(landmark)
        && (is_uneven || best.as_ref().is_none_or(|it| may_hold_more(paste, it)))
        && let Some(aligned) = read(text)?
        && (best.as_ref())
            .is_none_or(|it| tells_more(&aligned, it) || has_moved && may_replace(&aligned, it))
    {
        best = Some(aligned);
    }
    if !best.as_ref().is_some_and(names_a_result)
        && let Some(block) = read(paste.first_block())?.filter(names_a_result)
        && (is_red(&block) || !best.as_ref().is_some_and(is_red))
    {
        best = Some(block);
    }
    Ok(best)
}

/// Chooses between a long log's lines as they stand, and without their margin. That margin may not
/// be every suite's, so the second reading can find failures, but cannot show that there are none.
pub fn of_a_long_log(plain: Option<Results>, aligned: Option<Results>) -> Option<Results> {
    let Some(aligned) = aligned.filter(is_red) else {
        return plain;
    };
    let Some(plain) = plain else {
        return Some(aligned);
    };
    // A green run, or another language's failure, may print anything.
    let is_green = !is_red(&plain) && plain.counts.passed > 0;
    let is_rusts = |failure: &Failure| failure.language == Some(Language::Rust);
    let may_hold_more = !is_green && plain.failures.iter().all(is_rusts);
    if may_hold_more && (tells_more(&aligned, &plain) || may_replace(&aligned, &plain)) {
        Some(aligned)
    } else {
        Some(plain)
    }
}

pub fn landmark(line: &str) -> Option<Landmark> {
    nextest::line::landmark(line)
        .or_else(|| libtest::landmark(line))
        .or_else(|| cargo::landmark(line))
}

/// Another language's failure may print anything.
fn is_rusts(paste: &Paste, plain: &Results) -> bool {
    let mut languages = plain.failures.iter().map(|failure| failure.language);
    !is_red(plain) || !paste.is_mixed && languages.all(|it| it == Some(Language::Rust))
}

/// So may a green run. Only a fence sets other output apart.
fn may_hold_more(paste: &Paste, plain: &Results) -> bool {
    is_red(plain) || plain.counts.passed == 0 || paste.is_fenced(landmark)
}

/// Whether it loses nothing that the other names, and adds a name, an error or a place.
fn tells_more(aligned: &Results, plain: &Results) -> bool {
    fn names(results: &Results, is_wanted: fn(&Failure) -> bool) -> HashSet<&str> {
        let failures = results.failures.iter();
        let wanted = failures.filter(|it| is_wanted(it));
        let named = wanted.filter(|it| is_named(it));
        named
            .map(|it| it.test.as_deref().unwrap_or(&it.suite))
            .collect()
    }
    let details: [fn(&Failure) -> bool; 3] = [
        |_| true,
        |it| it.error.kind != ErrorKind::Absent,
        |it| it.error.location.is_some(),
    ];
    let pairs = details.map(|it| (names(aligned, it), names(plain, it)));
    pairs.iter().all(|(new, old)| new.is_superset(old))
        && pairs.iter().any(|(new, old)| new.len() > old.len())
}

/// Whether it names as many failures. It is green only if the other is, or only missed the end.
fn may_replace(aligned: &Results, plain: &Results) -> bool {
    let named = |results: &Results| results.failures.iter().filter(|it| is_named(it)).count();
    let stops_short = |it: &Failure| {
        it.ending == Ending::Exited && it.error.kind == ErrorKind::Absent && it.rerun.is_none()
    };
    let is_green = aligned.counts.passed >= plain.counts.passed.max(1)
        && plain.failures.iter().all(stops_short);
    named(aligned) >= named(plain) && (is_red(aligned) || is_green)
}

fn is_named(failure: &Failure) -> bool {
    failure.test.is_some() || failure.ending == Ending::BuildError
}

pub fn is_red(results: &Results) -> bool {
    !results.failures.is_empty()
}

fn names_a_result(results: &Results) -> bool {
    results.counts.passed > 0 || results.failures.iter().any(is_named)
}
