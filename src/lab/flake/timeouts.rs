//! How long the rig waits for a run.
//!
//! A test that is stopped cannot clean up, and it runs on the user's own files. So no limit is short
//! unless the user has chosen it, though a lever may make a sound test hang.

use std::time::Duration;

use super::processes::longest_wait;
use crate::flake::{Company, Lever};

/// With no `--timeout`, a run has this long, and so many times what is usual.
const TIMEOUT: Duration = Duration::from_secs(60);
const SLOWDOWN: u32 = 25;

pub struct Timeouts {
    /// The user's `--timeout`.
    given: Option<Duration>,
    budget: Duration,
    /// The longest that the subject has taken to pass by itself, and that its company has taken.
    usual_alone: Option<Duration>,
    usual_in_company: Option<Duration>,
}

impl Timeouts {
    pub fn new(given: Option<Duration>, budget: Duration) -> Self {
        Self {
            given,
            budget,
            usual_alone: None,
            usual_in_company: None,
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

    /// A lever adds only what it costs itself, since the failure to explain may be a time-out.
    pub fn of(&self, lever: &Lever, company: Company) -> Duration {
        let limit = match lever {
            Lever::SlowClock => self.slowed(company),
            _ if lever.others().is_empty() => self.plain(company),
            _ => self.plain(Company::Suite),
        };
        limit.saturating_add(longest_wait(lever))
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

    /// For a run in which all of the subject is slowed, as when it is recorded.
    pub fn slowed(&self, company: Company) -> Duration {
        let usual = self.usual_alone.unwrap_or_default();
        self.plain(company).saturating_add(usual * SLOWDOWN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_the_users_or_else_long_and_only_a_slowed_run_gets_more() {
        let seconds = Duration::from_secs;
        let mut timeouts = Timeouts::new(None, seconds(300));
        let limits = |timeouts: &Timeouts| {
            [
                timeouts.of(&Lever::Seed(1), Company::Alone),
                timeouts.of(&Lever::SlowClock, Company::Alone),
                timeouts.of(&Lever::Nothing, Company::Suite),
            ]
        };
        assert_eq!(limits(&timeouts), [300; 3].map(seconds));
        timeouts.note(Company::Alone, seconds(1));
        assert_eq!(limits(&timeouts), [85, 110, 300].map(seconds));
        timeouts.note(Company::Suite, seconds(2));
        assert_eq!(limits(&timeouts), [85, 110, 110].map(seconds));
        timeouts.given = Some(seconds(3));
        assert_eq!(limits(&timeouts), [3, 28, 3].map(seconds));
    }
}
