//! Corrects a noise class by what a live run knows, and no text can show.

use super::subject::Subject;
use super::{Classifier, by_default};
use crate::model::{Class, Classification, Evidence, Failure, Layer, SincePass, Strength};

/// What is known of one failure, besides its output.
#[derive(Clone, Copy, Default)]
pub struct Circumstances<'a> {
    /// If the test is on record as passing before the code was changed.
    pub since_pass: Option<SincePass>,
    /// The names of the workspace's programs, and of its shared libraries' files without an ending.
    pub own_programs: &'a [String],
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
        } else if is_a_lack && known.since_pass == Some(SincePass::OnlyCode) {
            (
                "passed-before",
                format!(
                    "{says}, but it passed with these variables and files, and only the code has changed"
                ),
                "Nothing has gone missing. Look at what the change asks for, and where.",
            )
        } else if let Some(program) = own_program_in(failure, &found, known.own_programs) {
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
            ..found
        }
    }
}

/// The one that an error names, if that is about a program, a library or a server.
fn own_program_in<'a>(
    failure: &Failure,
    found: &Classification,
    programs: &'a [String],
) -> Option<&'a String> {
    let layers = [Layer::ExternalProgram, Layer::Dependency, Layer::Network];
    if !found.layer.is_some_and(|layer| layers.contains(&layer)) {
        return None;
    }
    let is_in_a_word = |c: char| c.is_alphanumeric() || "_-./\\:@".contains(c);
    for word in failure.error.trusted.split(|c| !is_in_a_word(c)) {
        // The end of a URL names a database or a page, which is often called after the project.
        if word.contains("://") {
            continue;
        }
        let word = word.trim_end_matches([':', '.']);
        let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
        let endings = [".exe", ".so", ".dylib", ".dll"];
        let stem = endings.iter().find_map(|ending| file.strip_suffix(ending));
        let program = programs.iter().find(|name| *name == stem.unwrap_or(file));
        if program.is_some() {
            return program;
        }
    }
    None
}
