//! The end-of-turn protocol of coding agents: an event on stdin, and an answer on stdout.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::args::AgentHookArgs;
use super::commands::running;
use super::output::to_stdout;
use super::{Exit, console};
use crate::app::StoreLocation;
use crate::app::agent::{self, Answer, Request};
use crate::cargo::CargoArgs;
use crate::render::write_json;

#[derive(Default, Deserialize)]
struct Event {
    cwd: Option<PathBuf>,
    stop_hook_active: Option<bool>,
}

/// An agent reads the answer only after an exit code of 0, so trouble is an answer too.
pub fn answer(args: AgentHookArgs, cargo: CargoArgs) -> Result<Exit> {
    let answer = check(args, cargo).unwrap_or_else(|error| {
        console::error(&error);
        Answer::of_trouble(&error)
    });
    Exit::Success.after(to_stdout(|out| write_json(&answer, out)))
}

fn check(args: AgentHookArgs, cargo: CargoArgs) -> Result<Answer> {
    // A person who tries it out has no event to give.
    let text = (!io::stdin().is_terminal()).then(|| io::read_to_string(io::stdin()));
    let event: Event = match text.transpose()?.filter(|it| !it.trim().is_empty()) {
        Some(text) => {
            serde_json::from_str(&text).context("the event on stdin is not a JSON object")?
        }
        None => Event::default(),
    };
    if let Some(folder) = &event.cwd {
        std::env::set_current_dir(folder)
            .with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    let request = Request {
        base: args.base,
        budget: args.budget,
        is_lenient: args.lenient,
        was_sent_back: event.stop_hook_active.unwrap_or_default(),
    };
    Ok(
        running((cargo, None), args.timeout, StoreLocation(None), |it| {
            agent::run(&request, it)
        })?
        .0,
    )
}
