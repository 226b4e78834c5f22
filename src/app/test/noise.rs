//! Has the failures that look like noise classified again, with what this run knows of them.

use cargo_metadata::TargetKind;

use crate::classify::{Circumstances, Classifier};
use crate::lab::{Lab, Place};
use crate::model::Case;

pub fn reconsider(
    cases: &mut [Case],
    classifier: &Classifier,
    lab: &mut Lab<'_>,
    place: Place<'_>,
) {
    if !cases
        .iter()
        .any(|case| case.classification.class.is_noise())
    {
        return;
    }
    let own = own_names(lab, place).unwrap_or_default();
    for case in cases {
        let book = lab.book.as_ref();
        let known = Circumstances {
            since_pass: book.and_then(|book| book.since_passes.get(&case.failure.id()).copied()),
            own_programs: &own.programs,
            own_examples: &own.examples,
        };
        let found = case.classification.clone();
        case.classification = classifier.reconsider(&case.failure, found, known);
    }
}

/// What the workspace builds, whether or not this run built it.
#[derive(Default)]
struct OwnNames {
    /// Its shared libraries too.
    programs: Vec<String>,
    examples: Vec<String>,
}

fn own_names(lab: &mut Lab<'_>, place: Place<'_>) -> anyhow::Result<OwnNames> {
    let mut own = OwnNames::default();
    for package in lab.project(place)?.metadata()?.packages {
        for target in package.targets {
            if target.is_bin() {
                own.programs.push(target.name);
            } else if target.is_example() {
                own.examples.push(target.name);
            } else if target.is_kind(TargetKind::CDyLib) || target.is_kind(TargetKind::DyLib) {
                own.programs
                    .extend([format!("lib{}", target.name), target.name]);
            }
        }
    }
    Ok(own)
}
