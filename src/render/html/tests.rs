use serde_json::{Value, json};

use super::render;
use crate::model::{Grouped, Investigation, Report, TestAnalysis};

const HOSTILE: &str = "</script><img src=x>\"'\u{1b}[2J\u{202e}\n::error::x";

fn failure(fields: Value) -> TestAnalysis {
    let mut test = serde_json::to_value(TestAnalysis::default()).unwrap();
    for (key, value) in fields.as_object().unwrap() {
        test[key] = value.clone();
    }
    serde_json::from_value(test).unwrap()
}

fn report(tests: Vec<TestAnalysis>) -> Report {
    let mut report = Report::default();
    report.run.complete = true;
    report.summary.passed = 3;
    report.grouped = Grouped::new(&tests);
    report.per_test_analysis = tests;
    report
}

#[test]
fn only_a_finished_run_reads_as_a_pass() {
    let mut report = report(Vec::new());
    assert!(render(&report).unwrap().contains("<h1>PASSED</h1>"));
    report.run.complete = false;
    let html = render(&report).unwrap();
    assert!(html.contains("<h1>INTERRUPTED</h1>") && html.contains("<header class=\"bad\">"));
    assert!(!html.contains("PASSED"));
}

#[test]
fn hostile_text_stays_text_in_every_field() {
    let place = json!({"file": HOSTILE, "line": 1});
    let mut test = json!({
        "cause": "PRODUCT_BUG", "location": place, "changed_lines": [place],
        "culprit": {"commit": HOSTILE, "subject": HOSTILE, "finding": HOSTILE, "hunks": [
            {"file": HOSTILE, "start": 1, "end": 1, "note": HOSTILE, "removed": [HOSTILE], "added": [HOSTILE]}]},
        "caused_by": [HOSTILE],
        "evidence": [{"strength": "output", "source": HOSTILE, "detail": HOSTILE}],
        "ruled_out": [{"cause": "FLAKY", "because": HOSTILE}],
        "spec": [{"id": HOSTILE, "status": "found", "clause": HOSTILE, "location": place}],
    });
    for field in "name suite message output finding owner next_action rerun".split(' ') {
        test[field] = HOSTILE.into();
    }
    let mut report = report(vec![failure(test)]);
    report.investigation = Some(Investigation::default());
    report.run.warnings.push(HOSTILE.into());
    report.run.arguments.push(HOSTILE.into());
    let html = render(&report).unwrap();
    assert_eq!(html.matches("</script>").count(), 1);
    for raw in ["<img", "\"'\\", "\u{1b}", "\u{202e}", "\n::error"] {
        assert!(!html.contains(raw), "{raw:?}");
    }
    assert!(html.contains(r"&lt;img src=x&gt;&quot;&#x27;\u{1b}[2J\u{202e}"));
}

#[test]
fn causes_come_in_order_with_their_reasons_and_lose_no_cascade() {
    let mut report = report(vec![
        failure(json!({"name": "wobbles", "cause": "FLAKY", "finding": "varies"})),
        failure(json!({"name": "follows", "cause": "NO_BUG", "caused_by": ["breaks"]})),
        failure(json!({
            "name": "breaks", "test": "breaks", "cause": "PRODUCT_BUG", "class": "IO_BACKEND",
            "culprit": {"hunks": [{"file": "lib.rs", "start": 7, "end": 7, "added": ["n + 2"]}]},
            "ruled_out": [{"cause": "FLAKY", "because": "it failed every time"}],
            "spec": [{"id": "CART-1", "status": "missing"}],
            "history": ["passed", "passed", "flaky", "failed"],
        })),
    ]);
    report.investigation = Some(Investigation::default());
    let html = render(&report).unwrap();
    let at = |name| html.find(&format!("\"name\">{name}<")).unwrap();
    assert!(at("breaks") < at("follows") && at("follows") < at("wobbles"));
    for text in [
        "class=\"failure bad\" data-class=\"IO_BACKEND\"",
        "<code>lib.rs:7</code>",
        "<ins>+ n + 2</ins>",
        "FLAKY, since it failed every time",
        "<code>CART-1</code> which no clause has",
        "aria-label=\"Last 4 runs, oldest first: 2 passed, 1 flaky, 1 failed\"",
        "<path class=\"failed\" d=\"M15 0h4v14h-4z\"/>",
    ] {
        assert!(html.contains(text), "{text} is not in {html}");
    }
}

#[test]
fn long_output_keeps_its_start_and_end() {
    let output = format!("start{}the end", "é".repeat(500_000));
    let html = render(&report(vec![failure(json!({"output": output}))])).unwrap();
    assert!(html.contains("starté") && html.contains("éthe end"));
    assert!(html.contains("bytes left out") && html.len() < 50_000);
}
