//! Works out, from names alone, which product code a failure depends on.
//!
//! When an assertion fails, the code that gave the wrong value has returned, and is in no backtrace.

use std::collections::BTreeSet;
use std::path::Path;

use crate::model::{Failure, Frame, Location};
use crate::source::catalog::{Catalog, ProductItem, Unit, helpers_of};
use crate::source::token::{Kind, Tok, flatten, statements};

/// Where the failure happened, then the calls that led there.
pub fn places<'a>(failure: &'a Failure, frames: &'a [Frame]) -> impl Iterator<Item = &'a Location> {
    let callers = frames.iter().filter_map(|frame| frame.location.as_ref());
    failure.site().into_iter().chain(callers)
}

/// Backtraces give paths from the package, and panics from the workspace.
pub fn is_within(place: &Location, file: &Path, (first, last): (u32, u32)) -> bool {
    (file.ends_with(&place.file) || Path::new(&place.file).ends_with(file))
        && (first..=last).contains(&place.line)
}

/// Which earlier statements count as feeding the failing one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feeding {
    /// Those that share a variable with it.
    Variables,
    /// Also those that bind nothing: they are there for their effect, which may be on anything.
    Effects,
}

/// The product items that the failing statement's values can have passed through. `None` if the
/// test's source is not to be found.
pub fn reachable_items<'a>(
    catalog: &'a Catalog,
    failure: &Failure,
    frames: &[Frame],
    feeding: Feeding,
) -> Option<Vec<&'a ProductItem>> {
    let test = source_of(catalog, failure)?;
    let place = places(failure, frames).find(|place| is_within(place, &test.file, test.lines));
    let line = place
        .filter(|_| !failure.is_doctest())
        .map(|place| place.line);
    let code = slice(&test.body, line, feeding);
    let mut names = names_in(&code);
    for helper in helpers_of(catalog, test, &code) {
        names.extend(names_in(&helper.body));
    }

    let mut reached: Vec<&ProductItem> = Vec::new();
    let mut unreached: Vec<_> = catalog.product.iter().collect();
    loop {
        // A trait's methods are called without being named, by `==`, `parse` or `format!`.
        let is_named = |item: &mut &ProductItem| {
            names.contains(item.implements_for.as_ref().unwrap_or(&item.name))
        };
        let found: Vec<_> = unreached.extract_if(.., is_named).collect();
        if found.is_empty() {
            return Some(reached);
        }
        names.extend(found.iter().flat_map(|item| item.mentions.iter().cloned()));
        reached.extend(found);
    }
}

/// The test of that name, or else the one at its definition.
fn source_of<'a>(catalog: &'a Catalog, failure: &Failure) -> Option<&'a Unit> {
    let (name, tests) = (failure.test.as_deref()?, || catalog.tests.iter());
    let by_name = tests().find(|test| failure.suite == test.suite && test.path() == name);
    by_name.or_else(|| {
        let place = failure.definition.as_ref()?;
        tests().find(|test| is_within(place, &test.file, test.lines))
    })
}

/// The statement on `line`, and the earlier ones that feed it. With no line, all.
fn slice(body: &[Tok], line: Option<u32>, feeding: Feeding) -> Vec<Tok> {
    let all = statements(body);
    let last = line.and_then(|line| all.iter().rposition(|it| it[0].lines.0 <= line));
    let Some(last) = last else {
        return body.to_vec();
    };
    let mut code = all[last].to_vec();
    for statement in all[..last]
        .iter()
        .rev()
        .filter(|statement| !statement[0].text.contains("assert"))
    {
        let known = names_in(&code);
        let is_variable = |pair: &[&Tok]| {
            pair[0].kind == Kind::Name
                && !pair[0].is_any(&["let", "mut"])
                && !pair[1].is_any(&["(", "!"])
        };
        let toks: Vec<_> = flatten(statement).collect();
        if feeding == Feeding::Effects && !statement[0].is("let")
            || toks
                .windows(2)
                .any(|pair| is_variable(pair) && known.contains(&pair[0].text))
        {
            code.extend_from_slice(statement);
        }
    }
    code
}

/// Code that starts one of the workspace's programs calls `main` without naming it.
fn names_in(code: &[Tok]) -> BTreeSet<String> {
    let starts_program = flatten(code)
        .any(|tok| tok.text.contains("CARGO_BIN_EXE_") || tok.text.contains("cargo_bin"));
    let names = flatten(code).filter(|tok| tok.kind == Kind::Name);
    names
        .flat_map(|tok| tok.text.split("::"))
        .chain(starts_program.then_some("main"))
        .map(str::to_owned)
        .collect()
}
