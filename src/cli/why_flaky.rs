//! `why-flaky`: the answer as JSON on stdout, and for people on stderr.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result};

use super::args::WhyFlakyArgs;
use super::commands::{ForCargo, running};
use super::output::to_stdout;
use super::{Exit, console};
use crate::app::why_flaky::{self, Job, Request};
use crate::model::FlakeVerdict;
use crate::process::interrupted;
use crate::render;

pub fn answer(args: WhyFlakyArgs, cargo: ForCargo) -> Result<Exit> {
    let debugger = shlex::split(args.debugger.as_deref().unwrap_or_default());
    let debugger = debugger.context("--debugger has a quote that is not closed")?;
    // There, Ctrl-C is for the debugger.
    let is_debugged = !debugger.is_empty();
    let job = if args.replay {
        Job::Replay(debugger)
    } else if args.verify {
        Job::Verify
    } else {
        Job::Explain {
            log: args.log,
            run: args.run,
        }
    };
    let request = Request {
        job,
        budget: args.budget,
    };
    let store = args.store.location();
    let report = match running((cargo, args.runner), args.timeout, store, |it| {
        why_flaky::run(&request, it)
    }) {
        Err(_) if interrupted() => return Ok(Exit::Interrupted),
        answer => answer?.0,
    };
    let exit = match report.verdict {
        _ if interrupted() && !is_debugged => Exit::Interrupted,
        FlakeVerdict::NeverFailed | FlakeVerdict::NotReproduced | FlakeVerdict::Fixed => {
            Exit::Success
        }
        FlakeVerdict::Flaky
        | FlakeVerdict::StillFails
        | FlakeVerdict::FailsOtherwise
        | FlakeVerdict::Unclear => Exit::Rejected,
        FlakeVerdict::AlwaysFails | FlakeVerdict::Reproduced => Exit::TestsFailed,
    };
    // A person is about to be told the same in words.
    let printed = match io::stdout().is_terminal() {
        true => Ok(()),
        false => to_stdout(|out| render::write_json(&report, out)),
    };
    console::say(render::flake_answer(&report, console::width_of(io::stderr())).as_bytes());
    exit.after(printed)
}
