//! Tells how far a process has come, and which tests are running. Libtest says only which have
//! ended, but it starts them in the order of its list, as many at once as it has threads.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use super::launch::Launch;
use super::list::list;
use crate::parse::BinaryReader;
use crate::process::despite_interrupt;
use crate::runner::{Event, Harness, Reporter, Standing, Suite};

/// A test is named after this long, and again each time that its time has doubled.
const SLOW: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// The list is asked for only of a suite that takes this long, so a quick one costs nothing.
const FIRST_LOOK: Duration = Duration::from_secs(5);
/// Or of one that keeps the user waiting this long for a result.
const LULL: Duration = Duration::from_secs(1);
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
    standing: Standing,
    /// The standing as it was last reported.
    told: Standing,
    /// How long each test took, with `--report-time`.
    pub seconds: BTreeMap<String, f64>,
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
            standing: Standing::default(),
            told: Standing::default(),
            seconds: BTreeMap::new(),
        }
    }

    /// Call it with each line, after the reader.
    pub fn line(&mut self, line: &str, reader: &BinaryReader) {
        if let Some((test, seconds)) = reported_time(line) {
            self.seconds.insert(test.to_owned(), seconds);
        }
        // Rustdoc announces its tests in several lots. Any other announcement is a test's output.
        let total = self.standing.total;
        let is_rustdoc = self.suite.harness == Harness::Rustdoc;
        if let Some(count) = announced(line)
            && (total == 0 || is_rustdoc && reader.results_seen() >= total)
        {
            self.standing.total = total.saturating_add(count);
        }
    }

    /// Call it often, also while the suite is silent. Returns whether there is a new result.
    pub fn tick(&mut self, reader: &BinaryReader, results: u64) -> bool {
        let now = Instant::now();
        let has_a_new_result = results != self.standing.done;
        if has_a_new_result {
            self.last_result = now;
            self.standing.done = results;
            self.standing.failed = reader.failures_seen();
        }
        let is_first_lull = self.listed.is_none()
            && !self.launch.output.is_for_an_experiment()
            && now - self.last_result >= LULL;
        if now >= self.next_look || is_first_lull {
            self.next_look = now + LOOK_EVERY;
            self.standing.running = self.running_tests(reader);
            self.name_the_slow(now);
        }
        if self.standing != self.told {
            self.reporter.report(Event::Standing(&self.standing));
            self.told.clone_from(&self.standing);
        }
        has_a_new_result
    }

    fn name_the_slow(&mut self, now: Instant) {
        for test in &self.standing.running {
            let entry = self.running.entry(test.clone());
            let (since, limit) = entry.or_insert((self.last_result, SLOW));
            if now - *since >= *limit {
                self.reporter.report(Event::TestIsSlow(test, *limit));
                *limit *= 2;
            }
        }
    }

    /// None, where that cannot be told.
    pub fn running_tests(&mut self, reader: &BinaryReader) -> Vec<String> {
        // A custom harness may answer `--list` by running, and rustdoc compiles to answer.
        if self.suite.harness != Harness::Libtest {
            return Vec::new();
        }
        let names_all = |finished: &HashSet<&str>| finished.len() as u64 >= self.standing.done;
        let Some(finished) = reader.finished().filter(names_all) else {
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
        if listed.len() as u64 != self.standing.total {
            return Vec::new();
        }
        let left = Vec::from_iter(listed.iter().filter(|it| !finished.contains(it.as_str())));
        let (args, threads) = (self.suite.libtest_args(), self.suite.libtest_threads());
        let is_set = |name| self.suite.launcher.variable(name).is_some();
        let is_shuffled = args.has_any(&["--shuffle", "--shuffle-seed"])
            || is_set("RUST_TEST_SHUFFLE")
            || is_set("RUST_TEST_SHUFFLE_SEED");
        match is_shuffled && left.len() > threads {
            true => Vec::new(),
            false => left.into_iter().take(threads).cloned().collect(),
        }
    }
}

/// From `running 3 tests`.
fn announced(line: &str) -> Option<u64> {
    let (count, _) = line.strip_prefix("running ")?.split_once(" test")?;
    count.parse().ok()
}

/// From `test NAME ... ok <0.012s>`.
fn reported_time(line: &str) -> Option<(&str, f64)> {
    let (result, seconds) = line.strip_suffix("s>")?.rsplit_once(" <")?;
    let (label, _) = result.strip_prefix("test ")?.split_once(" ... ")?;
    let seconds: f64 = seconds.parse().ok().filter(|it: &f64| it.is_finite())?;
    let mut test = label;
    for suffix in [" - should panic", " - compile fail", " - compile"] {
        test = test.strip_suffix(suffix).unwrap_or(test);
    }
    Some((test, seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_only_from_a_result_line() {
        let panics = "test a::b - should panic ... ok <1.250s>";
        assert_eq!(reported_time(panics), Some(("a::b", 1.25)));
        assert_eq!(reported_time("test a ... ok"), None);
        assert_eq!(reported_time("waited <2s>"), None);
    }
}
