use super::*;
use crate::model::{Ending, ErrorKind};

fn suite(cases: &str) -> Results {
    let xml = format!("<testsuite name='s'>{cases}</testsuite>");
    read(xml.as_bytes(), None).unwrap()
}

fn refusal(xml: &str) -> String {
    let error = read(xml.as_bytes(), None).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    error.to_string()
}

#[test]
fn a_test_fails_once_and_a_namesake_does_not_clear_it() {
    let results = suite(
        "<testcase name='a'><error message='Connection refused'/></testcase>
         <testcase name='a'><failure message='expected 1 but got 2'/></testcase>
         <testcase name='a'/>
         <testcase name='b'><flakyError><system-out>x</system-out></flakyError></testcase>
         <testcase name='c'><skipped>no GPU</skipped></testcase>",
    );
    assert_eq!(results.failures.len(), 1);
    assert_eq!(results.failures[0].error.kind, ErrorKind::Comparison);
    assert_eq!(results.counts.passed, 2);
    assert_eq!(results.ignored[0].reason.as_deref(), Some("no GPU"));
}

#[test]
fn untidy_documents_in_a_row_are_read() {
    let one = b"\xef\xbb\xbf<?xml version='1.0' encoding='ISO-8859-1'?>\r\n\
        <!DOCTYPE testsuite [<!ENTITY e 'grown'>]><testsuite><testcase name='caf\xe9'>\
        <failure>\x1b[31ma\0&#27;[0m & &e;<![CDATA[<&lt;]]></failure></testcase></testsuite>";
    let two = b"<?xml version='1.0'?><testsuite><testcase name='b'><error/></testcase></testsuite>";
    let failures = read(&[&one[..], two].concat()[..], None).unwrap().failures;
    assert_eq!(failures.len(), 2);
    assert_eq!(failures[0].test.as_deref(), Some("caf\u{fffd}"));
    assert_eq!(failures[0].output, "a & &e;<&lt;");
}

#[test]
fn an_escape_sequence_that_never_ends_swallows_no_markup() {
    let cases = "<testcase name='a\x1b'><error>x\x1b]0;title\ny\x1b[</error></testcase>
        <testcase name='b'><error/></testcase>";
    let failures = suite(cases).failures;
    assert_eq!(failures[0].test.as_deref(), Some("a"));
    assert_eq!((&*failures[0].output, failures.len()), ("x\ny", 2));
}

#[test]
fn long_text_is_cut_and_no_character_is_split() {
    for (open, piece, close) in [("", "€&lt;x", ""), ("<![CDATA[", "€<x", "]]>")] {
        let text = piece.repeat(100_000);
        let case = format!("<testcase name='a'><error>{open}{text}{close}</error></testcase>");
        let output = &suite(&case).failures[0].output;
        assert!(output.contains("bytes cut") && output.ends_with("€<x"));
        assert!(!output.contains(['&', '\u{fffd}']));
    }
}

#[test]
fn a_total_with_no_case_behind_it_stays_red() {
    let xml = "<testsuites errors='2'><testsuite name='s' tests='2' errors='2'/></testsuites>";
    let failures = read(xml.as_bytes(), None).unwrap().failures;
    let endings: Vec<_> = failures.iter().map(|failure| failure.ending).collect();
    assert_eq!(endings, [Ending::Unnamed; 2]);
    assert_eq!(suite("<error message='no runner'/>").failures[0].test, None);
}

#[test]
fn each_case_has_its_own_language() {
    for (text, language) in [
        ("thread 'a' panicked at src/a.rs:1:1:\nboom", Language::Rust),
        ("    a_test.go:3: boom", Language::Go),
        ("E   ValueError: boom", Language::Python),
        ("XCTAssertTrue failed", Language::Swift),
        ("boom", Language::Other),
    ] {
        let results = suite(&format!(
            "<testcase name='a'><error>{text}</error></testcase>"
        ));
        assert_eq!(results.failures[0].language, Some(language));
    }
}

#[test]
fn bad_documents_are_refused_with_a_reason() {
    assert!(refusal("<testsuite>\n<testcase>").contains("line 2: it ends before"));
    assert!(refusal("<testsuite><![CDATA[x").contains("cut short"));
    assert!(refusal("<testsuite>\n\n</testcase>").contains("line 3"));
    assert!(refusal("<project/>").contains("<project> contains no <testsuite>"));
    assert!(refusal(&"<testsuite>".repeat(2000)).contains("1000 deep"));
}
