//! Narrows nextest's selection, in its filterset language.

use crate::cargo::{CHOOSING, CargoArgs};
use crate::runner::Share;

/// Nextest parses each alternative one level deeper.
const NAMES_PER_FILTERSET: usize = 50;

/// The arguments that run only these tests, of those that `args` choose.
pub fn narrowed(args: &CargoArgs, shares: &[Share<'_>]) -> CargoArgs {
    let given = args
        .values("--filterset")
        .chain(args.values("--filter-expr"));
    let given = Vec::from_iter(given.map(|it| format!("({})", it.to_string_lossy()))).join(" | ");
    // A partition is taken after the filters, so it would now hold other tests.
    let mut narrowed = args.without(CHOOSING);
    for Share { suite, tests } in shares {
        let binary = format!("binary_id(={})", escaped(&suite.name));
        let sets = match tests {
            Some(tests) => Vec::from_iter(tests.chunks(NAMES_PER_FILTERSET).map(|names| {
                let names =
                    Vec::from_iter(names.iter().map(|it| format!("test(={})", escaped(it))));
                format!("{binary} & ({})", names.join(" | "))
            })),
            None if given.is_empty() => vec![binary],
            None => vec![format!("{binary} & ({given})")],
        };
        sets.into_iter()
            .for_each(|set| narrowed.push("--filterset", Some(set.into())));
    }
    narrowed
}

/// A name stays a name, whatever it holds.
fn escaped(name: &str) -> String {
    let escape = |it: char| match it.is_ascii_alphanumeric() || "_:-".contains(it) {
        true => it.to_string(),
        false => it.escape_unicode().to_string(),
    };
    name.chars().map(escape).collect()
}
