mod overrides;
mod record;

use super::*;
use crate::classify::Classifier;
use crate::model::{
    Counts, ErrorKind, Failure, Language, Location, OwnError, Report, Results, Run,
};
use crate::text::Masker;

pub const REFUSED: &str = "called `Result::unwrap()` on an `Err` value: \
    Os { code: 111, kind: ConnectionRefused, message: \"Connection refused\" }";

pub fn failure(suite: &str, test: &str, message: &str) -> Failure {
    Failure {
        suite: suite.into(),
        test: Some(test.to_owned()).filter(|test| !test.is_empty()),
        language: Some(Language::Rust),
        error: OwnError {
            kind: ErrorKind::Raised,
            message: message.to_owned(),
            trusted: message.to_owned(),
            location: None,
        },
        ..Failure::default()
    }
}

pub fn at(file: &str, line: u32, mut failure: Failure) -> Failure {
    failure.error.location = Some(Location {
        file: file.to_owned(),
        line,
        column: Some(5),
    });
    failure
}

pub fn report_of(failures: impl IntoIterator<Item = Failure>) -> Report {
    assembled(Results {
        loose_ends: Vec::new(),
        retried: Vec::new(),
        failures: failures.into_iter().collect(),
        ignored: Vec::new(),
        counts: Counts {
            passed: 7,
            ..Counts::default()
        },
    })
}

pub fn assembled(results: Results) -> Report {
    publish(analysed(results, &[]), &Masker::default())
}

pub fn analysed(results: Results, overrides: &[Override]) -> Analysis {
    let run = Run {
        complete: true,
        duration_seconds: 1.5,
        ..Run::default()
    };
    let (classifier, masker) = (Classifier::new(Vec::new(), false), Masker::default());
    analyse(results, run, &classifier, overrides, &masker)
}
