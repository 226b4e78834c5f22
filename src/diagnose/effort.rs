//! How many runs it takes to be sure.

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
