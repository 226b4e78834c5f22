//! What holds for every log in `testdata/logs`, whichever runner wrote it.

use std::fs;
use std::io::Write;
use std::sync::LazyLock;

use flate2::write::GzEncoder;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{Document, build_errors, read_log};
use crate::model::{Ending, Language};

static LOGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/logs")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    paths
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
});

const PREFIXES: &[&str] = &[
    "",
    "> ",
    "kiln> ",
    " 12s ",
    "[10:11:12] > ",
    "2025-01-02T03:04:05.6789012Z ",
    "2025-01-02T03:04:05.678901Z 01O ",
    "[2025-01-02T03:04:05.678Z] ",
    "unit (linux)\tRun tests\t2025-01-02T03:04:05.6789012Z ",
    "#9 1.250 ",
    "tests-1  | ",
    "03:04:05 tests-1  | ",
];

/// What decides a failure's name and class. Whitespace in a document is free to change.
fn gist(log: &[u8]) -> Vec<(String, Option<String>, Ending, String)> {
    let failures = read_log(log, None).unwrap().unwrap().failures.into_iter();
    let squeezed = |text: &str| text.split_whitespace().collect();
    failures
        .map(|failure| {
            (
                failure.suite.to_string(),
                failure.test,
                failure.ending,
                squeezed(&failure.error.trusted),
            )
        })
        .collect()
}

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        "utf-8" => text.into(),
        "utf-8 with a mark" => marked.into(),
        "utf-16le" => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => {
            let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(text.as_bytes()).unwrap();
            gzip.finish().unwrap()
        }
    }
}

fn any_line() -> impl Strategy<Value = String> {
    select(
        LOGS.iter()
            .flat_map(|log| log.lines())
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    )
}

#[test]
fn utf16_with_no_mark_is_not_recognised() {
    for (log, end) in LOGS.iter().flat_map(|log| [(log, "\n"), (log, "\r\n")]) {
        for encoding in ["utf-16le", "utf-16be"] {
            let unmarked = &encode(&log.replace('\n', end), encoding)[2..];
            let results = read_log(unmarked, None).ok().flatten();
            assert!(results.is_none(), "{encoding} {end:?}:\n{log}");
        }
    }
}

#[test]
fn a_live_build_has_the_errors_of_its_log() {
    let mut seen = 0;
    for log in LOGS.iter() {
        let results = read_log(log.as_bytes(), Some(Language::Rust));
        let mut errors = results.ok().flatten().unwrap_or_default().failures;
        errors.retain(|failure| failure.ending == Ending::BuildError);
        let coloured = log.replace("error", "\x1b[1;31merror\x1b[0m");
        assert_eq!(build_errors(&coloured), errors, "{log}");
        seen += errors.len();
    }
    assert!(seen > 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn how_a_log_was_saved_changes_nothing(
        log in select(&LOGS[..]),
        prefix in select(PREFIXES),
        colour in select(&["", "\x1b[1;31m", "\x1b(B\x1b[m", "^[[36;1m"][..]),
        end in select(&["\n", "\r\n", "\r"][..]),
        encoding in select(&["utf-8", "utf-8 with a mark", "utf-16le", "utf-16be", "gzip"][..]),
    ) {
        let saved: String = log.lines().map(|line| format!("{prefix}{colour}{line}{end}")).collect();
        prop_assert_eq!(gist(&encode(&saved, encoding)), gist(log.as_bytes()));
    }

    #[test]
    fn what_a_terminal_or_a_page_does_to_spaces_changes_nothing(
        log in select(&LOGS[..]),
        prefix in select(PREFIXES),
        padding in select(&[" ", "      "][..]),
        chosen in any::<Index>(),
    ) {
        let padded: String = log.lines().map(|line| format!("{prefix}{line}{padding}\n")).collect();
        prop_assert_eq!(gist(padded.as_bytes()), gist(log.as_bytes()));

        let mut lines: Vec<String> = log.lines().map(str::to_owned).collect();
        let line = chosen.get_mut(&mut lines);
        let is_text = Document::sniff(log.as_bytes()).is_none();
        if is_text && line.matches(' ').count() > 1 && line.contains(char::is_alphabetic) {
            *line = line.replace(' ', "\u{a0}");
        }
        prop_assert_eq!(gist(lines.join("\n").as_bytes()), gist(log.as_bytes()));
    }

    #[test]
    fn no_mixture_of_lines_panics(
        lines in prop::collection::vec(
            (prop_oneof![9 => any_line(), 1 => ".{0,20}"], select(&["\n", "\n", "\n", "", "\r", "\x1b"][..])),
            0..80,
        ),
    ) {
        let log: String = lines.iter().flat_map(|(line, end)| [line.as_str(), end]).collect();
        if let Ok(Some(results)) = read_log(log.as_bytes(), None) {
            prop_assert!(results.failures.iter().all(|failure| failure.output.len() <= 4 * log.len()));
        }
    }

    #[test]
    fn no_damage_to_a_log_panics(
        log in select(&LOGS[..]),
        damage in prop::collection::vec((any::<Index>(), 0..40_usize, prop::collection::vec(any::<u8>(), 0..4)), 1..8),
    ) {
        let mut log = log.into_bytes();
        for (place, length, bytes) in damage {
            let start = place.index(log.len() + 1);
            log.splice(start..(start + length).min(log.len()), bytes);
        }
        if let Err(error) = read_log(&log[..], None) {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}
