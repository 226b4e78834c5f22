//! Decides which failures share an entry of the summary, and in which order entries come.

use std::collections::HashMap;

use super::gather::gather;
use crate::model::{Class, Ending, Location, Report, TestAnalysis};

/// So many groups at one site are told as one entry. Fewer are worth reading one by one.
const FOLD_FROM: usize = 4;

/// One group, or several that failed at one site.
pub struct Entry<'a> {
    /// The failure that is shown for all.
    pub first: &'a TestAnalysis,
    /// All the failures, `first` included.
    pub tests: Vec<&'a TestAnalysis>,
    /// How many groups they belong to.
    pub groups: usize,
}

/// The entries, the likeliest regressions first.
pub fn entries(report: &Report, fold_sites: bool) -> Vec<Entry<'_>> {
    let mut entries = by_group(&report.per_test_analysis);
    if fold_sites {
        entries = by_site(entries);
    }
    entries.sort_by_key(|entry| {
        let first = entry.first;
        (rank(first.class), first.ending != Ending::BuildError)
    });
    entries
}

/// Lower for a class that is likelier to be a regression.
pub fn rank(class: Class) -> u8 {
    match class {
        Class::AssertionFailure => 0,
        Class::ExpectedFailure => 1,
        Class::Unknown => 2,
        Class::TestScaffold => 3,
        Class::PreconditionMissing => 4,
        Class::EnvironmentError => 5,
        Class::IoBackend => 6,
    }
}

fn by_group(tests: &[TestAnalysis]) -> Vec<Entry<'_>> {
    let groups = gather(tests, |&test| &test.group).into_iter();
    groups
        .map(|tests| Entry {
            first: tests[0],
            tests,
            groups: 1,
        })
        .collect()
}

fn by_site(groups: Vec<Entry<'_>>) -> Vec<Entry<'_>> {
    let mut crowds: HashMap<_, usize> = HashMap::new();
    for site in groups.iter().filter_map(site) {
        *crowds.entry(site).or_default() += 1;
    }
    let mut entries: Vec<Entry<'_>> = Vec::new();
    let mut indices = HashMap::new();
    for group in groups {
        let next = entries.len();
        let index = site(&group)
            .filter(|site| crowds[site] >= FOLD_FROM)
            .map_or(next, |site| *indices.entry(site).or_insert(next));
        match entries.get_mut(index) {
            Some(entry) => {
                entry.tests.extend(group.tests);
                entry.groups += 1;
            }
            None => entries.push(group),
        }
    }
    entries
}

fn site<'a>(entry: &Entry<'a>) -> Option<(Class, Ending, &'a Location)> {
    let first = entry.first;
    Some((first.class, first.ending, first.location.as_ref()?))
}
