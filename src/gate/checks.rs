//! A rough count of what a test and its helpers check. It tells a loss from a rewrite.
//!
//! Each call of a macro that may assert is a check, and so is each row of one that takes a list or
//! comes from another crate. Such a macro has also lost a row if its input has only lost values.
//!
//! A rewrite is `block` too if it leaves the test and its helpers with fewer checks that are sure
//! to be made, fewer rows, a new early return, or a new `should_panic`.

use super::code::{binding, checking_macro};
use super::place::{cannot_fail, plane};
use crate::source::catalog::{Catalog, Role, Unit, WAYS_OUT, helpers_of};
use crate::source::token::{
    Kind, Tok, arguments, flatten, mentions, render, starts_with, statements,
};

pub struct Checks {
    /// Assertions, calls of the helpers that make one, and the rows of macros that may.
    assertions: usize,
    /// With `unwrap` and its kin, and without those that a condition, a loop or a closure stands over.
    certain: usize,
    /// The name and the input of each call of a macro that may check every part of its input.
    tables: Vec<(String, Vec<String>)>,
    ways_out: usize,
    has_a_plane: bool,
    must_fail: bool,
}

impl Checks {
    pub fn of(catalog: &Catalog, test: &Unit) -> Self {
        let helpers = helpers_of(catalog, test, &test.body);
        let counter = Counter::new(&helpers, test);
        let mut checks = Self {
            assertions: 0,
            certain: 0,
            tables: Vec::new(),
            ways_out: 0,
            has_a_plane: plane(catalog, test).is_some(),
            must_fail: test.attribute("should_panic").is_some(),
        };
        let is_a_way_out =
            |tok: &&Tok| WAYS_OUT.contains(&tok.last_name()) || tok.last_name() == "catch_unwind";
        for unit in helpers.into_iter().chain([test]) {
            checks.assertions += counter.count(&unit.body, &[]);
            counter.collect_tables(&unit.body, &mut checks.tables);
            checks.ways_out += flatten(&unit.body).filter(is_a_way_out).count();
            for statement in statements(&unit.body) {
                let is_certain =
                    !starts_with(statement, &["if", "match", "for", "while", "#", "{"])
                        && !statement.iter().any(|tok| tok.is_any(&["|", "||"]));
                if is_certain {
                    checks.certain += counter.count(statement, &["?", "unwrap", "unwrap_err"]);
                }
            }
        }
        checks
    }

    pub fn lack_some_of(&self, old: &Self) -> bool {
        self.assertions < old.assertions
            || self.certain < old.certain
            || self.ways_out > old.ways_out
            || old.has_a_plane && !self.has_a_plane
            || self.must_fail && !old.must_fail
            || self.has_a_shorter_table_than(old)
    }

    /// Whether a macro's input has only lost parts. That needs no guess at what sets rows apart.
    fn has_a_shorter_table_than(&self, old: &Self) -> bool {
        let added = Vec::from_iter(self.tables.iter().filter(|it| !old.tables.contains(it)));
        let mut gone = old.tables.iter().filter(|it| !self.tables.contains(it));
        gone.any(|(name, before)| {
            added.iter().any(|(new_name, after)| {
                let mut rest = before.iter();
                name == new_name
                    && after.len() < before.len()
                    && after.iter().all(|value| rest.any(|it| it == value))
            })
        })
    }
}

/// Knows the functions, closures and macros that a test can call, those in its own body too.
struct Counter<'a> {
    /// Those that assert, themselves or through another.
    checking: Vec<&'a str>,
    /// The macros, and whether each repeats a part of its input.
    macros: Vec<(&'a str, bool)>,
}

impl<'a> Counter<'a> {
    fn new(helpers: &[&'a Unit], test: &'a Unit) -> Self {
        let mut definitions: Vec<(&str, &[Tok], bool)> = Vec::new();
        for unit in helpers.iter().copied().chain([test]) {
            if !std::ptr::eq(unit, test) {
                definitions.push((&unit.name, &unit.body, unit.role == Role::Macro));
            }
            for statement in statements(&unit.body) {
                match (statement, binding(statement)) {
                    ([word, _, name, rules], _) if word.is("macro_rules") => {
                        definitions.push((&name.text, &rules.inner, true));
                    }
                    ([word, name, code @ ..], _) if word.is("fn") => {
                        definitions.push((&name.text, code, false))
                    }
                    (_, Some(([.., name], value))) if starts_with(value, &["|", "||", "move"]) => {
                        definitions.push((&name.text, value, false));
                    }
                    _ => {}
                }
            }
        }
        let mut counter = Self {
            checking: Vec::new(),
            macros: Vec::new(),
        };
        for &(name, code, is_a_macro) in &definitions {
            if is_a_macro {
                let all = Vec::from_iter(flatten(code));
                let repeats = all.windows(2).any(|it| it[0].is("$") && it[1].is("("));
                counter.macros.push((name, repeats));
            }
        }
        while let Some(at) = definitions.iter().position(|(_, code, _)| {
            mentions(code, &["panic"]) || flatten(code).any(|tok| counter.is_a_check(tok))
        }) {
            counter.checking.push(definitions.swap_remove(at).0);
        }
        counter
    }

    fn is_a_check(&self, tok: &Tok) -> bool {
        let asserts = tok.last_name().contains("assert") && !tok.text.starts_with("debug_");
        tok.kind == Kind::Name && (asserts || self.checking.contains(&tok.last_name()))
    }

    /// At any depth, outside the statements that cannot fail. `also` are further words that count.
    fn count(&self, toks: &[Tok], also: &[&str]) -> usize {
        let mut count = 0;
        for statement in statements(toks) {
            if cannot_fail(statement) {
                continue;
            }
            count += self.rows_of(statement);
            for tok in statement {
                count += usize::from(self.is_a_check(tok) || tok.is_any(also));
                count += self.count(&tok.inner, also);
            }
        }
        count
    }

    fn collect_tables(&self, toks: &[Tok], tables: &mut Vec<(String, Vec<String>)>) {
        for statement in statements(toks) {
            if let Some((name, input)) = checking_macro(statement)
                && self.may_check_each_row(name)
            {
                tables.push((name.last_name().to_owned(), values(input)));
            }
            for tok in statement {
                self.collect_tables(&tok.inner, tables);
            }
        }
    }

    fn may_check_each_row(&self, name: &Tok) -> bool {
        match self.macros.iter().find(|it| it.0 == name.last_name()) {
            Some(&(_, repeats)) => repeats,
            None => !name.last_name().contains("assert"),
        }
    }

    /// What a macro's call counts for, besides its name. One that is not seen may check each row.
    fn rows_of(&self, statement: &[Tok]) -> usize {
        let Some((name, input)) = checking_macro(statement) else {
            return 0;
        };
        match self.macros.iter().find(|it| it.0 == name.last_name()) {
            Some((_, true)) => rows(input),
            Some((_, false)) => usize::from(!self.is_a_check(name)),
            None if name.last_name().contains("assert") => 0,
            None => rows(input).max(1),
        }
    }
}

/// The parts of a macro's input, however they are set apart, and those of each list among them.
fn rows(input: &[Tok]) -> usize {
    let mut count = 0;
    for part in statements(input).into_iter().flat_map(arguments) {
        let arrows = part.iter().filter(|tok| tok.is("=>")).count();
        count += match part {
            [list] if list.is_any(&["[", "{"]) => rows(&list.inner),
            _ if part
                .iter()
                .all(|tok| matches!(tok.kind, Kind::Group | Kind::Literal)) =>
            {
                part.len()
            }
            _ => arrows.max(1),
        };
    }
    count
}

/// The names and literals of a macro's input, in order. A call with its arguments is one value, and
/// so is a chain of methods, since either may get shorter and still be a row.
fn values(input: &[Tok]) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for (at, tok) in input.iter().enumerate() {
        let goes_on = input[..at]
            .last()
            .is_some_and(|before| before.is(".") || before.kind == Kind::Name && tok.is("("));
        match (found.last_mut(), tok.kind) {
            (Some(value), _) if goes_on => *value += &render(std::slice::from_ref(tok)),
            (_, Kind::Group) => found.extend(values(&tok.inner)),
            (_, Kind::Name | Kind::Literal) if !tok.is("mut") => found.push(tok.text.clone()),
            _ => {}
        }
    }
    found
}
