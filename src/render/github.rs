//! GitHub Actions' annotations, which show a failure on its line in a pull request.

use std::env;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::diagnostic::Diagnostic;
use super::facts;
use super::gather::gather;
use super::style::clip;
use crate::model::{Allowance, Location, Report, TestAnalysis};
use crate::text::escape::printable;
use crate::text::{count, with_slashes};

/// GitHub shows this many of each level for one step, and drops the rest without a word.
const MAX_OF_A_LEVEL: usize = 10;
/// The runner cuts a message at 4,096 characters.
const LONGEST_MESSAGE: usize = 4_000;
const ROOM: usize = 14;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let checkout = Checkout::around(report);
    let tests = super::fold::by_urgency(report);
    for level in ["error", "warning", "notice"] {
        let mut room = MAX_OF_A_LEVEL;
        if level == "error" && !report.run.complete {
            command(
                level,
                &[("title", "Incomplete run".into())],
                facts::INCOMPLETE,
                out,
            )?;
            room -= 1;
        }
        let tests = tests.iter().copied().filter(|test| level_of(test) == level);
        // Failures that would put the same words on the same line share an annotation.
        let groups = gather(tests, |&test| (&test.group, test.cause, &test.culprit));
        let shown = if groups.len() > room {
            room - 1
        } else {
            groups.len()
        };
        for group in &groups[..shown] {
            annotate(level, group, &checkout, out)?;
        }
        let rest: usize = groups[shown..].iter().map(Vec::len).sum();
        if rest > 0 {
            let title = ("title", count(rest, "more failure"));
            command(level, &[title], "See the job's summary.", out)?;
        }
    }
    Ok(())
}

/// Each level has its own limit, so noise never takes a regression's place.
fn level_of(test: &TestAnalysis) -> &'static str {
    match test.allowed {
        Some(Allowance::Review) => "warning",
        Some(_) => "notice",
        None if test.is_noise() => "warning",
        None => "error",
    }
}

fn annotate(
    level: &str,
    group: &[&TestAnalysis],
    checkout: &Checkout,
    out: &mut dyn Write,
) -> io::Result<()> {
    let [test, others @ ..] = group else {
        return Ok(());
    };
    let mut properties = Vec::new();
    // A stored run may have changed lines that were only guessed, and no culprit.
    let guilty = test.changed_lines.iter().filter(|_| test.culprit.is_some());
    let mut places = guilty.chain(&test.location);
    if let Some((file, at)) = places.find_map(|at| Some((checkout.path_of(at)?, at))) {
        properties.extend([("file", file), ("line", at.line.to_string())]);
        properties.extend(at.column.map(|column| ("col", column.to_string())));
    }
    let mut title = format!("{}: {}", facts::classification(test), clip(&test.name));
    if !others.is_empty() {
        title += &format!(" and {} more", others.len());
    }
    properties.push(("title", title));

    command(level, &properties, &Diagnostic::new(test).plain(ROOM), out)
}

fn command(
    level: &str,
    properties: &[(&str, String)],
    message: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let properties = properties.iter().map(|(name, value)| {
        let value = printable(value).replace('%', "%25");
        format!("{name}={}", value.replace(':', "%3A").replace(',', "%2C"))
    });
    let properties = properties.collect::<Vec<_>>().join(",");
    let lines: Vec<_> = message.lines().map(printable).collect();
    let message: String = lines.join("\n").chars().take(LONGEST_MESSAGE).collect();
    let message = message.replace('%', "%25").replace('\n', "%0A");
    writeln!(out, "::{level} {properties}::{message}")
}

/// Turns the paths that a runner printed into those that GitHub knows.
struct Checkout {
    root: PathBuf,
    /// Where a relative path may start, likeliest first.
    starts: Vec<PathBuf>,
}

impl Checkout {
    fn around(report: &Report) -> Self {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let here = real(".".into());
        let root = env::var_os("GITHUB_WORKSPACE").filter(|root| !root.is_empty());
        let root = root.map_or_else(|| here.clone(), |root| real(root.into()));
        let workspace = report.run.workspace_root.iter().map(|at| real(at.into()));
        let starts = workspace.chain(here.ancestors().map(Path::to_owned));
        let mut starts: Vec<_> = starts.filter(|start| start.starts_with(&root)).collect();
        // `actions/checkout` may put the repository in a folder. One further down is a submodule.
        let above = starts.first().into_iter().flat_map(|it| it.ancestors());
        let tops = above.filter(|dir| dir.starts_with(&root) && dir.join(".git").exists());
        let root = tops.last().map_or(root.clone(), Path::to_owned);
        starts.retain(|start| start.starts_with(&root));
        Self { root, starts }
    }

    /// `None` for a file outside the checkout, such as one of std or of a dependency.
    fn path_of(&self, location: &Location) -> Option<String> {
        let printed = PathBuf::from(with_slashes(&location.file));
        let mut starts = self.starts.iter().chain([&self.root]);
        // A job that only merges or renders reports may not have the files.
        let file = (starts.clone())
            .find_map(|start| start.join(&printed).canonicalize().ok())
            .or_else(|| Some(starts.next()?.join(&printed)))?;
        let parts = file.strip_prefix(&self.root).ok()?.components();
        let parts = parts.map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
    }
}
