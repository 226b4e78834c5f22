//! What `ticket` found or drafted for each group.

use std::io::{self, Write};

use indexmap::IndexSet;

use super::facts::describe_ticket;
use crate::model::TestAnalysis;
use crate::text::escape::printable;
use crate::tracker::Draft;

pub fn write_tickets(
    members: &[TestAnalysis],
    draft: Option<&Draft>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut lines = match members {
        [] => return Ok(()),
        [only] => vec![only.name.clone()],
        [first, others @ ..] => vec![format!("{} and {} more", first.name, others.len())],
    };
    let tickets = members.iter().flat_map(|test| &test.tickets);
    let tickets: IndexSet<_> = tickets.map(describe_ticket).collect();
    lines.extend(tickets.iter().map(|ticket| format!("  {ticket}")));
    if let Some(draft) = draft {
        lines.extend(["  No open ticket is known. A draft:", ""].map(String::from));
        let text = [draft.title.as_str()].into_iter().chain(draft.body.lines());
        lines.extend(text.map(|line| format!("    {line}")));
        if let Some(link) = &draft.link {
            lines.extend([String::new(), format!("  To file it: {link}")]);
        }
    }
    (lines.iter()).try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    writeln!(out)
}
