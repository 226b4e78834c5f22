//! How many runs it takes to be sure.
//!
//! A flaky test can pass at the base by chance. So no cause except `FLAKY` is given until the test
//! has failed nine more times on the current code, and an experiment counts as a pass only after
//! four passes. A flaky test does both less than once in 2,000 times, whatever its rate. For a
//! hang, the numbers are three and eight. A base that fails is run five times, and a flaky test's
//! base up to ten times, or `--reruns` + 1.
//!
//! Repeats build nothing. They run only the failing tests, provided that those behave the same
//! without the rest of their suite.

/// Of a base that fails, to see whether it does so every time.
pub const RUNS_AT_A_RED_BASE: u32 = 5;
/// Of a base whose failure would excuse today's. A test that was as flaky as a coin, and now always
/// fails, gets through one time in a thousand.
pub const RUNS_TO_EXCUSE: u32 = 10;
/// Of the base of a flaky test, and of a copy that stands in for reruns and passes.
pub const RUNS_FOR_A_FLAKE: u32 = 10;
/// Of a test that has always failed here, and is seen to vary elsewhere.
pub const RUNS_OF_A_SUSPECT: u32 = 30;

/// What the user asked of a diagnosis.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many of the reruns are of whole suites.
    pub reruns: u32,
    /// Whether what happens at the base could excuse a failure, and must be known for certain.
    pub may_allow: bool,
}
