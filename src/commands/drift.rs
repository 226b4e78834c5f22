//! `drift`: compares the specification's ids with the tests' links.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::console::{self, GREEN, RED, YELLOW};
use super::manifest::ManifestOption;
use super::{Exit, output::to_stdout};
use crate::config::Config;
use crate::model::Location;
use crate::process::{Folder, files_below};
use crate::report::write_json;
use crate::source::{Specification, TestIndex};
use crate::text::escape::printable;
use crate::text::{Masker, count, shorten};

/// How many characters of a clause the summary shows.
const EXCERPT: usize = 72;

#[derive(Clone, Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    manifest: ManifestOption,
    /// What to print on stdout
    #[arg(long, value_name = "KIND", default_value = "json")]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// The findings; the summary goes to stderr
    Json,
    /// The summary
    Human,
}

#[derive(Default, Serialize)]
struct Drift {
    clauses: usize,
    links: usize,
    clauses_without_test: Vec<Untested>,
    links_without_clause: Vec<Link>,
    defined_twice: Vec<Duplicate>,
}

#[derive(Serialize)]
struct Untested {
    id: String,
    clause: String,
    location: Location,
}

#[derive(Serialize)]
struct Link {
    id: String,
    test: String,
    location: Location,
}

#[derive(Serialize)]
struct Duplicate {
    id: String,
    locations: Vec<Location>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let metadata = args.manifest.metadata()?;
    let root = metadata.workspace_root.as_std_path();
    let files = Config::load(root)?.spec;
    ensure!(
        !files.is_empty(),
        "no specification is configured\n  fix: name its Markdown files in \
         .config/failure-classify.toml:\n    [spec]\n    files = [\"docs/spec/*.md\"]"
    );
    let specification = Specification::read(&Folder(root), root, &files, files_below)?;
    let drift = Drift::between(&specification, links(&metadata));
    let summary = drift.summary();
    match args.format {
        Format::Human => to_stdout(|out| out.write_all(summary.as_bytes()))?,
        Format::Json => {
            to_stdout(|out| write_json(&drift, out))?;
            console::say(summary.as_bytes());
        }
    }
    Ok(match drift.findings() {
        0 => Exit::Success,
        _ => Exit::Rejected,
    })
}

/// In order of place. A file that several targets share counts once.
fn links(metadata: &cargo_metadata::Metadata) -> Vec<Link> {
    let mut links = Vec::new();
    let packages = metadata.workspace_packages();
    for target in packages.iter().flat_map(|package| &package.targets) {
        let files = Folder(metadata.workspace_root.as_std_path());
        for (test, source) in TestIndex::read(&files, target.src_path.as_std_path()).linked() {
            let file = source.file.strip_prefix(&metadata.workspace_root);
            let file = file.unwrap_or(&source.file).to_string_lossy();
            links.extend(source.spec_ids.iter().map(|id| Link {
                id: id.clone(),
                test: test.clone(),
                location: Location {
                    file: file.replace('\\', "/"),
                    line: source.line,
                    column: None,
                },
            }));
        }
    }
    let key = |link: &Link| {
        (
            link.location.file.clone(),
            link.location.line,
            link.id.clone(),
        )
    };
    links.sort_by_cached_key(key);
    links.dedup_by_key(|link| key(link));
    links
}

impl Drift {
    fn between(specification: &Specification, mut links: Vec<Link>) -> Self {
        let masker = Masker::from_env();
        let clauses = specification.clauses();
        let mut drift = Self {
            clauses: clauses.len(),
            links: links.len(),
            ..Self::default()
        };
        let linked: BTreeSet<&String> = links.iter().map(|link| &link.id).collect();
        for (id, definitions) in clauses {
            if let Some(first) = definitions.first().filter(|_| !linked.contains(id)) {
                drift.clauses_without_test.push(Untested {
                    id: id.clone(),
                    clause: masker.mask(&first.text).into_owned(),
                    location: first.location.clone(),
                });
            }
            if definitions.len() > 1 {
                drift.defined_twice.push(Duplicate {
                    id: id.clone(),
                    locations: definitions.iter().map(|it| it.location.clone()).collect(),
                });
            }
        }
        links.retain(|link| !clauses.contains_key(&link.id));
        drift.links_without_clause = links;
        drift
    }

    fn findings(&self) -> usize {
        self.clauses_without_test.len() + self.links_without_clause.len() + self.defined_twice.len()
    }

    fn summary(&self) -> String {
        let untested = (self.clauses_without_test.iter())
            .map(|it| format!("{}  {}", it.location, shorten(&it.clause, EXCERPT)));
        let broken = (self.links_without_clause.iter())
            .map(|it| format!("{}  {} in {}", it.location, it.id, it.test));
        let twice = self.defined_twice.iter().map(|it| {
            let places: Vec<String> = it.locations.iter().map(Location::to_string).collect();
            format!("{}  {}", places.join(", "), it.id)
        });
        let (clauses, links) = (count(self.clauses, "clause"), count(self.links, "link"));
        let verdict = match self.findings() {
            0 => format!("{GREEN}no drift{GREEN:#}"),
            findings => format!("{RED}drift{RED:#}: {}", count(findings, "finding")),
        };
        [
            section(
                "Clauses with no test",
                "put `/// Spec: ID` on a test",
                untested,
            ),
            section(
                "Links with no clause",
                "correct the id, or write the clause",
                broken,
            ),
            section(
                "Ids defined twice",
                "give each clause an id of its own",
                twice,
            ),
            format!("{verdict} in {clauses} and {links}\n"),
        ]
        .concat()
    }
}

fn section(title: &str, fix: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|it| format!("  {}\n", printable(&it))).collect();
    if lines.is_empty() {
        return lines;
    }
    format!("{YELLOW}{title}{YELLOW:#}\n{lines}  fix: {fix}\n\n")
}
