//! Tells which tests are running. Libtest says only which have ended, but it starts them in the
//! order of its list, as many at once as it has threads.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use super::launch::Launch;
use super::list::list;
use crate::parse::BinaryReader;
use crate::process::despite_interrupt;
use crate::runner::{Event, Harness, Reporter, Suite};

/// A test is named after this long, and again each time that its time has doubled.
const SLOW: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// The list is asked for only of a suite that takes this long, so a quick one costs nothing.
const FIRST_LOOK: Duration = Duration::from_secs(5);
const LIST_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Watch<'a> {
    suite: &'a Suite,
    launch: Launch<'a>,
    reporter: &'a dyn Reporter,
    listed: Option<Vec<String>>,
    next_look: Instant,
    last_result: Instant,
    /// Since when each test is known to be running, and when it is next called slow.
    running: HashMap<String, (Instant, Duration)>,
}

impl<'a> Watch<'a> {
    pub fn new(suite: &'a Suite, launch: Launch<'a>, reporter: &'a dyn Reporter) -> Self {
        Self {
            suite,
            launch,
            reporter,
            listed: None,
            next_look: Instant::now() + FIRST_LOOK,
            last_result: Instant::now(),
            running: HashMap::new(),
        }
    }

    /// Call it often, also while the suite is silent.
    pub fn tick(&mut self, reader: &BinaryReader, has_a_new_result: bool) {
        let now = Instant::now();
        if has_a_new_result {
            self.last_result = now;
        }
        if now < self.next_look {
            return;
        }
        self.next_look = now + LOOK_EVERY;
        for test in self.running_tests(reader) {
            let entry = self.running.entry(test.clone());
            let (since, limit) = entry.or_insert((self.last_result, SLOW));
            if now - *since >= *limit {
                self.reporter.report(Event::TestIsSlow(&test, *limit));
                *limit *= 2;
            }
        }
    }

    /// None, where that cannot be told.
    pub fn running_tests(&mut self, reader: &BinaryReader) -> Vec<String> {
        // A custom harness may answer `--list` by running, and rustdoc compiles to answer.
        let Some(finished) = reader
            .finished()
            .filter(|_| self.suite.harness == Harness::Libtest)
        else {
            return Vec::new();
        };
        let listed = self.listed.get_or_insert_with(|| match self.launch.tests {
            Some(tests) => Vec::from_iter(
                BTreeSet::from_iter(tests)
                    .into_iter()
                    .map(|it| (*it).to_owned()),
            ),
            None => despite_interrupt(|| list(self.suite, Some(LIST_TIMEOUT), self.reporter)),
        });
        let left = Vec::from_iter(listed.iter().filter(|it| !finished.contains(it.as_str())));
        let (args, threads) = (self.suite.libtest_args(), self.suite.libtest_threads());
        let is_shuffled = args.has_any(&["--shuffle", "--shuffle-seed"]);
        match is_shuffled && left.len() > threads {
            true => Vec::new(),
            false => left.into_iter().take(threads).cloned().collect(),
        }
    }
}
