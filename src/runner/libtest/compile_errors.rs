//! Reads the compiler's errors from cargo's typed messages.

use escargot::format::diagnostic::{Diagnostic, DiagnosticLevel};

use crate::model::{CompileError, Location};

/// `None` for a warning or a note.
pub fn compile_error(diagnostic: &Diagnostic<'_>) -> Option<CompileError> {
    if diagnostic.level != DiagnosticLevel::Error {
        return None;
    }
    let mut places = Vec::new();
    for part in [diagnostic].into_iter().chain(&diagnostic.children) {
        let primary = part.spans.iter().find(|span| span.is_primary);
        for span in &part.spans {
            // A label in another file is mostly at the declaration that the error is about.
            let is_elsewhere = primary.is_some_and(|primary| primary.file_name != span.file_name);
            if !(span.is_primary || is_elsewhere) || span.suggested_replacement.is_some() {
                continue;
            }
            // An error inside a macro is also at each call that led there.
            let mut next = Some(span);
            while let Some(span) = next {
                places.push(Location {
                    file: span.file_name.to_string_lossy().into_owned(),
                    line: u32::try_from(span.line_start).unwrap_or(u32::MAX),
                    column: None,
                });
                next = span.expansion.as_ref().map(|expansion| &expansion.span);
            }
        }
    }
    Some(CompileError {
        message: diagnostic.message.to_string(),
        places,
        rendered: diagnostic
            .rendered
            .as_deref()
            .unwrap_or_default()
            .to_owned(),
    })
}
