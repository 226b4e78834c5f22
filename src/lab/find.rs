//! Finds the one test that a person means by a name.

use super::Lab;
use crate::model::{Fit, TestId};
use crate::runner::{Harness, Suite};

/// One test of a build.
#[derive(Clone)]
pub struct Found<'s> {
    pub suite: &'s Suite,
    pub id: TestId,
    /// The runner's name for it.
    pub name: &'s str,
}

impl Lab<'_> {
    /// By its id or its name, or else by the end of its name. The error says why not.
    pub fn find<'s>(&self, wanted: &str, suites: &'s [Suite]) -> Result<Found<'s>, String> {
        // Listing doctests is slow, and a custom harness may answer by running; so those come last.
        let (plain, others): (Vec<_>, Vec<_>) = (suites.iter())
            .partition(|suite| matches!(suite.harness, Harness::Libtest | Harness::Nextest));
        for suites in [plain, others] {
            let mut tests = Vec::new();
            for suite in suites {
                self.list(suite);
                for (id, name) in suite.tests() {
                    tests.push(Found { suite, id, name });
                }
            }
            let fit = |test: &Found<'_>| {
                Fit::between(wanted, test.name, &test.id).filter(|&fit| fit < Fit::Part)
            };
            match &Fit::best(tests, fit)[..] {
                [] => {}
                [only] => return Ok(only.clone()),
                several => {
                    let ids: Vec<_> = several
                        .iter()
                        .map(|test| format!("`{}`", test.id))
                        .collect();
                    return Err(format!("several tests have that name: {}", ids.join(", ")));
                }
            }
        }
        Err(format!("no test is called `{wanted}`"))
    }
}
