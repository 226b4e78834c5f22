//! Has the failures that look like noise classified again, with what this run knows of them.

use cargo_metadata::TargetKind;

use crate::cargo::Workspace;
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
    let own_programs = own_programs(lab, place).unwrap_or_default();
    for case in cases {
        let book = lab.book.as_ref();
        let known = Circumstances {
            since_pass: book.and_then(|book| book.since_passes.get(&case.failure.id()).copied()),
            own_programs: &own_programs,
        };
        let found = case.classification.clone();
        case.classification = classifier.reconsider(&case.failure, found, known);
    }
}

/// The names of the workspace's programs and shared libraries, whether or not this run built them.
fn own_programs(lab: &mut Lab<'_>, place: Place<'_>) -> anyhow::Result<Vec<String>> {
    let mut names = Vec::new();
    for package in Workspace::metadata_of(lab.project(place)?)?.packages {
        for target in package.targets {
            if target.is_bin() || target.is_example() {
                names.push(target.name.clone());
            }
            if target.is_kind(TargetKind::CDyLib) || target.is_kind(TargetKind::DyLib) {
                names.extend([format!("lib{}", target.name), target.name]);
            }
        }
    }
    Ok(names)
}
