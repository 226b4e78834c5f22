//! The README's picture is of a real run. `.ci/picture` renews it.

use std::fs;

use regex::Regex;

use super::scenes;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/red-run.svg");
const COMMAND: &str = "cargo failure-classify --diagnose";

#[test]
fn the_readmes_picture_shows_what_a_run_prints() {
    let answer =
        scenes::after_a_slip().run(&format!("CARGO_TERM_COLOR=always {COMMAND} >/dev/null"));
    let printed = answer.exits(101).stdout;
    let lines = printed
        .lines()
        .skip_while(|line| !line.contains("error[ASSERTION_FAILURE]"));
    let screen = format!("$ {COMMAND}\n{}", Vec::from_iter(lines).join("\n"));
    let picture = anstyle_svg::Term::new().render_svg(&screen);
    // Run ids, durations and commits.
    let varying = Regex::new(r"\d{8}-\d{6}-\d{3}|\d+\.\d\ds|\b[0-9a-f]{7,}\b").unwrap();
    let steady = |picture: &str| varying.replace_all(picture, "*").into_owned();
    if std::env::var_os("RENEW_PICTURE").is_some() {
        fs::write(FILE, &picture).unwrap();
    }
    assert!(screen.contains("culprit"), "{printed}");
    assert_eq!(
        steady(&fs::read_to_string(FILE).unwrap()),
        steady(&picture),
        "run .ci/picture"
    );
}
