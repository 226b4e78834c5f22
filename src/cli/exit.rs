use std::process::ExitCode;

use anyhow::Result;

use super::console;
use crate::model::Report;
use crate::process::interrupted;

/// The program's exit codes. Scripts rely on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The tests passed, or the input was read.
    Success = 0,
    /// Usage, an unreadable file, bad configuration.
    CouldNotRun = 1,
    SelfTestFailed = 2,
    /// A check said no.
    Rejected = 3,
    /// A test or the build failed, as with cargo.
    TestsFailed = 101,
    /// What a shell reports for a program that Ctrl-C ended.
    Interrupted = 130,
}

impl Exit {
    /// The verdict on a run.
    pub fn of_run(report: &Report) -> Self {
        match (report.run.complete, report.is_red()) {
            _ if report.is_rejected() => Self::Rejected,
            (true, false) => Self::Success,
            (true, true) => Self::TestsFailed,
            // The runner gave up by itself, which is among the failures.
            (false, true) if !interrupted() => Self::TestsFailed,
            (false, _) => Self::Interrupted,
        }
    }

    /// The verdict of a check.
    pub fn of_check(has_passed: bool) -> Self {
        if has_passed {
            Self::Success
        } else {
            Self::Rejected
        }
    }

    /// Trouble in printing a report never hides a red one.
    pub fn after(self, printed: Result<()>) -> Result<Self> {
        match printed {
            Err(error) if self == Self::Success => return Err(error),
            Err(error) => console::error(&error),
            Ok(()) => {}
        }
        Ok(self)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
