//! Notes which tests pass in a run, and looks up when those that fail last did.

use super::tree::Surveyed;
use super::{Findings, Identity, News, Sitting, has_passed, machine};
use crate::changed::{Occasion, Precedent, Reads};
use crate::model::{SincePass, SuiteRun};

impl Sitting<'_> {
    /// A record of the suite's tests that passed in this run, if any is known to have. `is_whole`
    /// says that the suite was started for all its tests.
    pub(super) fn precedent(
        &self,
        identity: &Identity,
        run: &SuiteRun,
        is_whole: bool,
        tree: &Surveyed<'_>,
        reads: &Reads,
    ) -> Option<News> {
        let names_a_pass = run.passed().next().is_some();
        let all_passed =
            is_whole && has_passed(run) && run.counts.passed > 0 && run.counts.filtered_out == 0;
        if !names_a_pass && !all_passed {
            return None;
        }
        let code = identity.code(&self.book.digests)?;
        let occasion = self.occasion(identity, &code, run, tree);
        let precedent = if names_a_pass {
            Precedent::new(&occasion, self.book.began, run.passed())
        } else {
            Precedent::of_a_whole_suite(&occasion, self.book.began)
        };
        Some(News::Precedent(
            run.suite.to_string(),
            precedent,
            reads.clone(),
        ))
    }

    /// Finds the tests that have failed, and are on record as passing before the project was changed.
    pub(super) fn look_up_failures(
        &self,
        runs: &[SuiteRun],
        tree: &Surveyed<'_>,
        findings: &mut Findings,
    ) {
        for (identity, run) in self.identities.iter().zip(runs) {
            if run.failures().next().is_none() {
                continue;
            }
            let Some(code) = identity.code(&self.book.digests) else {
                continue;
            };
            let occasion = self.occasion(identity, &code, run, tree);
            let earlier = self.book.passes.precedents_of(&occasion);
            for failure in run.failures() {
                let Some((time, mut since)) = earlier.since_pass(failure) else {
                    continue;
                };
                let own = [&*self.scope.root, &*self.scope.target_dir];
                if machine::has_changed(&failure.error.trusted, &(time..self.book.began), own) {
                    since = SincePass::NotOnlyCode;
                }
                findings.since_passes.insert(failure.id(), since);
            }
            for (precedent, reads) in earlier.setbacks(run.failures()) {
                let news = News::Precedent(run.suite.to_string(), precedent, reads);
                findings.news.push(news);
            }
        }
    }

    fn occasion<'o>(
        &'o self,
        identity: &'o Identity,
        code: &'o str,
        run: &'o SuiteRun,
        tree: &'o Surveyed<'_>,
    ) -> Occasion<'o> {
        Occasion {
            suite: &run.suite,
            setting: &identity.setting,
            code,
            version: self.book.version.as_deref(),
            counts: run.counts,
            failed: run.failures().count() as u64,
            tree,
        }
    }
}
