//! Finds the things on the machine that a failure's own error and markers name.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Failure;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    Variable(String),
    Program(String),
    File(String),
    Disk,
    TimeZone,
    Locale,
}

/// Words that patterns for a program's name also catch.
const NOT_NAMES: &[&str] = &[
    "a",
    "an",
    "binary",
    "child",
    "command",
    "error",
    "executable",
    "is",
    "it",
    "not",
    "process",
    "program",
    "server",
    "sh",
    "task",
    "the",
    "thread",
    "was",
    "worker",
];

/// Stand-ins used in the patterns below.
const PARTS: &[(&str, &str)] = &[
    ("<var>", r"\b([A-Z][A-Z0-9_]+)\b"),
    ("<long_var>", r"\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b"),
    ("<program>", r"([\w./+-]*[\w+])"),
    ("<q>", r#"(?:\\?["'`])"#),
    (
        "<absent>",
        r"(?:No such file|NotFound|cannot find the (?:file|path)|program not found)",
    ),
];

const VARIABLES: &[&str] = &[
    r"(?i:env(?:ironment)?[ _]?var(?:iable)?):? <q>?\$?<var>",
    r"<var><q>? (?i:env(?:ironment)?[ _]?var)",
    r"<long_var><q>? (?:(?:must|should|needs to|has to) be set|(?:is )?(?:not set|unset|not defined))",
    r"^<var><q>? (?:must be set|(?:is )?not set)",
    r"<long_var>.*(?:\bNotPresent\b|environment variable not found)",
    r"^<var>: (?:NotPresent\b|environment variable not found)",
];
const PROGRAMS: &[&str] = &[
    r"\b(?i:spawn|launch)(?:ing)? <program>: .*<absent>",
    r"\b(?i:spawn|launch|run|exec|execute|start|invoke)(?:n?ing)? (?:process |command )?<q><program>[^:]*:.*<absent>",
    r"\b(git|docker|podman|node|npm|python3?|java|clang|gcc|cmake|protoc|ffmpeg|openssl|rustfmt|bash|curl|ssh)(?: \w+){0,3}: (?:Os \{ code: 2,|No such file)",
    r"<program>: command not found|\bsh: (?:\d+: )?<program>: not found",
    r"<program><q>? (?:is |was )?(?:not found|not|must be|should be) (?:in|on) (?:your |the )?\$?PATH\b",
    r"\b[Ii]s <q>?<program><q>? installed\?",
    r"<program><q>? (?:must be|should be|is not) installed",
    r"Could not find `(protoc)`",
];
const MARKED_VARIABLES: &[&str] = &[
    r"^[\w:]*env\w*!?\((.*)\)",
    r"^#\[test_with::env\(([^)]*)\)",
    r#"\bignore = "(?:[Nn]eeds|[Rr]equires|[Ss]et) [^"]*?<long_var>"#,
];
const MARKED_PROGRAMS: &[&str] = &[
    r"^[\w:]*_(?:program|command|binary|executable|tool)!?\((.*)\)",
    r"^#\[test_with::executable\(([^)]*)\)",
    r#"\bignore = "(?:[Nn]eeds|[Rr]equires) `?<program>`? (?:(?:on|in) PATH|installed)"#,
];
const MARKED_FILES: &[&str] = &[
    r"^[\w:]*_(?:file|path)!?\((.*)\)",
    r"^#\[test_with::(?:file|path)\(([^)]*)\)",
];

struct Patterns {
    variables: Vec<Regex>,
    programs: Vec<Regex>,
    marked_variables: Vec<Regex>,
    marked_programs: Vec<Regex>,
    marked_files: Vec<Regex>,
    file_trouble: Regex,
    word: Regex,
    file_name: Regex,
    topics: [(Regex, Thing); 3],
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let one = |pattern: &str| {
        let expand = |pattern: String, (name, part): &(&str, &str)| pattern.replace(name, part);
        Regex::new(&PARTS.iter().fold(pattern.to_owned(), expand)).expect("the pattern is valid")
    };
    let all = |patterns: &[&str]| patterns.iter().copied().map(one).collect();
    Patterns {
        variables: all(VARIABLES),
        programs: all(PROGRAMS),
        marked_variables: all(MARKED_VARIABLES),
        marked_programs: all(MARKED_PROGRAMS),
        marked_files: all(MARKED_FILES),
        file_trouble: one(
            r"<absent>|does not exist|(?i:(?:file|fixture).*(?:not found|missing)|missing (?:file|fixture))",
        ),
        word: one(
            r#"["`]((?:[A-Za-z]:)?[\w.~-]*[/\\][^"`\n:]*)["`]|"([\w .-]+[/\\][^"\n:]*)":|([^\s"'`(){}\[\],;=]+)"#,
        ),
        file_name: one(r"^(?:(?:[A-Za-z]:)?[^:]*[/\\][^:]*[^:/\\]/?|[\w.-]*\.[a-z][a-z0-9]{1,6})$"),
        topics: [
            (
                one(
                    r"No space left|StorageFull|\bENOSPC\b|not enough space on the disk|disk (?:is )?full",
                ),
                Thing::Disk,
            ),
            (
                one(r"(?i:time ?zone)|\bTZ\b|zoneinfo|/etc/localtime"),
                Thing::TimeZone,
            ),
            (
                one(r"(?i:\blocales?\b)|\bLC_[A-Z]+\b|\bLANG\b"),
                Thing::Locale,
            ),
        ],
    }
});

/// Each thing once, the error's before the markers'.
pub fn things(failure: &Failure) -> Vec<Thing> {
    let error = &failure.error.trusted;
    let mut all = Vec::new();
    all.extend(captured(&PATTERNS.variables, error).map(|name| Thing::Variable(name.into())));
    let programs: Vec<&str> = captured(&PATTERNS.programs, error)
        .filter(|name| !NOT_NAMES.contains(&name.to_lowercase().as_str()))
        .collect();
    all.extend(programs.iter().map(|&name| Thing::Program(name.into())));
    // What a missing program was to read or write is beside the point.
    if programs.is_empty() && PATTERNS.file_trouble.is_match(error) {
        all.extend(paths(error).map(Thing::File));
    }
    let topics = PATTERNS.topics.iter();
    let raised = topics.filter(|(words, _)| words.is_match(error));
    all.extend(raised.map(|(_, topic)| topic.clone()));
    for marker in &failure.markers {
        all.extend(arguments(&PATTERNS.marked_variables, marker).map(Thing::Variable));
        all.extend(arguments(&PATTERNS.marked_programs, marker).map(Thing::Program));
        all.extend(arguments(&PATTERNS.marked_files, marker).map(Thing::File));
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|thing| seen.insert(thing.clone()));
    all
}

fn captured<'a>(patterns: &'a [Regex], text: &'a str) -> impl Iterator<Item = &'a str> {
    (patterns.iter())
        .flat_map(move |pattern| pattern.captures_iter(text))
        .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
}

/// The names among a marker's arguments. In a guard, a bare word is a constant and not a name.
fn arguments<'a>(patterns: &'a [Regex], marker: &'a str) -> impl Iterator<Item = String> {
    let is_attribute = marker.starts_with('#');
    let arguments = captured(patterns, marker).flat_map(|list| list.split(',').map(str::trim));
    arguments
        .filter(move |argument| is_attribute || argument.starts_with('"'))
        .map(|argument| argument.trim_matches('"').to_owned())
        .filter(|name| !name.is_empty() && !name.contains(char::is_whitespace))
}

fn paths(error: &str) -> impl Iterator<Item = String> {
    captured(std::slice::from_ref(&PATTERNS.word), error)
        .map(|word| word.trim_end_matches([':', '.', '\\']))
        .filter(|word| !["I/O", "i/o", "and/or", "read/write"].contains(word))
        .filter(|word| PATTERNS.file_name.is_match(word))
        .map(str::to_owned)
}
