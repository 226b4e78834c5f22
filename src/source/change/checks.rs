//! Compares a function or doctest with its former self, statement by statement.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use similar::{Algorithm, DiffTag};

use super::Change;
use super::lines::words;
use super::nodes::{Node, NodeTree};
use crate::source::doctests::{self, Doctest};
use crate::source::paths::is_rust;
use crate::source::syntax::statement_ranges;
use crate::text::compare;

/// What a change did to one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestEdit {
    /// Its tokens and doc comment are as they were, or that cannot be told.
    Untouched,
    /// The base has no such test.
    New,
    /// The base has it in another form.
    Edited,
}

/// A statement's tokens, without those of the statements inside it.
type Words = Vec<String>;

pub struct History {
    pub is_doctest: bool,
    old: Option<Vec<Words>>,
    new: Vec<Words>,
    /// The lines of each new statement.
    lines: Vec<RangeInclusive<u32>>,
    docs_differ: bool,
}

impl History {
    /// Of the doctest or outermost function that covers a line of the new version.
    pub fn new(change: &Change, file: &Path, line: u32) -> Option<Self> {
        if !is_rust(file) {
            let [old, new] = [&change.base, &change.new].map(|version| {
                let text = version.files.text(file).unwrap_or_default();
                let lines = (1..=u32::MAX).zip(text.lines().map(str::to_owned));
                doctests::find(&Vec::from_iter(lines))
            });
            return Self::of_doctest(old.iter().collect(), new.iter().collect(), line);
        }
        let new = change.new.tree(file)?;
        let old = change.former_tree(file)?;
        let twin = |node: &Node| {
            let namesakes = || old.nodes_named(&node.key.path);
            (namesakes().find(|old| old.key == node.key)).or_else(|| namesakes().next())
        };
        let documents_line = |node: &&Node| node.doctests().any(|one| one.lines.contains(&line));
        if let Some(owner) = new.nodes_at(line).find(documents_line) {
            // A renamed item is known by its examples.
            let has_its_examples = |old: &&Node| {
                let is_gone = new.nodes_named(&old.key.path).next().is_none();
                is_gone && examples(old).eq(examples(owner))
            };
            let former = twin(owner).or_else(|| old.nodes.iter().find(has_its_examples));
            let old = former.into_iter().flat_map(Node::doctests);
            return Self::of_doctest(old.collect(), owner.doctests().collect(), line);
        }
        let mut nodes = new.nodes_at(line);
        let function = nodes.find(|node| node.is_function() && node.lines().contains(&line))?;
        let former = twin(function);
        let (words, lines) = statements(&new, function);
        Some(Self {
            is_doctest: false,
            old: former.map(|former| statements(&old, former).0),
            new: words,
            lines,
            docs_differ: former.is_some_and(|former| !prose(former).eq(prose(function))),
        })
    }

    /// Doctests have no names, so those of one item are paired as a function's statements are.
    fn of_doctest(old: Vec<&Doctest>, new: Vec<&Doctest>, line: u32) -> Option<Self> {
        let index = new.iter().position(|one| one.lines.contains(&line))?;
        let code = |doctest: &&Doctest| -> Vec<Words> {
            doctest.code.iter().map(|(_, text)| words(text)).collect()
        };
        let flat = |all: &[&Doctest]| Vec::from_iter(all.iter().map(|one| code(one).concat()));
        let origin = origins(&flat(&old), &flat(&new))[index];
        Some(Self {
            is_doctest: true,
            old: origin.map(|origin| code(&old[origin])),
            new: code(&new[index]),
            lines: Vec::from_iter(new[index].code.iter().map(|&(line, _)| line..=line)),
            docs_differ: false,
        })
    }

    pub fn edit(&self) -> TestEdit {
        match &self.old {
            None => TestEdit::New,
            Some(old) if self.docs_differ || old.concat() != self.new.concat() => TestEdit::Edited,
            Some(_) => TestEdit::Untouched,
        }
    }

    /// Whether it has more statements, and all the old ones in their order.
    pub fn only_gained(&self) -> bool {
        let old = self.old.as_deref().unwrap_or_default();
        let mut new = self.new.iter();
        self.new.len() > old.len() && old.iter().all(|old| new.any(|new| new == old))
    }

    /// Whether the innermost statement on that line is new, and takes the place of no old one.
    pub fn added_statement_at(&self, line: u32) -> bool {
        let origins = origins(self.old.as_deref().unwrap_or_default(), &self.new);
        let innermost = self.lines.iter().rposition(|lines| lines.contains(&line));
        innermost.is_some_and(|index| origins[index].is_none())
    }
}

/// The lines of code in its doctests.
fn examples(node: &Node) -> impl Iterator<Item = &String> {
    let lines = node.doctests().flat_map(|doctest| &doctest.code);
    lines.map(|(_, text)| text)
}

fn prose(node: &Node) -> impl Iterator<Item = &str> {
    let lines = node.docs.iter().flat_map(|docs| &docs.lines);
    lines.flat_map(|(_, text)| text.split_whitespace())
}

/// A function's attributes and signature, then its statements at every depth.
fn statements(tree: &NodeTree, function: &Node) -> (Vec<Words>, Vec<RangeInclusive<u32>>) {
    let body = function.body.unwrap_or(function.bytes.end);
    let block = format!("{{{}", tree.slice(&(body..function.bytes.end)));
    let within = statement_ranges(&block).into_iter().flatten();
    let within = within
        .map(|bytes| (body + bytes.start).saturating_sub(1)..(body + bytes.end).saturating_sub(1));
    let ranges = Vec::from_iter([function.bytes.clone()].into_iter().chain(within));
    let mut statements = BTreeMap::<usize, (Words, RangeInclusive<u32>)>::new();
    for token in tree.tokens_in(&function.bytes) {
        let started = ranges.partition_point(|bytes| bytes.start <= token.bytes.start);
        let owner =
            (ranges[..started].iter()).rposition(|bytes| bytes.contains(&token.bytes.start));
        let owner = owner.unwrap_or(0);
        let empty = (Words::new(), token.lines.0..=token.lines.0);
        let (words, lines) = statements.entry(owner).or_insert(empty);
        *lines = *lines.start()..=token.lines.0;
        // A last statement gains a semicolon when another is put after it.
        if token.text != ";" || token.bytes.start + 1 != ranges[owner].end {
            words.push(token.text.clone());
        }
    }
    statements.into_values().unzip()
}

/// For each new statement, the old one that it keeps, moves or replaces.
fn origins(old: &[Words], new: &[Words]) -> Vec<Option<usize>> {
    let mut origins = vec![None; new.len()];
    let mut removed = Vec::new();
    for operation in compare(Algorithm::Myers, old, new) {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            from.zip(to).for_each(|(from, to)| origins[to] = Some(from));
        } else {
            removed.extend(from.map(|from| (from, to.clone())));
        }
    }
    removed.retain(|&(from, _)| {
        let moved = (0..new.len()).find(|&to| origins[to].is_none() && new[to] == old[from]);
        moved.map(|to| origins[to] = Some(from)).is_none()
    });
    for (from, hunk) in removed {
        let free = hunk.rev().filter(|&to| origins[to].is_none());
        if let Some(to) = free.min_by_key(|&to| distance(&old[from], &new[to])) {
            origins[to] = Some(from);
        }
    }
    origins
}

/// How many tokens must be removed or added to turn one statement into the other.
fn distance(old: &Words, new: &Words) -> usize {
    let operations = compare(Algorithm::Myers, old, new);
    (operations.iter().map(|operation| operation.as_tag_tuple()))
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, removed, added)| removed.len() + added.len())
        .sum()
}
