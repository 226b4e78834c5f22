//! Where a doctest's failure is shown, and with which error.

use crate::causes::committed;
use crate::support::Project;

/// Each example fails on the line that is marked, at its first `assert` or at `gone`.
const LIB: &str = r#"#![doc = include_str!("../README.md")]
#![doc(test(attr(allow(unused))))]
pub mod inner;

/// ```
/// # let a = kiln::one();
/// assert!(a == 1);
/// assert!(a == 2, "too cold"); // here
/// ```
pub fn one() -> u8 { 1 }
macro_rules! make {
    ($name:ident) => {
        /// Words.
        /// ```
        /// assert_eq!(kiln::one(), 3); // here
        /// ```
        pub fn $name() {}
    };
}
make!(made);
/**
 * ```
 * assert_eq!(1, 1);
 * assert_eq!(kiln::one(), 4); // here
 * ```
 */
pub fn block() {}
/// ```
/// kiln::checks(0);
/// ```
pub fn checks(n: u8) {
    assert!(n > 0); // here
}
"#;
/// The program of the first panics at the line and the column of the assertion in `sound`.
const INNER: &str = "//! ```
//! fn main() {
//!     assert_eq!(kiln::one(), 5); // here
//! }
//! ```
pub fn sound() {
    assert!(true);
}
/// ```standalone_crate
/// use kiln::one;
/// # let a = kiln::gone(); // here
/// assert_eq!(a, one());
/// ```
pub fn uncompiled() {}
";
const README: &str = "# Kiln\n\nWords.\n\n```rust\nassert_eq!(kiln::one(), 6); // here\n```\n";

fn marked_places() -> Vec<String> {
    let mut places = Vec::new();
    for (file, text) in [
        ("src/lib.rs", LIB),
        ("src/inner.rs", INNER),
        ("README.md", README),
    ] {
        for (number, line) in (1..).zip(text.lines()) {
            if line.ends_with("// here") {
                let column = line.find("assert").or(line.find("gone")).unwrap() + 1;
                places.push(format!("--> kiln/{file}:{number}:{column}\n"));
            }
        }
    }
    places
}

#[test]
fn a_doctest_points_at_the_line_that_failed() {
    let project = Project::empty();
    project
        .write("Cargo.toml", "[workspace]\nmembers = ['kiln']\n")
        .write("kiln/src/lib.rs", LIB)
        .write("kiln/src/inner.rs", INNER)
        .write("kiln/README.md", README);
    for (edition, args) in [
        ("2018", "--doc"),
        ("2024", "--doc"),
        ("2021", "--doc -- --nocapture --test-threads=1"),
    ] {
        let manifest = format!("[package]\nname = 'kiln'\nedition = '{edition}'\n");
        let mut answer = project
            .write("kiln/Cargo.toml", manifest)
            .run(args)
            .exits(101);
        for place in marked_places() {
            answer = answer.says(&place);
        }
    }
}

#[test]
fn the_fence_stands_for_a_line_that_cannot_be_told() {
    let lib = "/// ```\n/// let (a, b) = (1, 2);\n/// assert_eq!(a, a);\n/// assert_eq!(a, b);\n/// ```\npub fn f() {}\n";
    let answer = Project::with_lib(lib).run("--doc").exits(101);
    answer.says("--> src/lib.rs:1:1");
}

#[test]
fn one_that_no_longer_compiles_is_shown_as_the_compilers_error() {
    let lib = "/// ```\n/// assert_eq!(demo::half(4), 2);\n/// ```\npub fn half(n: u32) -> u32 { n / 2 }\n";
    let project = committed(&[("src/lib.rs", lib)]);
    project.run("--doc").exits(0);
    project.edit("src/lib.rs", "fn half", "fn halve");
    let answer = project.run("--doc").exits(101);
    let screen = answer
        .says("error[build]: src/lib.rs - halve (line 1)\n --> src/lib.rs:2:22\n")
        .says("^^^^ cannot find function `half`")
        .says("(line 1): cannot find function `half`")
        .stderr;
    assert!(!screen.contains("machine"), "{screen}");
    assert_eq!(screen.matches("--> ").count(), 1, "{screen}");
}
