//! Reads `go test`: plain, `-v` and `-json`.

mod build;
mod collector;
mod death;
mod gotestsum;
mod json;
mod line;
mod package;

pub use build::failure as build_failure;

use std::mem;

use super::own_error::go::indent;
use super::runner::{Claim, Runner};
use crate::model::Results;
use build::Builds;
use collector::Collector;
use gotestsum::Summary;
use json::{GoEvent, Stream};
use line::{Line, PackageEnd};
use package::Package;

#[derive(Default)]
pub struct GoTest {
    recognised: bool,
    /// The run that the text is in. Its package is named only at its end.
    package: Package,
    stream: Stream,
    builds: Builds,
    summary: Summary,
    collector: Collector,
}

impl Runner for GoTest {
    fn line(&mut self, line: &str) -> Claim {
        let line = line.trim_ascii_end();
        let text = line.trim_ascii_start();
        if !self.package.quotes(line) {
            let claim = self.summary.line(line);
            if claim != Claim::Open {
                self.recognised = true;
                return claim;
            }
        }
        if let Some(event) = GoEvent::parse(text) {
            self.recognised = true;
            self.stream
                .event(&event, &mut self.builds, &mut self.collector);
            return Claim::Mine;
        }
        let is_under_way = self.package.is_under_way();
        let own = Line::parse(text).or_else(|| is_under_way.then(|| Line::glued_result(text))?);
        let is_mine = match own.filter(|_| !self.package.quotes(line)) {
            // Other tools print these words too.
            Some(Line::Closing(_)) if !is_under_way => false,
            Some(own) => {
                self.recognised = true;
                self.builds.end_block();
                match own {
                    Line::End(end) => self.end_package(end),
                    _ => self.package.apply(own, indent(line), &mut self.collector),
                }
                true
            }
            None if !is_under_way && self.builds.line(line, text) => false,
            None => {
                self.recognised |= text.starts_with("panic: test timed out after ");
                self.package.output(line, text)
            }
        };
        if is_mine { Claim::Mine } else { Claim::Open }
    }

    fn in_suite(&self) -> bool {
        self.package.is_under_way()
    }

    fn finish(mut self: Box<Self>) -> Option<Results> {
        if self.recognised {
            self.package.close("", None, &mut self.collector);
            self.stream.finish(&mut self.builds, &mut self.collector);
        }
        // If a build failed, the remaining errors are those of its dependencies.
        let is_explained = self.collector.has_build_error();
        for failure in self.builds.unreported().filter(|_| !is_explained) {
            self.collector.fail(failure);
        }
        self.summary.finish(&mut self.collector);
        let collector = self.collector;
        (self.recognised || !collector.is_empty()).then(|| collector.into_results())
    }
}

impl GoTest {
    fn end_package(&mut self, end: PackageEnd) {
        if end.unbuilt {
            self.collector.fail(self.builds.failure(end.package, None));
        } else {
            mem::take(&mut self.package).close(end.package, Some(end.failed), &mut self.collector);
        }
    }
}
