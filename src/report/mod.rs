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

use std::path::Path;

use crate::classify::{Classifier, signature_text, text_with_snapshot};
use crate::model::{Analysis, Case, Failure, Location, Override, Results, Ruling, Run};
use crate::parse::{FailureText, former_error};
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
    let root = run.workspace_root.clone();
    let mut case = |failure| {
        let (name, id) = names.claim(&Naming::masked(&failure, masker));
        let sign = |text: &str| digest([&*masker.mask(text)], 8);
        let signature = sign(&signature_text(&failure));
        let snapshot_signature = text_with_snapshot(&failure).map(|text| sign(&text));
        let former_signature = former_text(&failure, root.as_deref()).map(|text| sign(&text));
        let signatures = [
            Some(&signature),
            snapshot_signature.as_ref(),
            former_signature.as_ref(),
        ];
        let is_its = |it: &&Override| signatures.contains(&Some(&it.signature));
        let mut overrides = overrides.iter().filter(is_its);
        let correction = (overrides.clone().find(|it| it.test == id))
            .or_else(|| overrides.find(|it| it.test.may_be(&id)));
        Case {
            correction: correction.cloned(),
            name,
            id,
            signature,
            snapshot_signature,
            former_signature,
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

/// What an earlier release signed, if that differs. `root` is the workspace's folder.
fn former_text(failure: &Failure, root: Option<&str>) -> Option<String> {
    let error = former_error(failure)?;
    let portable_message = root.filter(|root| root.len() > 1).map(|root| {
        let target = Path::new(root).join("target");
        let message = error.message.replace(&*target.to_string_lossy(), "$TARGET");
        message.replace(root, "$WORKSPACE")
    });
    Some(signature_text(&Failure {
        error,
        portable_message,
        ..failure.clone()
    }))
}

fn place_of(failure: &Failure) -> Option<Location> {
    let (error, site) = (&failure.error, failure.site());
    let better = FailureText::place_in(&error.message, &failure.output, site);
    let own = || error.location.clone().filter(|it| !it.is_foreign());
    (better.or_else(own).or_else(|| failure.definition.clone())).or_else(|| error.location.clone())
}
