//! Output that libtest did not capture. Panics in it are told apart by their thread's name.

use std::collections::HashMap;

use super::line::{is_path, panicking_thread};
use super::panics::{by_test, panicking_test};
use super::unclaimed::Unclaimed;
use crate::parse::own_error::is_last_words;
use crate::text::{BoundedText, starts_with_any};

/// Far more than can be running or failed in practice; panics beyond it go to the tail.
const MAX_THREADS: usize = 100_000;

#[derive(Debug, Default)]
pub struct Uncaptured {
    threads: HashMap<String, Thread>,
    /// The thread whose panic is being printed.
    speaking: Option<String>,
    expecting: Expecting,
    /// The thread that panicked last, since the last result.
    latest: Option<String>,
    /// The thread that aborted the process.
    killer: Option<String>,
    /// The `Error:` lines since the last result.
    errors: u64,
    last_error: String,
    pub of_doctests: Unclaimed,
    rest: BoundedText,
}

/// The next part of a panic's text.
#[derive(Clone, Copy, Debug, Default)]
enum Expecting {
    Message,
    /// Before Rust 1.73 the message was in quotes.
    ClosingQuote,
    #[default]
    Details,
}

#[derive(Debug)]
struct Thread {
    order: usize,
    quoted: bool,
    text: BoundedText,
}

impl Uncaptured {
    /// `quoted` says that the line seems to be part of an inner suite or an open line. It is then
    /// kept only in case a failing test's thread printed it.
    pub fn line(&mut self, line: &str, quoted: bool) {
        if !quoted {
            self.of_doctests.line(line);
        }
        if let Some(name) = panicking_thread(line) {
            self.expecting = match line.split_once("panicked at '") {
                Some((_, rest)) if rest.contains("', ") => Expecting::Details,
                Some(_) => Expecting::ClosingQuote,
                None => Expecting::Message,
            };
            self.latest = Some(name.to_owned());
            let order = self.threads.len();
            self.speaking = (order < MAX_THREADS).then(|| name.to_owned());
            if let Some(name) = self.speaking.clone() {
                let text = BoundedText::default();
                self.threads.entry(name).or_insert(Thread {
                    order,
                    quoted,
                    text,
                });
            }
        } else {
            self.follow_message(line);
        }
        // The other last words follow no panic, so the thread that spoke last is a bystander.
        let names_killer = line.starts_with("thread ") && is_last_words(line)
            || line.starts_with("fatal runtime error: ") && line.contains("panic");
        if names_killer && !quoted {
            self.killer = self.latest.clone().or(self.killer.take());
        }
        if line.starts_with("Error: ") && !quoted {
            self.errors += 1;
            line.clone_into(&mut self.last_error);
        }
        let speaking = self.speaking.as_ref();
        match speaking.and_then(|name| self.threads.get_mut(name)) {
            Some(thread) => thread.text.push_line(line),
            None if quoted => {}
            None => self.rest.push_line(line),
        }
    }

    /// Takes the text before a cut suite's first line. It is most likely the end of a block, so a
    /// panic keeps all that follows it.
    pub fn adopt(&mut self, text: &str) {
        let (before, tests) = by_test(text);
        self.rest.push(&before);
        for (order, (name, output)) in tests.into_iter().enumerate() {
            let (quoted, text) = (false, BoundedText::of_output(&output));
            let thread = Thread {
                order,
                quoted,
                text,
            };
            self.threads.insert(name.to_owned(), thread);
        }
    }

    /// Other threads print too, and their words must not pass for part of this panic.
    fn follow_message(&mut self, line: &str) {
        let starts = [" ", "\t", "note: ", "stack backtrace:", "Caused by:"];
        match self.expecting {
            Expecting::ClosingQuote if !line.contains("', ") => {}
            Expecting::ClosingQuote | Expecting::Message => self.expecting = Expecting::Details,
            Expecting::Details => {
                let is_detail = starts_with_any(line, &starts);
                if !(is_detail || line.is_empty() || is_last_words(line)) {
                    self.speaking = None;
                }
            }
        }
    }

    /// Notes a line of libtest's own, which no panic message runs past.
    pub fn interrupt(&mut self) {
        self.speaking = None;
        self.latest = None;
        self.errors = 0;
    }

    pub fn has_panics(&self) -> bool {
        !self.threads.is_empty()
    }

    /// Drops the panics of a test that passed.
    pub fn forget(&mut self, test: &str) {
        if self.has_panics() {
            self.threads.remove(test);
        }
    }

    /// The error that a test returned, asked for as its failure is reported. It names no thread,
    /// so it is trusted only if it is the one error since the last result.
    pub fn returned_error(&self, test: &str) -> Option<String> {
        (self.errors == 1 && !self.threads.contains_key(test)).then(|| self.last_error.clone())
    }

    pub fn take_panics(&mut self, test: &str) -> Option<String> {
        Some(self.threads.remove(test)?.text.into_string())
    }

    /// The test that aborted the process, if its thread's name could be a test's.
    pub fn killer(&self) -> Option<&str> {
        self.killer
            .as_deref()
            .filter(|name| *name != "main" && is_path(name))
    }

    /// All that no test has claimed.
    pub fn into_tail(mut self) -> BoundedText {
        let mut threads: Vec<_> = self.threads.into_iter().collect();
        threads.sort_by(|(a, x), (b, y)| (x.order, a).cmp(&(y.order, b)));
        for (_, thread) in threads.into_iter().filter(|(_, thread)| !thread.quoted) {
            self.rest.push(&thread.text.into_string());
        }
        self.rest
    }
}

/// The test that aborted its process, in text that no suite was seen to print.
pub fn stray_killer(text: &str) -> Option<String> {
    let mut uncaptured = Uncaptured::default();
    text.lines().for_each(|line| uncaptured.line(line, false));
    let is_test = |name: &&str| text.lines().any(|line| panicking_test(line) == Some(name));
    uncaptured.killer().filter(is_test).map(str::to_owned)
}
