//! Offers each line of one stream to the runners, and follows which of them is speaking.

use std::collections::HashMap;

use crate::model::{Failure, Language, Results};
use crate::parse::cargo::retell;
use crate::parse::registry::{Supported, runners_of};
use crate::parse::runner::{Claim, Runner};

pub struct Readers {
    runners: Vec<(&'static Supported, Box<dyn Runner>)>,
    /// The runner that last claimed a line.
    claimant: usize,
    /// For each runner that is quoting, a second reading of those lines by the others.
    doubts: Vec<(usize, Readers)>,
}

impl Readers {
    pub fn new(language: Option<Language>) -> Self {
        Self::with_runners(runners_of(language))
    }

    fn with_runners(kinds: impl Iterator<Item = &'static Supported>) -> Self {
        Self {
            runners: kinds.map(|kind| (kind, (kind.reader)())).collect(),
            claimant: 0,
            doubts: Vec::new(),
        }
    }

    #[inline]
    pub fn claimant_is_in_suite(&self) -> bool {
        let claimant = self.runners.get(self.claimant);
        claimant.is_some_and(|(_, runner)| runner.in_suite())
    }

    pub fn is_in_suite(&self) -> bool {
        self.runners.iter().any(|(_, runner)| runner.in_suite())
    }

    pub fn may_be_printing(&self) -> bool {
        let mut runners = self.runners.iter();
        runners.any(|(_, runner)| runner.may_be_printing())
    }

    /// Returns whether a runner took the line.
    #[inline]
    pub fn line(&mut self, line: &str) -> bool {
        let first = self.claimant;
        if first < self.runners.len() && self.offer(first, line) {
            return true;
        }
        for other in 0..self.runners.len() {
            if other != first && self.offer(other, line) {
                self.claimant = other;
                return true;
            }
        }
        false
    }

    /// Whether the runner took the line.
    #[inline]
    fn offer(&mut self, index: usize, line: &str) -> bool {
        match self.runners[index].1.line(line) {
            Claim::Open => return false,
            Claim::Mine if self.doubts.is_empty() => {}
            Claim::Mine => self.doubts.retain(|(quoter, _)| *quoter != index),
            Claim::Quoted => _ = self.doubt(index).line(line),
        }
        true
    }

    /// The second reading leaves out the quoting runner, and those that it wraps.
    fn doubt(&mut self, quoter: usize) -> &mut Self {
        let known = self.doubts.iter().position(|(it, _)| *it == quoter);
        let place = known.unwrap_or_else(|| {
            let language = self.runners[quoter].0.language;
            let kinds = self.runners.iter().map(|&(kind, _)| kind).enumerate();
            let others = kinds.filter(|(at, kind)| *at < quoter || kind.language != language);
            self.doubts
                .push((quoter, Self::with_runners(others.map(|(_, kind)| kind))));
            self.doubts.len() - 1
        });
        &mut self.doubts[place].1
    }

    pub fn end_excerpt(&mut self) {
        for (_, runner) in &mut self.runners {
            runner.end_excerpt();
        }
    }

    pub fn finish(self) -> Option<Results> {
        let found = self.runners.into_iter().map(|(_, runner)| runner.finish());
        let after_cuts = self.doubts.into_iter().map(|(_, readers)| readers.finish());
        found
            .chain(after_cuts)
            .flatten()
            .reduce(|mut all, mut next| {
                drop_echoes(&mut all, &mut next);
                all.extend(next);
                all
            })
    }
}

/// A log that starts inside nextest's quotation of libtest names that test a second time, without
/// its suite.
pub fn drop_echoes(earlier: &mut Results, next: &mut Results) {
    let key = |failure: &Failure| {
        (failure.language == Some(Language::Rust)).then(|| failure.test.clone())?
    };
    let known = earlier.failures.iter_mut();
    let mut named: HashMap<_, _> = known.filter_map(|it| Some((key(it)?, it))).collect();
    next.failures.retain(|failure| {
        let known = key(failure).and_then(|test| named.get_mut(&test));
        !(failure.suite.is_empty() && known.is_some_and(|known| retell(known, failure)))
    });
}
