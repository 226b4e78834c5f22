//! The end-of-turn protocol of coding agents: an event on stdin, and an answer on stdout.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::args::AgentHookArgs;
use super::commands::{ForCargo, running};
use super::output::to_stdout;
use super::{Exit, console};
use crate::app::agent::{self, Answer, Request, Whereabouts};
use crate::app::{SessionOptions, StoreLocation};
use crate::render::write_json;
use crate::text::as_utf8;

/// Where agents name the folder that they were started in.
const PROJECT_VARIABLES: [&str; 3] = [
    "CLAUDE_PROJECT_DIR",
    "GEMINI_PROJECT_DIR",
    "CURSOR_PROJECT_DIR",
];

#[derive(Default, Deserialize)]
struct Event {
    cwd: Option<PathBuf>,
    /// The agent creates this file when its session begins.
    transcript_path: Option<PathBuf>,
    stop_hook_active: Option<bool>,
}

/// An agent reads the answer only after an exit code of 0, so trouble is an answer too.
pub fn answer(args: AgentHookArgs, cargo: ForCargo) -> Result<Exit> {
    let answer = check(args, cargo).unwrap_or_else(|error| {
        console::error(&error);
        Answer::of_trouble(&error)
    });
    Exit::Success.after(to_stdout(|out| write_json(&answer, out)))
}

fn check(args: AgentHookArgs, cargo: ForCargo) -> Result<Answer> {
    // A person who runs it has no event to give.
    let event = match args.accept || io::stdin().is_terminal() {
        true => Event::default(),
        false => read_event()?,
    };
    let own = env::current_dir().unwrap_or_default();
    let folder = |path: PathBuf| (!path.as_os_str().is_empty()).then(|| own.join(path));
    let project = PROJECT_VARIABLES.iter().find_map(env::var_os);
    let transcript = event.transcript_path.and_then(|file| file.metadata().ok());
    let request = Request {
        whereabouts: Whereabouts {
            cwd: event.cwd.and_then(folder),
            project: project.map(PathBuf::from).and_then(folder),
            own: own.clone(),
        },
        began: transcript.and_then(|file| file.created().ok()),
        base: args.base,
        budget: args.budget,
        is_lenient: args.lenient,
        accepts: args.accept,
        was_sent_back: event.stop_hook_active.unwrap_or_default(),
    };
    let run = |options: SessionOptions<'_>| agent::run(&request, options);
    Ok(running((cargo, None), args.timeout, StoreLocation(None), run)?.0)
}

fn read_event() -> Result<Event> {
    let text = io::read_to_string(as_utf8(io::stdin()))?;
    // On Windows, Cursor may put two byte order marks in front.
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(Event::default());
    }
    serde_json::from_str(text).context("the event on stdin is not a JSON object")
}
