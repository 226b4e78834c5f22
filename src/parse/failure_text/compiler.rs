//! The error of a doctest that does not compile.

use std::sync::LazyLock;

use regex::Regex;

use super::FailureText;
use crate::model::NOT_COMPILED;
use crate::text::{pattern, starts_with_any};

const BOILERPLATE: [&str; 3] = [
    "error: aborting due to",
    "For more information about",
    "Some errors have detailed explanations",
];

/// Makes the compiler's first words the message, and the rest of them what was printed. That loses
/// its line numbers, which are those of the program that rustdoc wrote.
pub fn read(text: &mut FailureText) -> Option<()> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *[0-9]+( [|+~-])"));
    let errors = text.message.strip_suffix(NOT_COMPILED)?;
    let (level, words) = errors.lines().next()?.split_once(": ")?;
    if level != "error" && !level.starts_with("error[") {
        return None;
    }
    let file_of = |line: &str| {
        let place = line.trim_start().strip_prefix("--> ")?;
        Some(place.rsplitn(3, ':').last()?.to_owned())
    };
    let examples_file = errors.lines().find_map(file_of);
    let mut printed = String::new();
    for line in errors.lines() {
        let is_in_the_example = examples_file.is_some() && file_of(line) == examples_file;
        if !is_in_the_example && !starts_with_any(line, &BOILERPLATE) {
            let sign = NUMBER.captures(line).and_then(|found| found.get(1));
            let at = sign.map_or(0, |it| it.start());
            printed += &format!("{:at$}{}\n", "", &line[at..]);
        }
    }
    text.printed = format!("{}\n\n{}", printed.trim_end(), text.printed.trim());
    text.message = words.to_owned();
    text.is_the_compilers = true;
    Some(())
}
