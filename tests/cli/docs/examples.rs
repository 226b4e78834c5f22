//! Follows each page from top to bottom, as a reader would, in the workspace that `scenes` gives it.
//!
//! | Block | Is |
//! |---|---|
//! | `sh` | run line by line; a line must exit with 0, unless its comment says `exits N` |
//! | `sh needs PROGRAM` | only parsed, since that program may not be installed |
//! | `text` | part of what the last `sh` block printed, with `...` for lines that are left out |
//! | `console` | a command and part of what it prints, with the guide's flaky test |
//! | `json`, `markdown` | parsed; and the commands that the Markdown quotes are |
//! | `toml` | saved as the configuration or the inventory, which must then load |
//! | `toml written` | part of what a command has written to one of those |
//! | `toml FILE` | another program's: parsed, and saved as that file |
//! | `diff` | applied to the library or the configuration |
//! | `rust` | saved as the library |
//!
//! A command in running text, or a `text` block that is a synopsis, is run with its blanks filled in.

use std::collections::BTreeSet;
use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex::Regex;

use super::page::Page;
use super::scenes::{self, LIBRARY, Scene};
use crate::support::Answer;

const OURS: &str = "cargo failure-classify";
const CONFIG: &str = ".config/failure-classify.toml";
const INVENTORY: &str = ".config/failure-classify-planes.toml";

/// The lines whose arguments are only parsed, and why.
const NOT_RUN: [(&str, &str); 2] = [
    ("cargo install --locked --path .", "it installs a program"),
    ("cargo test", "in the README, it is these very tests"),
];

/// Each block's language and text.
fn blocks(page: &Page) -> Vec<(String, String)> {
    let block = |pair: &[Event<'_>]| match pair {
        [Event::Start(Tag::CodeBlock(kind)), Event::Text(text)] => match kind {
            CodeBlockKind::Fenced(language) => Some((language.to_string(), text.to_string())),
            CodeBlockKind::Indented => panic!("{} has a block with no language", page.name()),
        },
        _ => None,
    };
    page.events().windows(2).filter_map(block).collect()
}

#[test]
fn every_block_does_what_its_page_shows() {
    for page in Page::all() {
        let mut blocks = blocks(&page);
        // `recipes` and `init` test the action and the hooks that the YAML names.
        blocks.retain(|(language, text)| language != "yaml" && !is_synopsis(language, text));
        if blocks.is_empty() {
            continue;
        }
        println!("following {}", page.name());
        let scene = scenes::of_page(page.name());
        let mut printed = String::new();
        for (language, text) in blocks {
            match language.as_str() {
                "sh" => printed = text.lines().map(|line| run(&scene, line)).collect(),
                "text" => assert_shows(&printed, &text),
                "console" => {
                    let (command, shown) = text.split_once('\n').unwrap();
                    let answer = scenes::with_a_flaky_test().run(command.trim_start_matches("$ "));
                    assert_shows(&answer.stdout, shown);
                }
                "json" => drop(serde_json::from_str::<serde_json::Value>(&text).unwrap()),
                "markdown" => text
                    .split('`')
                    .filter(|it| it.starts_with(OURS))
                    .for_each(|it| {
                        run(&scene, &format!("{it} --help"));
                    }),
                "toml" => load(&scene, &text),
                "toml written" => assert_shows(&scene.project.read(file_for(&text)), &text),
                "diff" => apply(&scene, &text),
                "rust" => drop(scene.project.write(LIBRARY, text)),
                _ => check_another_programs(&scene, &language, &text),
            }
        }
    }
}

fn check_another_programs(scene: &Scene, language: &str, text: &str) {
    if language.starts_with("sh needs ") {
        Answer::of(scene.project.program("sh").args(["-n", "-c", text])).exits(0);
    } else if let Some(file) = language.strip_prefix("toml ") {
        text.parse::<toml::Table>().unwrap();
        scene.project.write(file, text);
    } else {
        panic!("nothing checks a block of {language:?}");
    }
}

#[test]
fn every_command_in_running_text_works() {
    let mut commands = BTreeSet::new();
    for page in Page::all() {
        commands.extend(page.events().iter().filter_map(|event| match event {
            Event::Code(code) if code.starts_with(OURS) => Some(code.to_string()),
            _ => None,
        }));
        let synopses = blocks(&page).into_iter();
        for (_, text) in synopses.filter(|(language, text)| is_synopsis(language, text)) {
            commands.extend(text.lines().map(str::to_owned));
        }
    }
    assert!(commands.len() > 10, "{commands:?}");
    let scene = scenes::for_any_command();
    let optional = Regex::new(r" \[.*?\]").unwrap();
    let blank = Regex::new(r"\b[A-Z]{3,}\b").unwrap();
    for command in commands {
        let command = optional.replace_all(&command, "");
        // Some commands read the latest run's failures.
        scene.run(&format!("{OURS} log ci.log")).exits(0);
        run(&scene, &blank.replace_all(&command, "$${EXAMPLE_$0:?}"));
    }
}

fn is_synopsis(language: &str, text: &str) -> bool {
    language == "text" && text.starts_with(OURS)
}

/// Checks the line's exit code, and returns what it printed.
fn run(scene: &Scene, line: &str) -> String {
    println!("$ {line}");
    assert!(
        !line.contains("://"),
        "write \"$BUILD_URL\", the local server"
    );
    let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
    let command = command.trim();
    if NOT_RUN.iter().any(|(listed, _)| *listed == command) {
        scene.run(&format!("{command} --help")).exits(0);
        return String::new();
    }
    let claim = Regex::new(r"exits (\d+)").unwrap().captures(comment);
    let code = claim.map_or(0, |claim| claim[1].parse().unwrap());
    scene.run(command).exits(code).stdout
}

fn assert_shows(printed: &str, shown: &str) {
    // Run ids, dates, durations, and commits and signatures.
    let varying = r"\d{8}-\d{6}-\d{3}|\d{4}-\d\d-\d\d( \d\d:\d\d)?|\d+\.\d\ds|\b[0-9a-f]{7,}\b";
    let varying = Regex::new(varying).unwrap();
    let steady = varying.replace_all(printed, "*");
    let mut rest = &*steady;
    for part in varying.replace_all(shown, "*").split("\n...\n") {
        let found = rest.split_once(part.trim_end());
        (_, rest) = found.unwrap_or_else(|| panic!("the page has:\n{part}\n\nand not:\n{printed}"));
    }
}

fn file_for(toml: &str) -> &'static str {
    if toml.contains("[tests.") {
        INVENTORY
    } else {
        CONFIG
    }
}

fn load(scene: &Scene, toml: &str) {
    let file = file_for(toml);
    scene.project.write(file, toml);
    let reader = if file == CONFIG {
        "self-test user::"
    } else {
        "--lib"
    };
    scene.run(&format!("{OURS} {reader}")).exits(0);
}

fn apply(scene: &Scene, diff: &str) {
    let without = |mark| {
        let lines = diff.lines().filter(|line| !line.starts_with(mark));
        let lines: Vec<_> = lines.map(|line| line.get(1..).unwrap_or("")).collect();
        lines.join("\n")
    };
    let (old, new) = (without('+'), without('-'));
    let config = fs::read_to_string(scene.project.path(CONFIG)).unwrap_or_default();
    let file = if config.contains(&old) {
        CONFIG
    } else {
        LIBRARY
    };
    scene.project.edit(file, &old, &new);
}
