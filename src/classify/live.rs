//! Corrects a noise class by what a live run knows, and no text can show.
//!
//! Each run records which tests passed, and with which variables, options and files. If a failure
//! looks like noise, and:
//!
//! - It is about a missing variable, program, library or file; the test last passed with the same
//!   variables; and only the code has changed: It is not noise. It gets the class that it would
//!   have without that error.
//! - It names a program, an example or a shared library of the workspace: The same. An example
//!   counts only in quotes or as a path. So does a program called by a plain word, such as
//!   `server`, in a network error.
//! - The test passed before the project changed, but more than the code may have: It keeps its
//!   class. The summary says that it passed before the change, and `passed_before_change` is true
//!   in the full report.
//!
//! The last case covers:
//!
//! - refused connections and credentials;
//! - a change to a file that is not code, unless git ignores the file;
//! - a change to a folder on `PATH`, or to one that the error names;
//! - a pass with other variables, options or another runner. This needs git, and a run that tests
//!   the files in place;
//! - a pass under `-q`, which names no test. It counts if the whole suite passed, and has no more
//!   tests now.
//!
//! A pass stops counting once the test has failed with nothing changed, so an edit after an outage
//! is not blamed for it.
//!
//! The user's own rules keep their class. A doctest or test code that does not compile is listed
//! with the likely regressions.

use super::subject::Subject;
use super::{Classifier, by_default};
use crate::model::{Class, Classification, Evidence, Failure, Layer, SincePass, Strength};

/// What is known of one failure, besides its output.
#[derive(Clone, Copy, Default)]
pub struct Circumstances<'a> {
    /// If the test is on record as passing before the project was changed.
    pub since_pass: Option<SincePass>,
    /// The names of the workspace's programs, and of its shared libraries' files without an ending.
    pub own_programs: &'a [String],
    /// The names of its examples, which are often called after what they connect to.
    pub own_examples: &'a [String],
}

impl Classifier {
    /// `found` is what the failure looks like.
    pub fn reconsider(
        &self,
        failure: &Failure,
        mut found: Classification,
        known: Circumstances<'_>,
    ) -> Classification {
        if !found.class.is_noise() || found.is_cascade || self.names_only {
            return found;
        }
        found.passed_before_change = known.since_pass.is_some();
        // A person's rule is their word on what the error means here.
        if (self.user_rules.iter()).any(|rule| rule.id == found.evidence.source) {
            return found;
        }
        let says = &found.evidence.detail;
        let is_a_lack = matches!(
            found.class,
            Class::PreconditionMissing | Class::TestScaffold
        );
        let (source, detail, advice) = if found.is_up_to_a_service {
            return found;
        } else if is_a_lack
            && failure.does_not_compile
            && known.since_pass == Some(SincePass::OnlyCode)
        {
            (
                "passed-before",
                "it compiled and passed before the code changed".to_owned(),
                found.advice.as_str(),
            )
        } else if is_a_lack && known.since_pass == Some(SincePass::OnlyCode) {
            (
                "passed-before",
                format!(
                    "{says}, but it passed before the code changed, with the same variables and project files"
                ),
                "Look at what the change asks for, and where. --diagnose tells whether the machine has changed too.",
            )
        } else if let Some(program) = own_program_in(failure, &found, known) {
            (
                "own-program",
                format!("{says}, but `{program}` is built by this workspace"),
                "Check that it is still built, that it starts, and where the test looks for it.",
            )
        } else {
            return found;
        };
        let refusal = self.by_built_in_rules(&Subject::new(failure), false);
        let class = refusal.unwrap_or_else(|| by_default(failure)).class;
        Classification {
            class,
            layer: None,
            evidence: Evidence {
                strength: Strength::Output,
                source: source.to_owned(),
                detail,
            },
            advice: advice.to_owned(),
            is_advice_general: false,
            ..found
        }
    }
}

/// The one that an error names, if that is about a program, a library or a server.
fn own_program_in<'a>(
    failure: &Failure,
    found: &Classification,
    known: Circumstances<'a>,
) -> Option<&'a String> {
    let layers = [Layer::ExternalProgram, Layer::Dependency, Layer::Network];
    if !found.layer.is_some_and(|layer| layers.contains(&layer)) {
        return None;
    }
    let is_in_a_word = |c: char| c.is_alphanumeric() || "_-./\\:@".contains(c);
    let error = &failure.error.trusted;
    for word in error.split(|c| !is_in_a_word(c)) {
        // The end of a URL names a database or a page, which is often called after the project.
        if word.contains("://") {
            continue;
        }
        let word = word.trim_end_matches([':', '.']);
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
        let endings = [".exe", ".so", ".dylib", ".dll"];
        let stem = endings.iter().find_map(|ending| file.strip_suffix(ending));
        let is_named = |name: &&String| *name == stem.unwrap_or(file);
        let program = known.own_programs.iter().find(is_named);
        let Some(name) = program.or(known.own_examples.iter().find(is_named)) else {
            continue;
        };
        // A bare `server` or `connect` is most likely a word of the sentence.
        let is_a_file = file != word || stem.is_some();
        let is_quoted = ['`', '"', '\'']
            .iter()
            .any(|quote| error.contains(&format!("{quote}{word}{quote}")));
        let is_no_plain_word = found.layer != Some(Layer::Network) || name.contains(['-', '_']);
        if is_a_file || is_quoted || program.is_some() && is_no_plain_word {
            return Some(name);
        }
    }
    None
}
