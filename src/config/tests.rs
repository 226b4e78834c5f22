use super::*;
use crate::model::Field;

const RULE: &str = "[[rule]]\nid = \"café\"\nclass = \"IO_BACKEND\"\npattern = '''\nno tape\n'''\n";

fn parse(bytes: &[u8]) -> Result<Config, ConfigError> {
    Config::parse(&Document::decode("c.toml".into(), bytes)?)
}

fn refusal(text: &str) -> String {
    parse(text.as_bytes()).unwrap_err().to_string()
}

fn with_pattern(pattern: &str) -> String {
    format!("[[rule]]\nid = 'a'\nclass = 'UNKNOWN'\npattern = {pattern}\n")
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let windows = format!("\u{feff}{}", RULE.replace('\n', "\r\n"));
    for bytes in [
        RULE.as_bytes().to_vec(),
        windows.as_bytes().to_vec(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let rule = &parse(&bytes).unwrap().rules[0];
        assert_eq!((rule.id.as_str(), rule.field), ("café", Field::Error));
        assert_eq!(rule.find("no tape\n"), Some(0..8));
    }
}

#[test]
fn a_no_break_space_in_a_pattern_matches_either_space() {
    let config = parse(with_pattern("'no\u{a0}[\u{a0}t]ape'").as_bytes()).unwrap();
    for text in ["no tape", "no\u{a0}tape", "no  ape"] {
        assert_eq!(config.rules[0].find(text), Some(0..text.len()));
    }
}

#[test]
fn a_pattern_that_matches_everything_is_refused() {
    for pattern in ["", ".", ".*", ".+", r"\w", r"\S+", "x|", "x?", "^", "[a-z]"] {
        let error = refusal(&with_pattern(&format!("'{pattern}'")));
        let expected = "c.toml:4: rule `a` has a pattern that matches everything\n  fix: ";
        assert!(error.starts_with(expected), "{pattern}: {error}");
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_its_fix() {
    for (text, start, fix) in [
        (
            with_pattern("'(x'"),
            "c.toml:4: rule `a` has a bad pattern: unclosed group",
            "backslash",
        ),
        (
            with_pattern("'x(?!y)'"),
            "c.toml:4: rule `a` has a bad pattern",
            "`unless`",
        ),
        (
            "[mask]\nadd = [\n'a',\n'(x']".to_owned(),
            "c.toml:4: `add` under [mask] has a bad pattern: unclosed group",
            "backslash",
        ),
        (
            "[mask]\nadd = ['(?<=pin=)1']".to_owned(),
            "c.toml:2: `add` under [mask] has a bad pattern",
            "in a group",
        ),
        (
            "[mask]\nexempt = ['\\b']".to_owned(),
            "c.toml:2: `exempt` under [mask] has a pattern that matches the empty string",
            "one character",
        ),
        (
            "[mask]\nadd = ['pin\u{a0}1']".to_owned(),
            "c.toml:2: `add` under [mask] has a pattern with a no-break",
            "again",
        ),
        (
            format!("{RULE}{RULE}"),
            "c.toml:8: the id `café` is already used on line 2",
            "own",
        ),
    ] {
        let error = refusal(&text);
        let (problem, advice) = error.split_once("\n  fix: ").unwrap();
        assert!(
            problem.starts_with(start) && advice.contains(fix),
            "{error}"
        );
    }
}

#[test]
fn what_toml_refuses_is_reported_with_its_line() {
    for (text, line, words) in [
        (with_pattern("“x”"), 4, "quoted"),
        (with_pattern(r#""\d""#), 4, "escape"),
        (format!("{RULE}advise = 'x'"), 7, "`advice`"),
        (RULE.replace("IO_BACKEND", "IO"), 3, "`IO_BACKEND`"),
        (RULE.replace("[[rule]]", "[[rules]]"), 1, "`rule`"),
        ("[run]\nparallel = 'true'".to_owned(), 2, "boolean"),
        ("\n[[rule]]\nid = 'a'".to_owned(), 2, "`class`"),
    ] {
        let error = refusal(&text);
        let start = format!("c.toml:{line}: ");
        assert!(
            error.starts_with(&start) && error.contains(words),
            "{error}"
        );
    }
}

#[test]
fn another_encoding_is_refused_not_guessed() {
    let error = parse(b"\n# caf\xe9\n").unwrap_err().to_string();
    assert!(
        error.contains("c.toml") && error.contains("UTF-8"),
        "{error}"
    );
    let unmarked = with_pattern("'x'");
    let unmarked: Vec<_> = unmarked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(parse(&unmarked).is_err());
}

#[test]
fn discovery_looks_upwards_and_loading_does_not() {
    let root = tempfile::tempdir().unwrap();
    let member = root.path().join("crates/member");
    std::fs::create_dir_all(&member).unwrap();
    std::fs::create_dir(root.path().join(".config")).unwrap();
    std::fs::write(root.path().join(FILE), RULE).unwrap();
    assert_eq!(Config::discover(&member).unwrap().rules.len(), 1);
    assert!(Config::load(&member).unwrap().rules.is_empty());
}

#[test]
fn what_version_1_wrote_is_read() {
    let text = include_str!("../../testdata/configurations/version-1.toml");
    let config = Config::parse(&Document::decode(FILE.into(), text.as_bytes()).unwrap()).unwrap();
    assert_eq!(config.overrides[0].why, "the probe is unplugged");
    assert_eq!(config.known_issues[0].ticket, "KILN-4");
}
