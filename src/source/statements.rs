//! Names the statement at which a test failed, in a way that outlasts edits around it.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::outline::{ItemKind, Outline};
use super::syntax::{Ranges, ranges_of_file};
use super::token::{Tok, flatten};
use crate::model::{Failure, Files, Location};
use crate::text::{digest, trim_bom};

/// What a marked statement prints before its name.
const MARK: &str = "failure-classify: at statement ";
const IN_A_HELPER: &str = "of a helper";
const DIGEST_BYTES: usize = 4;

/// The statements of one file.
pub struct Statements {
    text: String,
    /// The byte at which each line starts.
    line_starts: Vec<usize>,
    ranges: Ranges,
    /// The statements and the closures' bodies, in the order in which they start. Outer ones come first.
    steps: Vec<Range<usize>>,
    /// In the order in which they start.
    owners: Vec<Owner>,
}

/// An item of a module, other than a module.
struct Owner {
    is_function: bool,
    lines: RangeInclusive<u32>,
    tokens: Vec<Tok>,
}

/// The statements of one version's files. Each file is read once.
pub struct StatementFiles<'a> {
    files: &'a dyn Files,
    /// From the root of `files`. Locations start there.
    workspace: &'a Path,
    read: HashMap<String, Option<Statements>>,
}

impl<'a> StatementFiles<'a> {
    pub fn new(files: &'a dyn Files, workspace: &'a Path) -> Self {
        Self {
            files,
            workspace,
            read: HashMap::new(),
        }
    }

    /// See [`Statements::name_at`].
    pub fn name_at(&mut self, site: &Location) -> Option<String> {
        self.of(&site.file)?.name_at(site)
    }

    /// Whether the test's error could come from more than one of its steps.
    pub fn is_ambiguous(&mut self, failure: &Failure) -> bool {
        let Some(definition) = &failure.definition else {
            return false;
        };
        let line = match failure.site() {
            Some(site) if site.file == definition.file => Some(site.line),
            _ => None,
        };
        let statements = self.of(&definition.file);
        statements.is_some_and(|statements| statements.is_ambiguous(definition.line, line))
    }

    fn of(&mut self, file: &str) -> Option<&Statements> {
        let read = || Statements::read(&self.files.text(&self.workspace.join(file))?);
        self.read
            .entry(file.to_owned())
            .or_insert_with(read)
            .as_ref()
    }
}

impl Statements {
    /// `None` if the text is not Rust.
    pub fn read(text: &str) -> Option<Self> {
        let text = trim_bom(text);
        let ranges = ranges_of_file(text)?;
        let mut steps = [&ranges.statements[..], &ranges.closures].concat();
        steps.sort_by_key(|step| step.start);
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(end, _)| end + 1));
        Some(Self {
            text: text.to_owned(),
            line_starts,
            ranges,
            steps,
            owners: owners_in(&Outline::skim(text.to_owned())?),
        })
    }

    /// A digest of the innermost statement there, and of the place in it.
    pub fn name_at(&self, site: &Location) -> Option<String> {
        let start = *self.line_starts.get((site.line as usize).checked_sub(1)?)?;
        let line = self.text[start..].split_inclusive('\n').next()?;
        let column = (site.column? as usize).checked_sub(1)?;
        let at = start + line.char_indices().nth(column)?.0;

        let owner = self.owner(site.line)?;
        let mut named = self.named_in(owner).into_iter();
        let (range, name) = named.rfind(|(range, _)| range.contains(&at))?;
        let calls_before = words(&owner.tokens, &(range.start..at)).len();
        Some(digest([name, calls_before.to_string()], DIGEST_BYTES))
    }

    /// Whether the test that is defined on this line could fail at `line` of this file, or in
    /// another file or at no known place, for more than one of its steps.
    pub fn is_ambiguous(&self, definition: u32, line: Option<u32>) -> bool {
        self.owner(definition).is_some_and(|test| {
            let is_in_the_test = line.is_some_and(|line| test.lines.contains(&line));
            let body = test
                .tokens
                .last()
                .map(std::slice::from_ref)
                .unwrap_or_default();
            let may_repeat =
                flatten(body).any(|tok| tok.is_any(&["for", "while", "loop", "fn", "|", "||"]));
            test.is_function && (may_repeat || !is_in_the_test)
        })
    }

    /// The file, in which each statement of the functions on these lines first says that it has
    /// begun. Those of a test give their names. No line moves.
    pub fn marked(&self, tests: &[u32], helpers: &[u32]) -> String {
        let mut named = BTreeMap::new();
        for (lines, is_a_test) in [(helpers, false), (tests, true)] {
            let functions = lines.iter().filter_map(|&line| self.owner(line));
            for (at, name) in functions.flat_map(|function| self.named_in(function)) {
                named.insert(
                    (at.start, at.end),
                    if is_a_test {
                        name
                    } else {
                        IN_A_HELPER.to_owned()
                    },
                );
            }
        }
        let mut insertions = Vec::new();
        for ((start, end), name) in named {
            // The crate may be `no_std`.
            let mark =
                format!("{{ extern crate std as std_; std_::eprintln!(\"{MARK}{name}\"); }} ");
            if self.ranges.closures.contains(&(start..end)) {
                insertions.extend([(start, format!("{{ {mark}")), (end, " }".to_owned())]);
            } else if !self.ranges.constants.iter().any(|it| it.contains(&start)) {
                insertions.push((start, mark));
            }
        }
        insertions.sort_by_key(|(at, _)| *at);
        let mut text = self.text.clone();
        for (at, inserted) in insertions.into_iter().rev() {
            text.insert_str(at, &inserted);
        }
        text
    }

    /// The innermost item that covers the line.
    fn owner(&self, line: u32) -> Option<&Owner> {
        let begun = self
            .owners
            .partition_point(|owner| *owner.lines.start() <= line);
        let mut begun = self.owners[..begun].iter();
        begun.rfind(|owner| owner.lines.contains(&line))
    }

    /// Statements that read alike are told apart by their order.
    fn named_in(&self, owner: &Owner) -> Vec<(Range<usize>, String)> {
        let Some((first, last)) = owner.tokens.first().zip(owner.tokens.last()) else {
            return Vec::new();
        };
        let before = self
            .steps
            .partition_point(|step| step.start < first.bytes.start);
        let from_there = self.steps[before..].iter();
        let own = from_there.take_while(|step| step.start < last.bytes.end);
        let mut seen: HashMap<String, usize> = HashMap::new();
        let name = |range: &Range<usize>| {
            let text = words(&owner.tokens, range).join(" ");
            let number = *seen
                .entry(text.clone())
                .and_modify(|n| *n += 1)
                .or_default();
            (
                range.clone(),
                digest([text, number.to_string()], DIGEST_BYTES),
            )
        };
        own.map(name).collect()
    }
}

fn owners_in(outline: &Outline) -> Vec<Owner> {
    let mut owners = Vec::new();
    outline.visit(|item, _| {
        if let (Some(first), Some(last)) = (item.whole.first(), item.whole.last())
            && item.kind != ItemKind::Module
        {
            owners.push(Owner {
                is_function: item.kind == ItemKind::Function,
                lines: first.lines.0..=last.lines.1,
                tokens: item.whole.to_vec(),
            });
        }
    });
    owners
}

/// Without those that a formatter adds and removes.
fn words<'a>(tokens: &'a [Tok], bytes: &Range<usize>) -> Vec<&'a str> {
    let within = flatten(tokens).filter(|tok| bytes.contains(&tok.bytes.start));
    let words = within.filter(|tok| !tok.is_any(&[",", ";", "{"]));
    words.map(|tok| tok.text.as_str()).collect()
}

/// The last statement that a marked test began, how often it had begun that one, and how many
/// statements of a helper followed.
pub fn last_statement(output: &str) -> Option<(String, usize, usize)> {
    let names = output
        .lines()
        .filter_map(|line| Some(line.rsplit_once(MARK)?.1));
    let in_helper = names
        .clone()
        .rev()
        .take_while(|it| *it == IN_A_HELPER)
        .count();
    let last = names.clone().rev().nth(in_helper)?;
    Some((
        last.to_owned(),
        names.filter(|it| *it == last).count(),
        in_helper,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of the place that `^` stands before.
    fn name(source: &str) -> Option<String> {
        let before = source.split('^').next().unwrap();
        let site = Location {
            file: String::new(),
            line: before.split('\n').count() as u32,
            column: Some(before.rsplit('\n').next().unwrap().chars().count() as u32 + 1),
        };
        Statements::read(&source.replace('^', ""))?.name_at(&site)
    }

    #[test]
    fn a_name_outlasts_edits_around_its_statement_and_tells_it_from_its_like() {
        let known = name("fn t() { a(1).^unwrap().b().unwrap(); a(1).unwrap().b().unwrap(); }");
        let moved = "// é\nmod m {\r\nfn t() {\n  c(\"é\"); a(1,)\n  .^unwrap().b().unwrap()\n} }";
        assert!(known.is_some());
        assert_eq!(name(moved), known);
        for other in [
            "fn t() { a(1).unwrap().b().^unwrap(); }",
            "fn t() { a(1).unwrap().b().unwrap(); a(1).^unwrap().b().unwrap(); }",
            "fn t() { a(2).^unwrap().b().unwrap(); }",
            "fn t() { ^",
        ] {
            assert_ne!(name(other), known, "{other}");
        }
    }

    #[test]
    fn a_place_tells_the_step_only_in_a_test_that_repeats_nothing() {
        let source = "fn plain() { a(); b(); }\nfn rows() { for x in y { a(x); } }\nfn each() { y.for_each(|x| a(x)) }";
        let file = Statements::read(source).unwrap();
        assert!(!file.is_ambiguous(1, Some(1)));
        assert!(file.is_ambiguous(1, Some(3)) && file.is_ambiguous(1, None));
        assert!(file.is_ambiguous(2, Some(2)) && file.is_ambiguous(3, Some(3)));
    }
}
