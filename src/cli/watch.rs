//! `--watch`: a run after each save, the known failures first.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc::Sender;

use anyhow::{Result, anyhow};

use super::args::TestArgs;
use super::commands::{ForCargo, running, test_request};
use super::{Exit, console};
use crate::app::Status;
use crate::app::test;
use crate::app::watch::{EarlierRuns, Next, Watch};
use crate::model::{Format, Report, TestId};
use crate::process::{interrupted, must_stop};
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
    let (mut is_the_first, mut earlier) = (true, EarlierRuns::default());
    loop {
        let (outcome, next) = watch.during(|builds| run(args, cargo, builds))?;
        let report = match outcome {
            _ if interrupted() => {
                tell_of(&earlier, None);
                return Ok(Exit::Interrupted);
            }
            Ok(report) => Some(report),
            Err(_) if matches!(next, Next::Restart(..)) => None,
            Err(error) if is_the_first => return Err(error),
            // A manifest or the configuration may be half edited.
            Err(error) => {
                console::error(&error);
                None
            }
        };
        is_the_first = false;
        earlier.add(report.as_ref(), &next);
        match next {
            Next::Restart(saved, _) => say("Restarting", format!("for {}", names(&saved))),
            Next::Repeat(changed) => {
                let why = format!("the run, since {} changed during it", names(&changed));
                say("Repeating", why);
            }
            Next::Wait(changed) => {
                tell_of(&std::mem::take(&mut earlier), report.as_ref());
                if !changed.is_empty() {
                    warn_of_the_doubt(&changed);
                }
                say("Watching", "for a save; Ctrl-C ends this".to_owned());
                let saved = watch.next_save(&changed)?;
                if saved.is_empty() {
                    return Ok(Exit::Interrupted);
                }
                console::say(b"\n");
                say("Changed", names(&saved));
            }
        }
    }
}

/// A run that a save has stopped shows no report.
fn run(args: &TestArgs, cargo: &ForCargo, builds: Sender<Vec<PathBuf>>) -> Result<Report> {
    let request = test::Request {
        watcher: Some(builds),
        ..test_request(args)
    };
    let store = args.output.store.location();
    let (response, detail) = running((cargo.clone(), args.runner), args.timeout, store, |it| {
        test::run(&request, it)
    })?;
    if must_stop() && !interrupted() {
        return Ok(response.report);
    }
    let for_a_person = io::stdout().is_terminal().then_some(Format::None);
    let views = args
        .output
        .views
        .or_format(response.format.or(for_a_person));
    views.write_with_summary(&response.report, detail)?;
    Ok(response.report)
}

/// Says what the `last` report does not show.
fn tell_of(earlier: &EarlierRuns, last: Option<&Report>) {
    let changed = names(&earlier.changed);
    let vanished = last
        .map(|last| earlier.vanished_in(last))
        .unwrap_or_default();
    if !vanished.is_empty() {
        let tests = some_of(vanished.iter().map(TestId::as_str), MAX_NAMED);
        console::warning(&anyhow!(
            "{tests} failed in an earlier run, during which {changed} changed; \
             if you did not save that, the tests wrote it, so check it"
        ));
    }
    if earlier.has_stopped_tests {
        say(
            "Stopped",
            format!("earlier tests half-way, for {changed}; check any file that they write"),
        );
    }
}

fn warn_of_the_doubt(changed: &[PathBuf]) {
    console::warning(&anyhow!(
        "this result may be out of date, since {} changed during the run; \
         if you did that, save again, and if the tests did, have git ignore it",
        names(changed)
    ));
}

fn names<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let names: Vec<String> = paths
        .into_iter()
        .map(|path| path.display().to_string())
        .collect();
    some_of(&names, MAX_NAMED)
}

fn say(verb: &'static str, what: String) {
    console::status(&Status { verb, what });
}
