//! Names the statement at which a test failed, in a way that outlasts edits around it.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};

use super::outline::{ItemKind, Outline};
use super::syntax::statement_ranges_of_file;
use super::token::{Tok, flatten, mentions};
use crate::model::Location;
use crate::text::{digest, trim_bom};

/// What a marked statement prints before its name.
const MARK: &str = "failure-classify: at statement ";
const DIGEST_BYTES: usize = 4;

/// The statements of one file.
pub struct Statements {
    outline: Outline,
    /// Outer ones first.
    ranges: Vec<Range<usize>>,
}

/// The innermost item of a module that covers some line.
struct Owner {
    is_function: bool,
    lines: RangeInclusive<u32>,
    tokens: Vec<Tok>,
}

impl Statements {
    /// `None` if the text is not Rust.
    pub fn read(text: &str) -> Option<Self> {
        let text = trim_bom(text);
        Some(Self {
            ranges: statement_ranges_of_file(text)?,
            outline: Outline::skim(text.to_owned())?,
        })
    }

    /// A digest of the innermost statement there, and of the place in it.
    pub fn name_at(&self, site: &Location) -> Option<String> {
        let mut lines = self.outline.text.split_inclusive('\n');
        let above = lines.by_ref().take((site.line as usize).checked_sub(1)?);
        let start: usize = above.map(str::len).sum();
        let column = (site.column? as usize).checked_sub(1)?;
        let at = start + lines.next()?.char_indices().nth(column)?.0;

        let owner = self.owner(site.line)?;
        let mut named = self.named_in(&owner).into_iter();
        let (range, name) = named.rfind(|(range, _)| range.contains(&at))?;
        let calls_before = words(&owner.tokens, &(range.start..at)).len();
        Some(digest([name, calls_before.to_string()], DIGEST_BYTES))
    }

    /// Whether the test that is defined on this line could fail at `line` of this file, or in
    /// another file or at no known place, for more than one of its steps.
    pub fn is_ambiguous(&self, definition: u32, line: Option<u32>) -> bool {
        self.owner(definition).is_some_and(|test| {
            let is_in_the_test = line.is_some_and(|line| test.lines.contains(&line));
            let repeats = mentions(&test.tokens, &["for", "while", "loop", "for_each"]);
            test.is_function && (repeats || !is_in_the_test) && self.named_in(&test).len() > 1
        })
    }

    /// The file, in which each statement of the tests on these lines first prints its name. No line moves.
    pub fn marked(&self, definitions: impl Iterator<Item = u32>) -> String {
        let tests = definitions.filter_map(|line| self.owner(line));
        let named = tests.flat_map(|test| self.named_in(&test));
        let marks: BTreeMap<_, _> = named.map(|(range, name)| (range.start, name)).collect();
        let mut text = self.outline.text.clone();
        for (at, name) in marks.into_iter().rev() {
            // The crate may be `no_std`.
            let mark =
                format!("{{ extern crate std as std_; std_::eprintln!(\"{MARK}{name}\"); }} ");
            text.insert_str(at, &mark);
        }
        text
    }

    fn owner(&self, line: u32) -> Option<Owner> {
        let mut owner = None;
        self.outline.visit(|item, _| {
            if let (Some(first), Some(last)) = (item.whole.first(), item.whole.last())
                && (first.lines.0..=last.lines.1).contains(&line)
                && item.kind != ItemKind::Module
            {
                owner = Some(Owner {
                    is_function: item.kind == ItemKind::Function,
                    lines: first.lines.0..=last.lines.1,
                    tokens: item.whole.to_vec(),
                });
            }
        });
        owner
    }

    /// Statements that read alike are told apart by their order.
    fn named_in(&self, owner: &Owner) -> Vec<(Range<usize>, String)> {
        let Some((first, last)) = owner.tokens.first().zip(owner.tokens.last()) else {
            return Vec::new();
        };
        let bytes = first.bytes.start..last.bytes.end;
        let mut seen: HashMap<String, usize> = HashMap::new();
        let own = self.ranges.iter().filter(|it| bytes.contains(&it.start));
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

/// Without those that a formatter adds and removes.
fn words<'a>(tokens: &'a [Tok], bytes: &Range<usize>) -> Vec<&'a str> {
    let within = flatten(tokens).filter(|tok| bytes.contains(&tok.bytes.start));
    let words = within.filter(|tok| !tok.is_any(&[",", ";", "{"]));
    words.map(|tok| tok.text.as_str()).collect()
}

/// The last statement that a marked test began, and how often it had begun that one.
pub fn last_statement(output: &str) -> Option<(String, usize)> {
    let names = output
        .lines()
        .filter_map(|line| Some(line.rsplit_once(MARK)?.1));
    let last = names.clone().next_back()?;
    Some((last.to_owned(), names.filter(|it| *it == last).count()))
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
    fn a_place_tells_the_step_only_in_a_test_that_has_no_loop() {
        let source =
            "fn plain() { a(); b(); }\nfn rows() { for x in y { a(x); } }\nfn one() { a() }";
        let file = Statements::read(source).unwrap();
        assert!(!file.is_ambiguous(1, Some(1)));
        assert!(file.is_ambiguous(1, Some(3)) && file.is_ambiguous(1, None));
        assert!(file.is_ambiguous(2, Some(2)));
        assert!(!file.is_ambiguous(3, None));
    }
}
