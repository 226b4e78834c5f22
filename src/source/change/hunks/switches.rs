//! One version of the files in which hunks are undone at run time, so that one build tries them all.
//!
//! Each function that a hunk is in gets its former bodies beside its own, and a variable chooses
//! among them. The function also leaves a note when it is first called.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use super::{Hunk, Splice, number, spliced};
use crate::model::{Edits, Files, Line};
use crate::source::change::nodes::{Node, NodeTree};
use crate::source::paths::is_rust;

/// Lists the switches that are on, each between commas: `,3,7,`.
pub const SWITCHES_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_SWITCHES";
/// Names a folder. Each function that is called creates a file there, named by its number.
pub const CALLS_VARIABLE: &str = "CARGO_FAILURE_CLASSIFY_CALLS";

/// The host may deny what the added code is warned of.
const QUIET: &str = "#[allow(unused, unused_qualifications, deprecated)] ";

/// A function that the change has edited.
pub struct Function {
    file: PathBuf,
    /// For people: `Type::method`.
    pub label: String,
    /// The indices of the hunks in it.
    pub hunks: Vec<usize>,
    /// Where it starts in its file, and where its body does, just after the brace.
    start: usize,
    body: Range<usize>,
    /// False once its note has been seen not to compile.
    pub leaves_a_note: bool,
    /// Its lines in the files that were last written.
    lines: Option<RangeInclusive<u32>>,
}

/// One other body of a function.
pub struct Switch {
    pub function: usize,
    /// The hunks that it undoes.
    pub hunks: Vec<usize>,
    body: String,
    /// False if it is known not to compile.
    pub compiles: bool,
    lines: Option<RangeInclusive<u32>>,
}

/// Functions and switches are known by their indices here.
#[derive(Default)]
pub struct Switchboard {
    pub functions: Vec<Function>,
    pub switches: Vec<Switch>,
}

impl Switchboard {
    /// For the `chosen` ones of the hunks that lead to `files`. Each gets a switch, and so do those of
    /// one function together, unless the function's signature would change.
    pub fn new(files: &dyn Files, hunks: &[Hunk], chosen: &[usize]) -> Self {
        let mut by_file: BTreeMap<&PathBuf, Vec<usize>> = BTreeMap::new();
        for &index in chosen {
            if is_rust(&hunks[index].file) {
                by_file.entry(&hunks[index].file).or_default().push(index);
            }
        }
        let declared: BTreeSet<&str> = hunks
            .iter()
            .flat_map(|hunk| &hunk.declares)
            .map(String::as_str)
            .collect();
        let mut board = Self::default();
        for (file, chosen) in by_file {
            let Some(tree) = files.text(file).and_then(NodeTree::parse) else {
                continue;
            };
            let first_switch = board.switches.len();
            for node in tree
                .nodes
                .iter()
                .filter(|node| can_be_switched(&tree, node))
            {
                let mut own = chosen.clone();
                own.retain(|&index| {
                    !hunks[index].splices().is_empty() && hunks[index].touches(&node.lines())
                });
                if !own.is_empty() {
                    board.add(file, &tree, node, hunks, own);
                }
            }
            // It takes no build to see that a body cannot use what the change has taken away.
            let present: BTreeSet<&str> = tree
                .tokens
                .iter()
                .map(|token| token.text.as_str())
                .collect();
            let is_gone = |word: &str| declared.contains(word) && !present.contains(word);
            for switch in &mut board.switches[first_switch..] {
                let mut words = switch.hunks.iter().flat_map(|&index| &hunks[index].words);
                switch.compiles = !words.any(|word| is_gone(word));
            }
        }
        board
    }

    fn add(&mut self, file: &Path, tree: &NodeTree, node: &Node, hunks: &[Hunk], own: Vec<usize>) {
        let Some(body) = body_of(tree, node) else {
            return;
        };
        let mut sets: Vec<Vec<usize>> = own.iter().map(|&index| vec![index]).collect();
        if own.len() > 1 {
            sets.push(own.clone());
        }
        for set in sets {
            let splices: Vec<&Splice> = set
                .iter()
                .flat_map(|&index| hunks[index].splices())
                .collect();
            if let Some(body) = body_without(tree, node, &splices) {
                self.switches.push(Switch {
                    function: self.functions.len(),
                    hunks: set,
                    body,
                    compiles: true,
                    lines: None,
                });
            }
        }
        self.functions.push(Function {
            file: file.to_owned(),
            label: tree.label(node),
            hunks: own,
            start: node.bytes.start,
            body,
            leaves_a_note: true,
            lines: None,
        });
    }

    /// The edits to `files` that put in all that is not known to fail to compile.
    pub fn write(&mut self, files: &dyn Files) -> Edits {
        let mut by_file: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        for (index, function) in self.functions.iter_mut().enumerate() {
            function.lines = None;
            if function.leaves_a_note {
                by_file
                    .entry(function.file.clone())
                    .or_default()
                    .push(index);
            }
        }
        let mut edits = Edits::new();
        for (file, functions) in by_file {
            let source = files.text(&file).unwrap_or_default();
            let mut out = Writer::default();
            let mut done = 0;
            for index in functions {
                let Function { start, body, .. } = &self.functions[index];
                let (start, body) = (*start, body.clone());
                let part = |range| source.get::<Range<usize>>(range).unwrap_or_default();
                out.push(part(done..start));
                let first = out.line();
                out.push(QUIET);
                out.push(part(start..body.start));
                self.write_body(index, part(body.clone()), &mut out);
                self.functions[index].lines = Some(first..=out.line());
                done = body.end;
            }
            out.push(source.get(done..).unwrap_or_default());
            edits.insert(file, Some(out.text.into_bytes()));
        }
        edits
    }

    fn write_body(&mut self, function: usize, own_body: &str, out: &mut Writer) {
        let mut numbers = Vec::new();
        for (index, switch) in self.switches.iter().enumerate() {
            if switch.function == function && switch.compiles {
                numbers.push(index);
            }
        }
        out.push(&format!(" match {} {{\n", chooser(function, &numbers)));
        for index in numbers {
            let first = out.line();
            out.push(&format!(
                "{} => {{{}}}",
                index + 2,
                self.switches[index].body
            ));
            self.switches[index].lines = Some(first..=out.line());
            out.push("\n");
        }
        out.push(&format!("_ => {{{own_body}}} }} "));
    }

    /// Gives up the switch that has this error, or else its whole function. False if it is in neither.
    pub fn give_up_at(&mut self, place: &Line) -> bool {
        let holds = |lines: &Option<RangeInclusive<u32>>| {
            (lines.as_ref()).is_some_and(|lines| lines.contains(&place.number))
        };
        let is_there = |function: &Function| function.file == place.file && holds(&function.lines);
        let Some(function) = self.functions.iter().position(is_there) else {
            return false;
        };
        let mut own = self.switches.iter_mut();
        match own.find(|switch| switch.function == function && holds(&switch.lines)) {
            Some(switch) => switch.compiles = false,
            None => self.functions[function].leaves_a_note = false,
        }
        true
    }

    /// Whether the switch is in the files that [`Self::write`] gives.
    pub fn has(&self, switch: usize) -> bool {
        let switch = &self.switches[switch];
        switch.compiles && self.functions[switch.function].leaves_a_note
    }
}

/// The value of [`SWITCHES_VARIABLE`] that turns these on.
pub fn turning_on(switches: &[usize]) -> String {
    let numbers: String = switches.iter().map(|number| format!("{number},")).collect();
    format!(",{numbers}")
}

/// An expression for the function's choice of a body: 1 for its own, or else a switch's number plus 2.
/// It must compile in any edition, and without `std` in scope.
fn chooser(function: usize, switches: &[usize]) -> String {
    let mut code = format!(
        "{{ extern crate std as fc_std; \
         static FC_CHOICE: fc_std::sync::atomic::AtomicUsize = fc_std::sync::atomic::AtomicUsize::new(0); \
         let fc_order = fc_std::sync::atomic::Ordering::SeqCst; \
         if FC_CHOICE.load(fc_order) == 0 {{ \
         let fc_read = |fc_name: &str| fc_std::env::var(fc_name).unwrap_or_default(); \
         let (fc_on, fc_calls) = (fc_read({SWITCHES_VARIABLE:?}), fc_read({CALLS_VARIABLE:?})); \
         if !fc_calls.is_empty() {{ \
         fc_std::fs::File::create(fc_std::path::Path::new(&fc_calls).join(\"{function}\")).ok(); }} \
         FC_CHOICE.store("
    );
    for switch in switches {
        code += &format!(
            "if fc_on.contains(\",{switch},\") {{ {} }} else ",
            switch + 2
        );
    }
    code + "{ 1 }, fc_order); } FC_CHOICE.load(fc_order) }"
}

/// A constant function cannot read a variable, and an allocator's would call itself to do so.
fn can_be_switched(tree: &NodeTree, node: &Node) -> bool {
    let mut before_name = tree.header(node).iter().take_while(|token| !token.is("fn"));
    let parent = &tree.nodes[node.parent];
    let is_nested =
        parent.key.path.contains("/Function ") || parent.key.path.contains("/Constant ");
    node.is_function()
        && !is_nested
        && !before_name.any(|token| token.is("const"))
        && !parent.key.path.contains("GlobalAlloc")
}

/// What is between the function's braces, after any inner attributes.
fn body_of(tree: &NodeTree, node: &Node) -> Option<Range<usize>> {
    let closing = tree.tokens_in(&node.bytes).last()?;
    let start = node.body?;
    (closing.is("}") && start <= closing.bytes.start).then_some(start..closing.bytes.start)
}

/// The function's body with these splices undone. `None` if that alters more than its body.
fn body_without(tree: &NodeTree, node: &Node, splices: &[&Splice]) -> Option<String> {
    let (first, last) = (node.lines.0 as usize - 1, node.lines.1 as usize);
    let mut moved = Vec::new();
    for splice in splices {
        if splice.lines.start < first || splice.lines.end > last {
            return None;
        }
        moved.push(Splice {
            lines: splice.lines.start - first..splice.lines.end - first,
            old: splice.old.clone(),
        });
    }
    let lines: String = tree
        .text
        .split_inclusive('\n')
        .take(last)
        .skip(first)
        .collect();
    let former = NodeTree::parse(spliced(&lines, &moved.iter().collect::<Vec<_>>()))?;
    let mut items = former.nodes.iter().skip(1).filter(|item| item.parent == 0);
    let (Some(function), None) = (items.next(), items.next()) else {
        return None;
    };
    let signature = |tree: &NodeTree, node: &Node| -> Vec<String> {
        let tokens = tree.header(node).iter().skip_while(|token| !token.is("fn"));
        tokens.map(|token| token.text.clone()).collect()
    };
    if signature(&former, function) != signature(tree, node) {
        return None;
    }
    Some(former.slice(&body_of(&former, function)?).to_owned())
}

/// Text that knows which line it has come to.
#[derive(Default)]
struct Writer {
    text: String,
    line_ends: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.text += text;
        self.line_ends += text.matches('\n').count();
    }

    fn line(&self) -> u32 {
        number(self.line_ends + 1)
    }
}
