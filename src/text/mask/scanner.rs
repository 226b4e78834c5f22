//! The one search that every line goes through, and the closer look that each hint leads to.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::found::Found;
use super::{encodings, fields, names, parts, pem, shapes};
use crate::text::head;

/// A value's first bytes are enough to find it, and keep the automaton small.
const HINT_BYTES: usize = 8;
/// With more literals, the fastest kind of automaton takes milliseconds to build.
const MAX_LITERALS_IN_A_DFA: usize = 250;

/// What the sight of a literal calls for.
#[derive(Clone)]
enum Hint {
    /// Run the pattern at this index of [`shapes::SHAPES`].
    Shape(usize),
    /// See whether this is a secret's name with a value after it.
    Field,
    PrivateKey,
    /// Hide each of these forms of known values that starts here.
    Values(Vec<String>),
}

#[derive(Clone)]
pub struct Scanner {
    literals: AhoCorasick,
    hints: Vec<Hint>,
}

impl Scanner {
    pub fn new(values: &BTreeSet<String>) -> Self {
        let mut table = vec![(pem::HINT, Hint::PrivateKey)];
        table.extend(names::HINTS.iter().map(|&word| (word, Hint::Field)));
        for (index, shape) in shapes::SHAPES.iter().enumerate() {
            table.extend(shape.hints.iter().map(|&hint| (hint, Hint::Shape(index))));
        }
        let mut forms_by_start: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for form in values.iter().flat_map(|value| encodings::forms_of(value)) {
            let start = head(&form, HINT_BYTES).to_ascii_lowercase();
            forms_by_start.entry(start).or_default().push(form);
        }
        for (start, forms) in &mut forms_by_start {
            table.push((start, Hint::Values(std::mem::take(forms))));
        }
        let kind = if table.len() <= MAX_LITERALS_IN_A_DFA {
            AhoCorasickKind::DFA
        } else {
            AhoCorasickKind::ContiguousNFA
        };
        let literals = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(kind))
            .build(table.iter().map(|(literal, _)| literal))
            .expect("short literals are far below the automaton's limits");
        let hints = table.into_iter().map(|(_, hint)| hint).collect();
        Self { literals, hints }
    }

    pub fn scan(&self, line: &str, mut found: Found) -> Found {
        parts::resume(line, &mut found);
        let mut shapes_run = [false; shapes::SHAPES.len()];
        let mut fields_resume = 0;
        for hit in self.literals.find_overlapping_iter(line) {
            let at = hit.start();
            match &self.hints[hit.pattern()] {
                &Hint::Shape(index) if !shapes_run[index] => {
                    shapes_run[index] = true;
                    shapes::find(index, line, &mut found.spans);
                }
                Hint::Field if at >= fields_resume => {
                    fields_resume = fields::read(line, at, &mut found);
                }
                Hint::PrivateKey => found.mentions_private_key = true,
                Hint::Values(forms) => {
                    for form in forms {
                        if line.as_bytes()[at..].starts_with(form.as_bytes()) {
                            found.values.push(at..at + form.len());
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }
}
