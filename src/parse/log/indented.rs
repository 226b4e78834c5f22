//! Reads a long log a second time, alongside the first, without the margin that its lines have.
//!
//! It is too long to keep and align as a paste is. So the margin is taken from the lines around
//! the first that a runner printed, and holds for all the rest.

use std::collections::VecDeque;

use super::paste::landmark;
use super::streams::Streams;
use crate::model::{Language, Results};
use crate::text::{Margin, Paste};

/// How many bytes are kept before a runner's first line, and how many are read after it.
const SAMPLE: usize = 32 * 1024;

pub struct Indented {
    language: Option<Language>,
    state: State,
}

enum State {
    Sampling(Sample),
    Reading(Margin, Box<Streams>),
    NoMargin,
}

#[derive(Default)]
struct Sample {
    lines: VecDeque<String>,
    bytes: usize,
    has_begun: bool,
}

impl Indented {
    pub fn new(language: Option<Language>) -> Self {
        let state = State::Sampling(Sample::default());
        Self { language, state }
    }

    /// `plain` is the reading of the lines as they stand, which has had this one.
    #[inline]
    pub fn line(&mut self, line: &str, plain: &Streams) {
        match &mut self.state {
            State::NoMargin => {}
            State::Reading(margin, streams) => streams.line(margin.take_off(line)),
            State::Sampling(sample) => {
                sample.add(line, plain);
                if sample.has_begun && sample.bytes > 2 * SAMPLE {
                    self.end_sample();
                }
            }
        }
    }

    /// `None` if the log has no margin.
    pub fn finish(mut self) -> Option<Results> {
        self.end_sample();
        match self.state {
            State::Reading(_, streams) => streams.finish(),
            _ => None,
        }
    }

    fn end_sample(&mut self) {
        let State::Sampling(sample) = &mut self.state else {
            return;
        };
        let text = sample.lines.make_contiguous().join("\n");
        self.state = match Paste::new(text.as_bytes()).margin(landmark) {
            Some(margin) => {
                let mut streams = Streams::new(self.language);
                for line in &sample.lines {
                    streams.line(margin.take_off(line));
                }
                State::Reading(margin, Box::new(streams))
            }
            None => State::NoMargin,
        };
    }
}

impl Sample {
    fn add(&mut self, line: &str, plain: &Streams) {
        // Another language's suite ends the search too, so that its whole log is not searched.
        self.has_begun = self.has_begun || plain.is_in_suite() || landmark(line).is_some();
        self.bytes += line.len() + 1;
        self.lines.push_back(line.to_owned());
        while !self.has_begun
            && self.bytes > SAMPLE
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len() + 1;
        }
    }
}
