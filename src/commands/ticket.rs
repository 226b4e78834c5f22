//! `ticket`: find, draft or link the tracker's issue for a failure.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::console::{self, GREEN};
use super::output::to_stdout;
use super::place::{StoreOption, config_root};
use super::{Exit, choose};
use crate::config::{self, Config};
use crate::model::{KnownIssue, TestAnalysis, TrackerCorrelation};
use crate::report;
use crate::text::Masker;
use crate::text::escape::printable;
use crate::tracker::{self, Draft};

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    /// Only this failure, and those that share its error [default: every failure]
    test: Option<String>,
    /// Do not search: record in the configuration that TEST's ticket is this one, such as SHOP-7
    #[arg(long, value_name = "KEY", requires = "test")]
    link: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// The run to read [default: the latest]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    #[command(flatten)]
    store: StoreOption,
}

#[derive(Serialize)]
struct Answer<'a> {
    jira_correlation: &'a TrackerCorrelation,
    drafts: Vec<&'a Draft>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let (root, store) = (config_root()?, args.store.find()?);
    let mut report = store.load(args.run.as_deref())?;
    let chosen = args
        .test
        .as_deref()
        .map(|test| choose::failure(&report, test).cloned())
        .transpose()?;
    if let (Some(test), Some(key)) = (&chosen, args.link.as_deref().map(str::trim)) {
        ensure!(
            !key.is_empty() && !key.contains(char::is_whitespace),
            "--link needs the ticket's key or address, as one word, such as SHOP-12 or '#12'"
        );
        let known = KnownIssue {
            test: test.id.clone(),
            signature: test.signature.clone(),
            ticket: key.to_owned(),
        };
        config::save_known_issue(&root, &known)?;
        let text = format!("this failure of `{}` to {key} in {}", test.id, config::FILE);
        console::say(format!("{GREEN}Linked{GREEN:#} {}\n", printable(&text)).as_bytes());
    }

    let config = Config::load(&root)?;
    let is_wanted = |group: &str| chosen.as_ref().is_none_or(|test| test.group == group);
    tracker::link_known_issues(&mut report, &config);
    if args.link.is_none() {
        tracker::correlate(
            &mut report,
            config.tracker.as_ref(),
            &|group| is_wanted(&group.id),
            &Masker::from_env(),
        );
    }
    store
        .update(&report)
        .unwrap_or_else(|error| console::warning(&error));
    if args.link.is_some() {
        return Ok(Exit::Success);
    }

    let mut groups = Vec::new();
    for group in report.groups.iter().filter(|group| is_wanted(&group.id)) {
        let members: Vec<_> = report
            .per_test_analysis
            .iter()
            .filter(|test| test.group == group.id)
            .collect();
        // A closed ticket is worth knowing of, but nobody is working on it.
        let is_filed = members
            .iter()
            .flat_map(|test| &test.tickets)
            .any(|ticket| ticket.is_open != Some(false));
        groups.push((
            Draft::of(&members, &report, config.tracker.as_ref()).filter(|_| !is_filed),
            members,
        ));
    }
    if let Some(reason) = &report.jira_correlation.reason {
        console::warning(&anyhow::anyhow!(
            "the search is incomplete, so a draft may be filed already: {reason}"
        ));
    }
    let drafts = groups
        .iter()
        .filter_map(|(draft, _)| draft.as_ref())
        .collect();
    to_stdout(|out| match args.json {
        true => report::write_json(
            &Answer {
                jira_correlation: &report.jira_correlation,
                drafts,
            },
            out,
        ),
        false if groups.is_empty() => writeln!(out, "the run has no failures"),
        false => groups
            .iter()
            .try_for_each(|(draft, members)| write_group(members, draft.as_ref(), out)),
    })?;
    Ok(Exit::Success)
}

fn write_group(
    members: &[&TestAnalysis],
    draft: Option<&Draft>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(first) = members.first() else {
        return Ok(());
    };
    let others = if members.len() > 1 {
        format!(" and {} more", members.len() - 1)
    } else {
        String::new()
    };
    let mut lines = vec![format!("{}{others}", first.name)];
    for line in members
        .iter()
        .flat_map(|test| &test.tickets)
        .map(|ticket| format!("  {}", report::describe_ticket(ticket)))
    {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if let Some(draft) = draft {
        lines.extend([
            "  No open ticket is known. A draft:".to_owned(),
            String::new(),
            format!("    {}", draft.title),
        ]);
        lines.extend(draft.body.lines().map(|line| format!("    {line}")));
        lines.extend(
            draft
                .link
                .iter()
                .flat_map(|link| [String::new(), format!("  To file it: {link}")]),
        );
    }
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    writeln!(out)
}
