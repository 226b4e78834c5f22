//! Makes the record of a run: [`analyse`] gives each failure a case, and [`publish`] turns the
//! cases into the report that is stored and shown.

mod findings;
mod groups;
mod mask;
mod merge;
mod names;
mod publish;
#[cfg(test)]
pub mod tests;

use crate::classify::{Classifier, signature_text, text_with_snapshot};
use crate::model::{Analysis, Case, Failure, Location, Override, Results, Ruling, Run};
use crate::parse::FailureText;
use crate::text::{Masker, digest};
pub use findings::add_findings;
pub use mask::Mask;
pub use merge::{join, merge};
use names::{Names, Naming};
pub use publish::{publish, publish_reproduction};

/// Classifies and names the failures. Names and signatures are made from masked text: they are
/// stored, and a digest of a short secret gives it away.
pub fn analyse(
    results: Results,
    run: Run,
    classifier: &Classifier,
    overrides: &[Override],
    masker: &Masker,
) -> Analysis {
    let all = results.failures.iter().chain(&results.retried);
    let namings = all.map(|it| Naming::masked(it, masker));
    let mut names = Names::new(namings);
    let mut case = |failure| {
        let (name, id) = names.claim(&Naming::masked(&failure, masker));
        let sign = |text: &str| digest([&*masker.mask(text)], 8);
        let signature = sign(&signature_text(&failure));
        let snapshot_signature = text_with_snapshot(&failure).map(|text| sign(&text));
        let is_its = |it: &&Override| {
            it.signature == signature || Some(&it.signature) == snapshot_signature.as_ref()
        };
        let mut overrides = overrides.iter().filter(is_its);
        let correction = (overrides.clone().find(|it| it.test == id))
            .or_else(|| overrides.find(|it| it.test.may_be(&id)));
        Case {
            correction: correction.cloned(),
            name,
            id,
            signature,
            snapshot_signature,
            classification: classifier.classify(&failure),
            place: place_of(&failure),
            source: None,
            failure,
            spec: Vec::new(),
            plane: None,
            statement: None,
            level: None,
            rounds: None,
            diagnosis: None,
            ruling: Ruling::default(),
        }
    };
    Analysis {
        run,
        cases: results.failures.into_iter().map(&mut case).collect(),
        retried: results.retried.into_iter().map(case).collect(),
        ignored: results.ignored,
        counts: results.counts,
        ..Analysis::default()
    }
}

fn place_of(failure: &Failure) -> Option<Location> {
    let (error, site) = (&failure.error, failure.site());
    let better = FailureText::place_in(&error.message, &failure.output, site);
    let own = || error.location.clone().filter(|it| !it.is_foreign());
    (better.or_else(own).or_else(|| failure.definition.clone())).or_else(|| error.location.clone())
}
