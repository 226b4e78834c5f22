//! Reads pytest's terminal output.

mod line;
mod record;
mod session;

use std::mem;

use super::repeats::once_each;
use super::runner::{Claim, Runner};
use super::unnamed::append;
use crate::model::Results;
use session::Session;

/// Finds the runs in a log.
#[derive(Default)]
pub struct Pytest {
    session: Session,
    /// A run that started in captured output, as in the tests of a plugin.
    quoted: Option<Session>,
    /// Quoted runs count only if the run around them never ends: then it was cut, and they are real.
    held: Results,
    results: Option<Results>,
}

impl Pytest {
    fn close_session(&mut self) {
        let session = mem::take(&mut self.session);
        let held = mem::take(&mut self.held);
        if session.has_begun() {
            let was_cut = !session.has_ended();
            let results = self.results.get_or_insert_default();
            append(results, session.finish());
            if was_cut {
                append(results, held);
            }
        }
    }

    fn close_quoted(&mut self) {
        if let Some(quoted) = self.quoted.take() {
            append(&mut self.held, quoted.finish());
        }
    }
}

impl Runner for Pytest {
    fn line(&mut self, line: &str) -> Claim {
        if self.session.is_superseded_by(line) {
            if self.session.is_capturing() {
                self.close_quoted();
                self.quoted = Some(Session::default());
            } else {
                self.close_session();
            }
        }
        if let Some(quoted) = &mut self.quoted {
            self.session.quote(line);
            let claim = match quoted.line(line) {
                Claim::Open => Claim::Quoted,
                claim => claim,
            };
            if quoted.has_ended() {
                self.close_quoted();
            }
            return claim;
        }
        let claim = self.session.line(line);
        if self.session.has_ended() {
            self.close_session();
        }
        claim
    }

    fn in_suite(&self) -> bool {
        self.session.has_begun()
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        self.close_quoted();
        self.close_session();
        // tox and CI matrices run a test many times, and a pass in one excuses no other.
        let mut results = self.results?;
        results.failures = once_each(results.failures.into_iter());
        Some(results)
    }
}
