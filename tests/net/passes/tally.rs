//! Counts the verdicts, to show how much a run of the net has tried.

use std::collections::BTreeMap;
use std::fmt;

use super::judges::{Judge, Verdict};

/// What came of asking a judge once.
pub struct Ruling {
    pub judge: Judge,
    pub verdict: Verdict,
    pub suites_run: usize,
    /// Known only for a green verdict, where `cargo test` has shown which suites there are.
    pub suites_skipped: usize,
}

#[derive(Default)]
pub struct Tally(BTreeMap<Judge, Counts>);

#[derive(Default)]
struct Counts {
    green: usize,
    red: usize,
    neither: usize,
    /// These two are of the green verdicts.
    suites_run: usize,
    suites_skipped: usize,
}

impl Tally {
    pub fn add(&mut self, rulings: &[Ruling]) {
        for ruling in rulings {
            let counts = self.0.entry(ruling.judge).or_default();
            match ruling.verdict {
                Verdict::Green => {
                    counts.green += 1;
                    counts.suites_run += ruling.suites_run;
                    counts.suites_skipped += ruling.suites_skipped;
                }
                Verdict::Red => counts.red += 1,
                Verdict::Remark | Verdict::Trouble => counts.neither += 1,
            }
        }
    }

    pub fn has_skipped(&self) -> bool {
        self.0.values().any(|counts| counts.suites_skipped > 0)
    }

    /// A plain run does not count, since it never uses the record.
    pub fn has_been_red(&self) -> bool {
        let mut judges = self.0.iter();
        judges.any(|(judge, counts)| *judge != Judge::Plain && counts.red > 0)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (judge, counts) in &self.0 {
            writeln!(
                out,
                "{judge:?}: {} red, {} neither, {} green with {} suites run and {} skipped",
                counts.red, counts.neither, counts.green, counts.suites_run, counts.suites_skipped
            )?;
        }
        Ok(())
    }
}
