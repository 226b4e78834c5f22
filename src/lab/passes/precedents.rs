//! Notes which tests pass in a run, and looks up when those that fail last did.

use std::collections::HashMap;

use super::tree::Surveyed;
use super::{Identity, News, Sitting, machine};
use crate::changed::{Occasion, Precedent, Reads};
use crate::model::{SincePass, SuiteRun, TestId};

impl Sitting<'_> {
    /// `None` if no test of the suite is known to have passed.
    pub(super) fn precedent(
        &self,
        identity: &Identity,
        run: &SuiteRun,
        tree: &Surveyed<'_>,
        reads: &Reads,
    ) -> Option<News> {
        run.passed().next()?;
        let occasion = Occasion {
            suite: &run.suite,
            setting: &identity.setting,
            code: &identity.code(&self.book.digests)?,
            tree,
        };
        let precedent = Precedent::new(&occasion, self.book.began, run.passed());
        Some(News::Precedent(run.suite.clone(), precedent, reads.clone()))
    }

    /// For each test that has failed, and is on record as passing before the code was changed.
    pub(super) fn since_passes(
        &self,
        runs: &[SuiteRun],
        tree: &Surveyed<'_>,
    ) -> HashMap<TestId, SincePass> {
        let mut found = HashMap::new();
        for (identity, run) in self.identities.iter().zip(runs) {
            if run.failures().next().is_none() {
                continue;
            }
            let Some(code) = identity.code(&self.book.digests) else {
                continue;
            };
            let occasion = Occasion {
                suite: &run.suite,
                setting: &identity.setting,
                code: &code,
                tree,
            };
            let earlier = self.book.passes.precedents_of(&occasion);
            for failure in run.failures() {
                let Some((time, mut since)) = earlier.since_pass(failure) else {
                    continue;
                };
                let own = [&*self.scope.root, &*self.scope.target_dir];
                if machine::has_changed(&failure.error.trusted, &(time..self.book.began), own) {
                    since = SincePass::CodeAndMore;
                }
                found.insert(failure.id(), since);
            }
        }
        found
    }
}
