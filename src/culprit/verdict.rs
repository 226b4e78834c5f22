//! What a trial can show.

/// Some hunks of a change, by their indices in it, in order.
pub type Set = Vec<usize>;

/// What one version of the files showed of the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It passed, too often for chance.
    Passed,
    /// It fails just as it does in the working tree. Only this clears anything.
    Same,
    /// It fails in another way.
    Different,
    /// That version is too old for the test, which cannot be built there. A bisection counts it as good.
    Absent,
    /// It fails only sometimes, or gives no result.
    Undecided,
    NoBuild(Implicated),
    /// No more trials can be made.
    Stopped,
}

impl Verdict {
    /// Whether the test was seen to fail, in whatever way.
    pub fn fails(&self) -> bool {
        matches!(self, Self::Same | Self::Different)
    }
}

/// The hunks that a build's errors point to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Implicated {
    /// Those at the errors' lines, and those that declare what they name.
    pub surely: Set,
    /// The same, with the other hunks of the items that have errors.
    pub by_item: Set,
    /// Those that share a name with the errors.
    pub loosely: Set,
}
