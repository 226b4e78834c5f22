//! Targets for Rust source and Markdown.

use std::path::{Path, PathBuf};

use crate::gate::{InventoryCheck, review};
use crate::model::{Files, Inventory};
use crate::source::{Change, SpecPattern, Specification, TestIndex};

type Version<'a> = Vec<(&'a str, &'a str)>;

const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = \"kiln\"\n");
const PATHS: &[&str] = &[
    "src/lib.rs",
    "tests/kiln.rs",
    "Cargo.toml",
    "src/tests.rs",
    ".cargo/config.toml",
    "tests/data.txt",
];

/// Reads the text as a specification, and as the documentation of a function and of a test.
pub fn markdown(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let files = SpecPattern::new("spec.md").into_iter().collect();
    let spec = Specification::in_version(&vec![("spec.md", text)], Path::new(""), &files);
    for id in spec.clauses().keys() {
        spec.link(id);
    }

    let documented = |text: &str| {
        let comment: String = text.lines().map(|line| format!("/// {line}\n")).collect();
        format!("{comment}pub fn fire() {{}}\n{comment}#[test]\nfn cracks() {{}}\n")
    };
    let (old, new) = versions(text);
    let (old, new) = (documented(&old), documented(&new));
    compare(
        &vec![MANIFEST, (PATHS[0], &old)],
        &vec![MANIFEST, (PATHS[0], &new)],
    );
}

/// Form feeds part the files, in the order of [`PATHS`].
pub fn source(input: &[u8]) {
    let (old, new) = versions(&String::from_utf8_lossy(input));
    compare(&workspace(&old), &workspace(&new));
}

/// `\x01old\x01new\x01` marks an edit. All other text is in both versions.
fn versions(text: &str) -> (String, String) {
    let without = |other| {
        let pieces = text.split('\x01').enumerate();
        let kept = pieces.filter(|(index, _)| index % 3 != other);
        kept.map(|(_, piece)| piece).collect()
    };
    (without(2), without(1))
}

fn workspace(text: &str) -> Version<'_> {
    let mut files: Version = PATHS.iter().copied().zip(text.split('\x0c')).collect();
    if files.read(Path::new(MANIFEST.0)).is_none() {
        files.push(MANIFEST);
    }
    files
}

fn compare(old: &Version, new: &Version) {
    TestIndex::read(new, Path::new(PATHS[0]));

    let paths = PATHS.iter().map(PathBuf::from);
    let changed: Vec<_> = paths.filter(|it| old.read(it) != new.read(it)).collect();
    let change = Change::between(old, new, &changed);
    let grafts = [
        change.old_tests_on_new_code(),
        change.new_tests_on_old_code(),
    ];
    let all = change.hunks();
    let hunks = Vec::from_iter(&all);
    crate::source::hunks::patch(new, &hunks);
    change.new_code_used_by(&hunks);
    for hunk in hunks {
        change.keeps(hunk);
        let (file, lines) = (&hunk.file, hunk.spans(new).swap_remove(0));
        let place = (file.as_path(), *lines.start());
        change.test_edit(place.0, place.1);
        change.is_test_code(place.0, place.1);
        change.is_new_check(Some(place), Some((file, *lines.end())));
    }

    let inventory = Inventory::default();
    let inventory_check = InventoryCheck {
        at_base: &inventory,
        patched: &inventory,
        file: Path::new("planes.toml"),
        is_strict: false,
        today: jiff::civil::date(2030, 1, 1),
    };
    let reviewed = review(&change, Path::new(""), &inventory_check, &|| false);
    if changed.is_empty() {
        assert!(grafts.iter().all(|edits| edits.is_empty()));
        let findings = reviewed.map(|it| it.findings).unwrap_or_default();
        assert!(findings.is_empty(), "nothing changed: {findings:?}");
    }
}
