//! The record of `repro`, as Markdown for a bug report.

use std::io::{self, Write};

use serde::Serialize;

use super::markdown::{code, prose};
use crate::model::{Frame, ReproRun, Reproduction};
use crate::text::escape::{code_fence, printable};

pub fn write_reproduction(record: &Reproduction, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## {}: {}\n", word(record.verdict), code(&record.test))?;
    writeln!(
        out,
        "- **Outcome:** {}, in {} of {} runs",
        word(record.outcome),
        record.failed,
        record.attempts
    )?;
    writeln!(out, "- **Why:** {}", prose(&record.reason))?;
    writeln!(out, "- **Next:** {}", prose(&record.next_action))?;
    let mut number = 1;
    // Runs that went alike are told once.
    for alike in record
        .runs
        .chunk_by(|a, b| (a.phase, a.outcome, &a.message) == (b.phase, b.outcome, &b.message))
    {
        let which = match alike.len() {
            1 => format!("Run {number}"),
            count => format!("Runs {number} to {}", number + count - 1),
        };
        number += alike.len();
        writeln!(
            out,
            "\n### {which} ({}): {}\n",
            word(alike[0].phase).replace('-', " "),
            word(alike[0].outcome)
        )?;
        write_run(&alike[0], out)?;
    }
    Ok(())
}

fn write_run(run: &ReproRun, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "- **Relevance:** {}", prose(&run.relevance))?;
    writeln!(
        out,
        "- **Exit code:** {}",
        run.exit_code
            .map_or("none".to_owned(), |code| code.to_string())
    )?;
    writeln!(out, "- **Next:** {}", prose(&run.next_action))?;
    let frame = |frame: &Frame| match &frame.location {
        Some(location) => format!("{} at {location}", frame.function),
        None => frame.function.clone(),
    };
    let frames = run.frames.iter().map(frame).collect::<Vec<_>>().join("\n");
    let commands = run
        .rerun
        .iter()
        .chain([&run.command])
        .cloned()
        .collect::<Vec<_>>()
        .join("\n");
    for (title, text) in [
        ("Command", &commands),
        ("Top frames", &frames),
        ("Stdout", &run.stdout),
        ("Stderr", &run.stderr),
    ] {
        if !text.trim().is_empty() {
            let fence = code_fence(text, 3);
            let lines: Vec<_> = text.trim_matches('\n').lines().map(printable).collect();
            writeln!(
                out,
                "\n{title}:\n\n{fence}text\n{}\n{fence}",
                lines.join("\n")
            )?;
        }
    }
    Ok(())
}

/// The value as the JSON spells it.
fn word(value: impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|value| value.as_str().map(str::to_owned))
        .unwrap_or_default()
}
