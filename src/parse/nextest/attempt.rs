//! Turns what a test's last attempt printed into its failure.

use crate::model::{Ending, Failure, Language, OwnError};
use crate::parse::fatal::sanitizer;
use crate::parse::own_error::{self, dying_error_in, error_in, is_last_words};
use crate::text::{BoundedText, shell_line};

#[derive(Debug, Default)]
pub struct FailedTry {
    /// nextest's id for it, such as `kiln::api`, or the name of a set-up script.
    pub binary: String,
    pub test: Option<String>,
    pub ending: Ending,
    /// nextest's word for the result, such as `SIGSEGV`.
    pub label: String,
    /// Why Windows aborted it, such as `code 0xc0000005: WORDS`.
    pub code: Option<String>,
    pub output: BoundedText,
}

/// A test's output without the lines of libtest and nextest, and what those lines said.
#[derive(Default)]
struct Printed<'a> {
    lines: Vec<&'a str>,
    should_panic: bool,
    /// Where libtest-mimic's message starts.
    mimic_message: Option<usize>,
    /// Such as `test aborted with signal 6: SIGABRT`.
    remark: Option<&'a str>,
}

impl<'a> Printed<'a> {
    fn new(output: &'a str, test: &str) -> Self {
        let mut printed = Self::default();
        let mut in_list = false;
        for line in output.lines() {
            let between = |start, end| line.strip_prefix(start)?.strip_suffix(end);
            let is_listed = std::mem::replace(&mut in_list, line == "failures:");
            if let Some(label) = between("test ", " ... FAILED") {
                printed.should_panic |= label.strip_suffix(" - should panic") == Some(test);
            } else if let Some(name) = between("---- ", " ----").filter(|it| it.starts_with(test)) {
                printed.mimic_message = (name == test).then_some(printed.lines.len());
            } else if let Some(remark) = between("(", ")").filter(|it| it.starts_with("test ")) {
                printed.remark = Some(remark);
            } else if !(matches!(line, "running 1 test" | "failures:")
                || line.starts_with("test result: ")
                || is_listed && line.trim() == test)
            {
                printed.lines.push(line);
            }
        }
        printed
    }
}

impl FailedTry {
    pub fn into_failure(self) -> Failure {
        let output = self.output.into_string();
        let test = self.test.as_deref();
        let printed = Printed::new(&output, test.unwrap_or_default());
        let text = printed.lines.join("\n").trim_matches('\n').to_owned();
        // What a test printed before it hung, leaked or was killed is not what ended it.
        let has_own_error = match self.ending {
            Ending::TimedOut => false,
            Ending::Crashed => self.label.ends_with("ABRT") || text.lines().any(is_last_words),
            _ => !matches!(&*self.label, "LEAK-FAIL" | "LKFAIL"),
        };
        let mut error = match printed.mimic_message {
            _ if !has_own_error => OwnError::default(),
            Some(start) => own_error::rust(test, printed.lines[start..].join("\n").trim()),
            None if self.ending == Ending::Crashed => dying_error_in(test, &text),
            None => error_in(test, &text),
        };
        if self.ending != Ending::TimedOut && !text.contains("panicked at") {
            error = sanitizer::error(&text).unwrap_or(error);
        }
        if error.message.is_empty() {
            error.message = match (printed.remark, self.code) {
                (Some(remark), _) => remark.to_owned(),
                (None, Some(code)) => format!("test aborted with {code}"),
                (None, None) => format!("nextest reported {}", self.label),
            };
        }
        let marker = printed.should_panic.then(|| "#[should_panic]".to_owned());
        let test = test.filter(|_| !self.binary.is_empty());
        let prefix = rerun_prefix(&self.binary);
        Failure {
            rerun: test.map(|test| format!("{prefix} {}", shell_line([test]))),
            rerun_prefix: test.map(|_| prefix),
            suite: self.binary.into(),
            test: self.test,
            language: Some(Language::Rust),
            ending: self.ending,
            error,
            markers: marker.into_iter().collect(),
            output: text,
            ..Failure::default()
        }
    }
}

fn rerun_prefix(binary: &str) -> String {
    let package = binary.split("::").next().unwrap_or(binary);
    shell_line(["cargo", "nextest", "run", "-p", package, "--", "--exact"])
}
