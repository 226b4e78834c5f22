//! `--watch`: a run after each save, the known failures first.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;

use super::args::TestArgs;
use super::commands::{ForCargo, running, test_request};
use super::{Exit, console};
use crate::app::Status;
use crate::app::test::{self, Response, Tests};
use crate::app::watch::Watch;
use crate::model::{Format, Report};
use crate::process::{interrupted, must_stop};
use crate::render::Detail;
use crate::text::some_of;

const MAX_NAMED: usize = 3;

/// It ends only with an interrupt, or if the first run cannot be made.
pub fn watch(args: &TestArgs, cargo: &ForCargo) -> Result<Exit> {
    let outputs = args
        .output
        .views
        .outputs
        .iter()
        .map(|(_, path)| path.clone())
        .collect();
    let store = args.output.store.location();
    let (mut watch, _) = running((cargo.clone(), args.runner), args.timeout, store, |it| {
        Watch::open(it, outputs)
    })?;
    let mut runs = Runs {
        args,
        cargo,
        has_failed_tests: false,
    };
    let mut is_the_first = true;
    loop {
        let (outcome, meanwhile) = watch.during(|| runs.make())?;
        match outcome {
            _ if interrupted() => return Ok(Exit::Interrupted),
            _ if meanwhile.was_stopped => {}
            Err(error) if is_the_first => return Err(error),
            // A manifest or the configuration may be half edited.
            Err(error) => console::error(&error),
            Ok(()) => {}
        }
        is_the_first = false;
        if !meanwhile.own.is_empty() {
            say(
                "Ignoring",
                format!(
                    "{}, which each run seems to write; if you changed it, this result is out of date",
                    names(&meanwhile.own)
                ),
            );
        }
        if meanwhile.was_stopped {
            say(
                "Restarting",
                format!(
                    "for {}",
                    names(&[meanwhile.changed, meanwhile.own].concat())
                ),
            );
        } else if !meanwhile.changed.is_empty() {
            say(
                "Repeating",
                format!(
                    "the run, since {} changed during it",
                    names(&meanwhile.changed)
                ),
            );
        } else {
            say("Watching", "for a save; Ctrl-C ends this".to_owned());
            let saved = watch.next_save()?;
            if saved.is_empty() {
                return Ok(Exit::Interrupted);
            }
            console::say(b"\n");
            say("Changed", names(&saved));
        }
    }
}

struct Runs<'a> {
    args: &'a TestArgs,
    cargo: &'a ForCargo,
    /// Whether the last run that got as far as its tests had a failure among them.
    has_failed_tests: bool,
}

impl Runs<'_> {
    /// A run that a save has stopped shows nothing.
    fn make(&mut self) -> Result<()> {
        let mut shown: Vec<String> = Vec::new();
        if self.has_failed_tests {
            let (known, detail) = self.run(Tests::Failed)?;
            if must_stop() {
                return Ok(());
            }
            if known.report.has_a_build_error() {
                return self.show(&known, detail);
            }
            if known.report.is_red() {
                console::summary(&known.report, detail);
                shown = signatures(&known.report);
            }
            let news = if shown.is_empty() {
                "no known failure is left"
            } else {
                "those were the known failures"
            };
            say(
                "Continuing",
                format!("with all that the change reaches; {news}"),
            );
        }
        let (all, mut detail) = self.run(Tests::Changed)?;
        if must_stop() && !interrupted() {
            return Ok(());
        }
        if !all.report.has_a_build_error() {
            self.has_failed_tests = all.report.is_red();
        }
        // Their errors are just above.
        if all.report.is_red()
            && signatures(&all.report) == shown
            && all.report.investigation.is_none()
        {
            detail = Detail::Quiet;
        }
        self.show(&all, detail)
    }

    fn run(&self, tests: Tests) -> Result<(Response, Detail)> {
        let (args, mut request) = (self.args, test_request(self.args));
        request.tests = tests;
        if tests == Tests::Failed {
            (
                request.diagnose,
                request.allow,
                request.budget,
                request.reruns,
            ) = (Some(false), Vec::new(), None, None);
        }
        let store = args.output.store.location();
        running(
            (self.cargo.clone(), args.runner),
            args.timeout,
            store,
            |it| test::run(&request, it),
        )
    }

    fn show(&self, response: &Response, detail: Detail) -> Result<()> {
        let for_a_person = io::stdout().is_terminal().then_some(Format::None);
        let views = self
            .args
            .output
            .views
            .or_format(response.format.or(for_a_person));
        views.write_with_summary(&response.report, detail)
    }
}

fn signatures(report: &Report) -> Vec<String> {
    let failures = report.per_test_analysis.iter();
    failures
        .map(|failure| format!("{} {}", failure.id, failure.narrowest_signature()))
        .collect()
}

fn names(paths: &[PathBuf]) -> String {
    let names: Vec<String> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    some_of(&names, MAX_NAMED)
}

fn say(verb: &'static str, what: String) {
    console::status(&Status { verb, what });
}
