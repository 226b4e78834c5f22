//! Finds the example that a doctest's name stands for.
//!
//! The line in the name is not always the example's. Rustdoc may count from where an item's
//! documentation begins, through any included file, and for a macro from where it is called.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::doctests;
use super::example::{Example, Line};
use crate::model::{DoctestName, Files};
use crate::text::{normalize, pattern, starts_with_any, trim_bom, with_slashes};

/// The examples of one file, and of those that it includes as documentation.
pub struct Examples(Vec<Entry>);

struct Entry {
    example: Example,
    /// The lines by which rustdoc may name it.
    numbers: Vec<u32>,
    /// The first line of the item that it documents. `None` if that is the module around it.
    item: Option<String>,
}

impl Entry {
    fn may_be_of(&self, name: &str) -> bool {
        let line = self.item.as_deref().unwrap_or_default();
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        self.is_named_by_a_macro() || words.any(|word| word == name)
    }

    fn is_named_by_a_macro(&self) -> bool {
        self.item.as_ref().is_some_and(|line| line.contains('$'))
    }
}

/// All of one item's documentation.
#[derive(Default)]
struct Docs {
    /// Where it begins, or else where each call is of the macro that it is in.
    starts: Vec<u32>,
    is_inner: bool,
    lines: Vec<DocLine>,
}

struct DocLine {
    file: String,
    number: u32,
    /// How many characters of the file's line come before the text.
    margin: usize,
    text: String,
}

impl Examples {
    pub fn read(file: &str, files: &dyn Files) -> Self {
        let mut found = Self(Vec::new());
        if file.ends_with(".md") {
            let lines = markdown(file, files);
            let docs = Docs {
                starts: Vec::new(),
                is_inner: true,
                lines,
            };
            found.add(file, docs, "");
        } else {
            found.read_rust(file, files);
        }
        found
    }

    /// `None` unless exactly one fits.
    pub fn named(&self, name: DoctestName<'_>) -> Option<&Example> {
        let mut fitting =
            Vec::from_iter(self.0.iter().filter(|it| it.numbers.contains(&name.line)));
        let item = name.path().rsplit("::").next().unwrap_or_default();
        if item.is_empty() {
            fitting.retain(|it| it.item.is_none());
        } else if fitting.len() > 1 {
            fitting.retain(|it| it.may_be_of(item));
            // A macro may give an item any name, so one that is spelled out comes first.
            if fitting.iter().any(|it| !it.is_named_by_a_macro()) {
                fitting.retain(|it| !it.is_named_by_a_macro());
            }
        }
        match fitting[..] {
            [only] => Some(&only.example),
            _ => None,
        }
    }

    fn read_rust(&mut self, file: &str, files: &dyn Files) {
        let text = files.text(file.as_ref()).unwrap_or_default();
        let source = Vec::from_iter(trim_bom(&text).lines());
        let mut docs = Docs::default();
        let mut index = 0;
        while let Some(line) = source.get(index) {
            let code = line.trim_start();
            let (lines, length) = fragment(file, &source, index, files);
            if !lines.is_empty() {
                let is_inner = starts_with_any(code, &["//!", "/*!", "#!"]);
                if docs.is_inner != is_inner {
                    self.add(file, std::mem::take(&mut docs), "");
                }
                if docs.lines.is_empty() {
                    (docs.starts, docs.is_inner) = (starts(&source, index), is_inner);
                }
                docs.lines.extend(lines);
            } else if !code.is_empty() && !starts_with_any(code, &["#[", "#![", "//"]) {
                self.add(file, std::mem::take(&mut docs), code);
            }
            index += length;
        }
        self.add(file, docs, "");
    }

    fn add(&mut self, file: &str, docs: Docs, item: &str) {
        let texts = docs.lines.iter().map(|line| line.text.clone());
        for doctest in doctests::find(&Vec::from_iter((0..).zip(texts))) {
            let (first, last) = doctest.lines.into_inner();
            let lines = docs.lines.get(first as usize..=last as usize);
            let Some((fence, rest)) = lines.and_then(<[_]>::split_first) else {
                continue;
            };
            let mut numbers = Vec::from_iter(docs.starts.iter().map(|start| start + first));
            if fence.file == file {
                numbers.push(fence.number);
            }
            self.0.push(Entry {
                example: Example {
                    file: fence.file.clone(),
                    fence: fence.number,
                    body: body(fence, rest).unwrap_or_default(),
                },
                numbers,
                item: (!docs.is_inner).then(|| item.to_owned()),
            });
        }
    }
}

/// The documentation that begins at this index, if any, and how many of the file's lines it takes.
fn fragment(file: &str, source: &[&str], index: usize, files: &dyn Files) -> (Vec<DocLine>, usize) {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^#!?\[.*\bdoc *= *include_str!\("([^"]+)"\)"#));
    // `text` is the end of that line.
    let doc_line = |index: usize, text: &str| DocLine {
        file: file.to_owned(),
        number: index as u32 + 1,
        margin: source[index].chars().count() - text.chars().count(),
        text: text.to_owned(),
    };
    let code = source[index].trim_start();
    if let Some(found) = INCLUDE.captures(code) {
        let included = Path::new(file).with_file_name(&found[1]);
        return (markdown(&plain_path(&included), files), 1);
    }
    if starts_with_any(code, &["///", "//!"]) && !code.starts_with("////") {
        return (vec![doc_line(index, &code[3..])], 1);
    }
    if !starts_with_any(code, &["/**", "/*!"]) || code.contains("*/") {
        return (Vec::new(), 1);
    }
    let inside = source[index + 1..]
        .iter()
        .take_while(|it| !it.contains("*/"));
    let comment = Vec::from_iter([&code[3..]].into_iter().chain(inside.copied())).join("\n");
    let mut lines = Vec::new();
    for (index, text) in (index..).zip(doctests::lines_of_comment(&comment)) {
        lines.push(doc_line(index, text));
    }
    let length = lines.len() + 1;
    // Rustdoc does not count a line that only opens the comment.
    if code[3..].trim().is_empty() {
        lines.remove(0);
    }
    (lines, length)
}

/// Without the `..` through which rustdoc names an included file.
pub fn plain_path(file: &Path) -> String {
    with_slashes(&normalize(file).to_string_lossy())
}

fn markdown(file: &str, files: &dyn Files) -> Vec<DocLine> {
    let text = files.text(file.as_ref()).unwrap_or_default();
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(trim_bom(&text).lines()) {
        lines.push(DocLine {
            file: file.to_owned(),
            number,
            margin: 0,
            text: text.to_owned(),
        });
    }
    lines
}

/// See [`Docs::starts`]. Indentation tells what is in a macro.
fn starts(source: &[&str], index: usize) -> Vec<u32> {
    let mut depth = indent(source[index]);
    for line in source[..index].iter().rev() {
        if depth == 0 {
            break;
        }
        if line.trim().is_empty() || indent(line) >= depth {
            continue;
        }
        depth = indent(line);
        if let Some(rest) = line.trim_start().strip_prefix("macro_rules! ") {
            let call = format!("{}!", rest.split([' ', '{', '(']).next().unwrap_or(rest));
            let numbered = (1..).zip(source);
            let calls = numbered.filter(|(_, line)| line.trim_start().starts_with(&call));
            return calls.map(|(number, _)| number).collect();
        }
    }
    vec![index as u32 + 1]
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The code below a fence. `None` if a part of it is written elsewhere, as by `#[doc = concat!(…)]`.
fn body(fence: &DocLine, rest: &[DocLine]) -> Option<Vec<Line>> {
    if !starts_with_any(fence.text.trim_start(), &["```", "~~~"]) {
        return None;
    }
    let mut body = Vec::new();
    for (number, line) in (fence.number + 1..).zip(rest) {
        if line.file != fence.file || line.number != number {
            return None;
        }
        let code = &line.text[indent(&fence.text).min(indent(&line.text))..];
        // Rustdoc takes the mark off a hidden line, and the indentation before it.
        let code = code.trim_start().strip_prefix("# ").unwrap_or(code);
        body.push(Line {
            code: code.to_owned(),
            margin: line.margin + line.text.chars().count() - code.chars().count(),
        });
    }
    body.pop_if(|last| starts_with_any(last.code.trim_start(), &["```", "~~~"]));
    Some(body)
}
