//! How long the rig waits for a run.
//!
//! A test that is stopped cannot clean up, and it runs on the user's own files. So a limit is short only
//! for a test that is known to touch nothing outside its process.

use std::time::Duration;

use super::processes::longest_wait;
use crate::flake::{Company, Lever};

/// With no `--timeout`, a run has this long, and so many times what is usual.
const TIMEOUT: Duration = Duration::from_secs(60);
const SLOWDOWN: u32 = 25;
/// In place of that, where a lever may have made a self-contained test hang.
const SHORT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Timeouts {
    /// The user's `--timeout`.
    given: Option<Duration>,
    budget: Duration,
    /// The longest that the subject has taken to pass by itself, and that its company has taken.
    usual_alone: Option<Duration>,
    usual_in_company: Option<Duration>,
    /// Whether each recording of the subject showed that. `None` until there is one.
    pub is_self_contained: Option<bool>,
}

impl Timeouts {
    pub fn new(given: Option<Duration>, budget: Duration) -> Self {
        Self {
            given,
            budget,
            usual_alone: None,
            usual_in_company: None,
            is_self_contained: None,
        }
    }

    /// Notes a run that went to its end.
    pub fn note(&mut self, company: Company, took: Duration) {
        let usual = match company {
            Company::Alone => &mut self.usual_alone,
            Company::Suite => &mut self.usual_in_company,
        };
        *usual = (*usual).max(Some(took));
    }

    /// Notes a recording in which the subject passed. It is slower than a plain run, so only stands in for one.
    pub fn note_a_recording(&mut self, took: Duration) {
        self.usual_alone.get_or_insert(took);
    }

    pub fn of(&self, lever: &Lever, company: Company) -> Duration {
        match lever {
            Lever::Nothing => self.plain(company),
            _ if lever.others().is_empty() => self.with_the_library(company) + longest_wait(lever),
            _ => self.with_the_library(Company::Suite) + longest_wait(lever),
        }
    }

    /// For a run with no lever.
    pub fn plain(&self, company: Company) -> Duration {
        let usual = match company {
            Company::Alone => self.usual_alone,
            Company::Suite => self.usual_in_company,
        };
        match (self.given, usual) {
            (Some(given), _) => given,
            (None, Some(usual)) => TIMEOUT + usual * SLOWDOWN,
            (None, None) => TIMEOUT.max(self.budget),
        }
    }

    /// For a run in which the subject may be slowed.
    pub fn with_the_library(&self, company: Company) -> Duration {
        let plain = self.plain(company);
        let Some(usual) = self.usual_alone else {
            return plain;
        };
        if company == Company::Alone && self.is_self_contained == Some(true) {
            plain.min(SHORT_TIMEOUT + usual * SLOWDOWN)
        } else {
            plain.saturating_add(usual * SLOWDOWN)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_short_only_for_a_lever_on_a_self_contained_test_whose_time_is_known() {
        let seconds = Duration::from_secs;
        let mut timeouts = Timeouts::new(None, seconds(300));
        let limits = |timeouts: &Timeouts| {
            [
                timeouts.of(&Lever::Nothing, Company::Alone),
                timeouts.of(&Lever::SlowClock, Company::Alone),
                timeouts.of(&Lever::Nothing, Company::Suite),
            ]
        };
        timeouts.is_self_contained = Some(true);
        assert_eq!(limits(&timeouts), [300; 3].map(seconds));
        timeouts.note(Company::Alone, seconds(1));
        assert_eq!(limits(&timeouts), [85, 30, 300].map(seconds));
        timeouts.note(Company::Suite, seconds(2));
        timeouts.is_self_contained = Some(false);
        assert_eq!(limits(&timeouts), [85, 110, 110].map(seconds));
        timeouts.given = Some(seconds(3));
        assert_eq!(limits(&timeouts), [3, 28, 3].map(seconds));
    }
}
