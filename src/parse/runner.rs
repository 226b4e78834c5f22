//! The interface behind which each test runner's text is read.

use crate::model::Results;

/// Reads one runner's output, a line at a time. Several runners can share a log.
pub trait Runner {
    /// Takes the next line, clean of colour and CI prefixes. Most lines are not its own, and it
    /// must be quick to pass over them.
    fn line(&mut self, line: &str) -> Claim;

    /// Whether a suite is under way, so that the next line may be a test's own output.
    fn in_suite(&self) -> bool;

    /// Whether a test may be running, so that an error in a line that nobody claims may be part of
    /// its normal output.
    fn may_be_printing(&self) -> bool {
        self.in_suite()
    }

    /// The lines so far were an excerpt, such as a code fence. The next need not continue them.
    fn end_excerpt(&mut self) {}

    /// `None` if the log held nothing of this runner's. A run that has no end is a failure or a
    /// loose end of the results, never a plain pass.
    fn finish(self: Box<Self>) -> Option<Results>;
}

/// Whether the other runners may read a line too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It is surely this runner's own, or output that it quotes. No other sees it, and this runner
    /// is the first to be asked about the next.
    Mine,
    /// It is a test's output, unless the log was cut and another runner's follows. What the others
    /// find in such lines counts only if this runner never says `Mine` again.
    Quoted,
    Open,
}
