//! The summary for people: likely regressions, then noise, then the verdict.

use std::io::{self, BufWriter, Write};

use anstyle::Style;

use super::fold::{self, Entry};
use super::style::{RED, YELLOW};
use super::{causes, entry, verdict};
use crate::model::Report;
use crate::text::count;

/// How much of each failure the summary shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// One line for each entry.
    Quiet,
    /// What fits in a few screens.
    #[default]
    Normal,
    /// Every group, name and line of message.
    Verbose,
}

/// Each section has its own room, so that noise never pushes out a regression.
struct Section {
    title: &'static str,
    colour: Style,
    /// How many entries are told in full, and how many after those in brief.
    in_full: usize,
    in_brief: usize,
}

const REGRESSIONS: Section = Section {
    title: "Likely regressions",
    colour: RED,
    in_full: 12,
    in_brief: 30,
};
const NOISE: Section = Section {
    title: "Likely noise, from the machine or the tests' set-up",
    colour: YELLOW,
    in_full: 6,
    in_brief: 10,
};

const RULE_WIDTH: usize = 78;

/// Writes the summary, with ANSI styles.
pub fn write_summary(report: &Report, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    // Stderr has no buffer of its own.
    let out = &mut BufWriter::new(out);
    if let Some(investigation) = &report.investigation {
        let roots = causes::roots(report);
        causes::write(&roots, investigation, detail, out)?;
        verdict::write(report, roots.first().map(|root| root.tests[0]), detail, out)?;
        return out.flush();
    }
    let entries = fold::entries(report, detail != Detail::Verbose);
    let (regressions, noise) =
        entries.split_at(entries.partition_point(|e| !e.first.class.is_noise()));
    REGRESSIONS.write(regressions, detail, out)?;
    NOISE.write(noise, detail, out)?;
    verdict::write(report, entries.first().map(|e| e.first), detail, out)?;
    out.flush()
}

impl Section {
    fn write(&self, entries: &[Entry<'_>], detail: Detail, out: &mut dyn Write) -> io::Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        if detail == Detail::Quiet {
            return write_lines(entries, self.in_full + self.in_brief, detail, out);
        }
        let title = format!("── {} ({}) ", self.title, failures_in(entries));
        let colour = self.colour;
        writeln!(out, "{colour}{title:─<RULE_WIDTH$}{colour:#}\n")?;

        let in_full = match detail {
            Detail::Verbose => entries.len(),
            _ => self.in_full.min(entries.len()),
        };
        let (full, brief) = entries.split_at(in_full);
        let mut last_advice = None;
        for entry in full {
            // The same advice in entry after entry would bury what differs.
            let advice = &entry.first.next_action;
            let is_new = last_advice.replace(advice) != Some(advice);
            entry::write(entry, detail, is_new, out)?;
            writeln!(out)?;
        }
        if !brief.is_empty() {
            write_lines(brief, self.in_brief, detail, out)?;
            writeln!(out)?;
        }
        Ok(())
    }
}

fn write_lines(
    entries: &[Entry<'_>],
    most: usize,
    detail: Detail,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (shown, rest) = entries.split_at(most.min(entries.len()));
    for entry in shown {
        entry::write_line(entry, out)?;
        if detail != Detail::Quiet {
            entry::write_headline(entry.first, out)?;
        }
    }
    if !rest.is_empty() {
        let more = count(failures_in(rest), "more failure");
        writeln!(out, "... and {more}: -v shows them all, `explain` any one")?;
    }
    Ok(())
}

fn failures_in(entries: &[Entry<'_>]) -> usize {
    entries.iter().map(|entry| entry.tests.len()).sum()
}
