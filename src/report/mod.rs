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

use crate::classify::{Classifier, signature_text};
use crate::model::{Analysis, Case, Failure, Location, Override, Results, Ruling, Run};
use crate::parse::FailureText;
use crate::text::{Masker, digest};
pub use findings::add_findings;
pub use mask::Mask;
pub use merge::merge;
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
    let namings = results.failures.iter().map(|it| Naming::masked(it, masker));
    let mut names = Names::new(namings);
    let case = |failure| {
        let (name, id) = names.claim(&Naming::masked(&failure, masker));
        let signature = digest([&*masker.mask(&signature_text(&failure))], 8);
        let mut overrides = overrides.iter().filter(|it| it.signature == signature);
        let correction = (overrides.clone().find(|it| it.test == id))
            .or_else(|| overrides.find(|it| it.test.may_be(&id)));
        Case {
            correction: correction.cloned(),
            name,
            id,
            signature,
            classification: classifier.classify(&failure),
            place: place_of(&failure),
            source: None,
            failure,
            spec: Vec::new(),
            plane: None,
            statement: None,
            diagnosis: None,
            ruling: Ruling::default(),
        }
    };
    Analysis {
        run,
        cases: results.failures.into_iter().map(case).collect(),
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
