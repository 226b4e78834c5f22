use super::*;
use crate::parse::error_in;

fn read(output: &str) -> FailureText {
    let error = error_in(Some("t"), output);
    FailureText::read(&error.message, output, error.location.as_ref())
}

fn values(text: &FailureText) -> Vec<[&str; 2]> {
    let comparisons = text.comparisons.iter();
    comparisons
        .map(|it| it.values.each_ref().map(String::as_str))
        .collect()
}

#[test]
fn what_was_printed_is_apart_from_the_error_and_its_frames() {
    let text = read(
        "step 1\nno line endthread 't' (7) panicked at src/a.rs:3:5:\nassertion `left == right` failed: sum\n  left: 1\n right: 2\n\
         stack backtrace:\n   0: core::panicking::panic\n   1: dep::check\n             at /h/registry/src/i/dep-1/lib.rs:1:1\n   \
         2: kiln::fire\n             at ./src/a.rs:3:5\nnote: Some details are omitted, run with `RUST_BACKTRACE=full`\ndropped",
    );
    assert_eq!(text.message, "assertion `left == right` failed: sum");
    assert_eq!(values(&text), [["1", "2"]]);
    assert_eq!(text.printed, "step 1\nno line end\ndropped");
    assert_eq!(
        Vec::from_iter(text.frames.iter().map(|it| &it.function)),
        ["kiln::fire"]
    );
}

#[test]
fn values_are_found_in_the_words_of_rust_1_70() {
    let text = read(
        "thread 't' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`: sum', src/a.rs:3:5",
    );
    assert_eq!(values(&text), [["1", "2"]]);
    assert_eq!(
        (&*text.message, &*text.printed),
        ("assertion failed: `(left == right)`: sum", "")
    );
}

#[test]
fn a_returned_error_and_a_doctests_wrapping_are_not_output() {
    assert_eq!(
        read("reading\nError: late\n\nCaused by:\n    slow").printed,
        "reading"
    );
    let doctest = "Test executable failed (exit status: 101).\n\nstdout:\nhello\n\nstderr:\n\nthread 'main' panicked at a.rs:1:1:\nno\n";
    assert_eq!(read(doctest).printed, "hello");
}

#[test]
fn a_panic_in_a_dependency_is_placed_at_the_projects_frame() {
    let text = read(
        "thread 't' panicked at /h/registry/src/i/dep-1/lib.rs:1:1:\nno\nstack backtrace:\n   0: kiln::fire\n             at ./src/a.rs:3:5\n",
    );
    assert_eq!(text.place.unwrap().with_column(), "src/a.rs:3:5");
}

#[test]
fn a_librarys_report_that_is_cut_short_is_shown_as_it_is() {
    let output = "━━ Snapshot Summary ━━\n──┬──\n  1 │-old\nthread 't' panicked at a.rs:1:1:\nsnapshot assertion for 't' failed";
    let text = read(output);
    assert!(text.comparisons.is_empty() && text.printed.contains("-old"));
}

#[test]
fn a_returned_error_gets_its_own_backtrace_and_not_that_of_a_caught_panic() {
    let caught = "thread 't' panicked at src/a.rs:1:1:\nhot\nstack backtrace:\n   0: kiln::fire\nError: cold\n";
    assert!(FailureText::read("cold", caught, None).frames.is_empty());
    let own = format!("{caught}\nStack backtrace:\n   0: kiln::cool\n");
    let frames = FailureText::read("cold", &own, None).frames;
    assert_eq!(frames.len(), 1);
    assert_eq!(frames[0].function, "kiln::cool");
}
