//! Tells the definition of an id from a mention of it.
//!
//! What a clause is, by what its id starts:
//!
//! - A heading, after any section number: the heading and its text, up to the next heading of any
//!   level.
//! - A list item: the item, with what is nested in it.
//! - A paragraph: the paragraph; if it ends with a colon, also the list, table or code that
//!   follows.
//! - A paragraph that contains nothing else: the text up to the next clause or heading.
//! - A later line of a paragraph, as in `AUTH-002: …`, after a full sentence or another clause: the
//!   text up to the next such line.
//! - A table's row: the row.
//!
//! These do not define a clause:
//!
//! - an id in running text, a code block, an HTML comment or struck-out text;
//! - an entry of a linked table of contents, or a list item that is only an id;
//! - a sentence about a clause, such as "AUTH-001 was withdrawn";
//! - well-known names such as `UTF-8`, `SHA-256` and `ISO-8601`.
//!
//! An id that is followed by a lower-case word counts only if nothing else defines it more clearly.
//! If it also has no markup, its number must start with 0, or another clause must share its prefix.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Clause;
use super::id::leading_id;
use super::outline::{Block, Kind, Outline};
use crate::model::Location;

/// After an id, these words show a sentence about the clause.
const TALK_ABOUT: &[&str] = &[
    "also", "and", "applies", "are", "covers", "does", "has", "is", "or", "says", "through", "to",
    "was", "were",
];

/// A block that starts with an id.
pub struct Candidate {
    id: String,
    form: Form,
    clause: Clause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The id is a label: `AUTH-001: Passwords …`.
    Label,
    /// The id is set off, but may be a sentence's subject: `**AUTH-001** passwords …`.
    Emphasised,
    /// The id may be any word that starts a sentence: `AUTH-001 passwords …`.
    Plain,
}

struct Start<'a> {
    id: &'a str,
    form: Form,
    block: &'a Block,
    range: Range<usize>,
    /// A paragraph that holds only the id, and so serves as a heading.
    is_title: bool,
}

pub fn candidates(file: &str, markdown: &str) -> Vec<Candidate> {
    let outline = Outline::new(markdown);
    let starts: Vec<Start> = (outline.blocks.iter())
        .filter_map(|block| start_of(block, &outline))
        .collect();
    let headings: Vec<usize> = (outline.blocks.iter())
        .filter(|block| block.kind == Kind::Heading)
        .map(|block| block.range.start)
        .collect();
    let candidate = |(index, start): (usize, &Start)| {
        let from = start.range.start;
        let next_heading = headings.get(headings.partition_point(|&heading| heading <= from));
        let section_end = next_heading.copied().unwrap_or(outline.text.len());
        let end = match starts.get(index + 1) {
            _ if start.block.kind == Kind::Heading => section_end,
            next if start.is_title => next.map_or(section_end, |n| n.range.start.min(section_end)),
            Some(next) if matches!(next.block.kind, Kind::Line(_)) => {
                next.range.start.min(start.range.end)
            }
            _ => start.range.end,
        };
        let words: Vec<&str> = outline.text[from..end].split_whitespace().collect();
        let text = words.join(" ").trim_end_matches([' ', '|']).to_owned();
        let location = Location {
            file: file.to_owned(),
            line: start.block.line.try_into().unwrap_or(u32::MAX),
            column: None,
        };
        Candidate {
            id: start.id.to_owned(),
            form: start.form,
            clause: Clause { text, location },
        }
    };
    starts.iter().enumerate().map(candidate).collect()
}

fn start_of<'a>(block: &'a Block, outline: &'a Outline) -> Option<Start<'a>> {
    let range = match block.kind {
        Kind::Opaque => return None,
        Kind::Line(parent) => block.range.start..outline.blocks[parent].range.end,
        _ => block.range.clone(),
    };
    let mut text = outline.text.get(range.clone())?.trim_start();
    if block.kind == Kind::Heading {
        text = text.trim_start_matches(|c: char| c.is_ascii_digit() || ". §".contains(c));
    }
    let bare = text.strip_prefix(['[', '(']).unwrap_or(text);
    let (id, rest) = leading_id(bare)?;
    let at = range.end - bare.len();
    let is_set_off = bare.len() < text.len() || outline.emphasised.contains(&at);
    let rest = rest.trim_start_matches([']', ')']).trim_start();
    let has_separator = rest.starts_with([':', '-', '–', '—', '|']);
    let is_alone = !rest.contains(char::is_alphanumeric);
    let is_only_links = || {
        let mut letters = rest.char_indices().filter(|(_, c)| c.is_alphanumeric());
        !is_alone && letters.all(|(offset, _)| outline.is_linked(range.end - rest.len() + offset))
    };
    let word = rest.split_whitespace().next().unwrap_or_default();
    let form = match block.kind {
        Kind::Heading => Form::Label,
        _ if outline.is_linked(at) || is_only_links() => return None,
        _ if rest.starts_with([',', ';']) || TALK_ABOUT.contains(&word) => return None,
        Kind::Paragraph if is_alone => Form::Emphasised,
        _ if is_alone => return None,
        // Wrapping can put any mention at the start of a line.
        Kind::Line(parent) => {
            let before = &outline.text[outline.blocks[parent].range.start..range.start];
            let follows_a_clause = before.trim_end().ends_with(['.', ':'])
                || leading_id(before.trim_start_matches('[')).is_some();
            let is_label = has_separator || (is_set_off && rest.starts_with(char::is_uppercase));
            (follows_a_clause && is_label).then_some(Form::Label)?
        }
        _ if !rest.starts_with(char::is_lowercase) => Form::Label,
        _ if is_set_off => Form::Emphasised,
        _ => Form::Plain,
    };
    Some(Start {
        id,
        form,
        block,
        range,
        is_title: is_alone,
    })
}

/// The definitions of each id. A doubtful one counts only where there is no clear one.
pub fn choose(candidates: Vec<Candidate>) -> BTreeMap<String, Vec<Clause>> {
    let mut labelled = BTreeSet::new();
    let mut families: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for Candidate { id, form, .. } in &candidates {
        families.entry(split(id).0).or_default().insert(id);
        labelled.extend((*form == Form::Label).then_some(id));
    }
    let mut clauses: BTreeMap<String, Vec<Clause>> = BTreeMap::new();
    for Candidate { id, form, clause } in &candidates {
        let (family, number) = split(id);
        let is_in_a_series = number.starts_with('0') || families[family].len() > 1;
        let defines = match form {
            Form::Label => true,
            Form::Emphasised => !labelled.contains(id),
            Form::Plain => !labelled.contains(id) && is_in_a_series,
        };
        if defines {
            clauses.entry(id.clone()).or_default().push(clause.clone());
        }
    }
    clauses
}

/// `REQ-NET` and `1.2`.
fn split(id: &str) -> (&str, &str) {
    id.rsplit_once('-').unwrap_or((id, ""))
}
