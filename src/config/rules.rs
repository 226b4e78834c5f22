//! The `[[rule]]` tables.

use std::collections::HashMap;

use serde::Deserialize;
use toml::Spanned;

use super::ConfigError;
use super::document::Document;
use crate::model::{Class, Ending, Field, Language, Layer, Pattern, Rule};

pub(super) const REGEX_FIX: &str =
    r"write a regular expression, with a backslash before a literal ( [ { * + or ?";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RuleTable {
    id: Spanned<String>,
    class: Class,
    layer: Option<Layer>,
    #[serde(default)]
    cascade: bool,
    #[serde(default)]
    languages: Vec<Language>,
    #[serde(default)]
    endings: Vec<Ending>,
    #[serde(default)]
    field: Field,
    pattern: Spanned<String>,
    unless: Option<Spanned<String>>,
    #[serde(default)]
    advice: String,
    #[serde(default)]
    examples: Vec<String>,
    #[serde(default, alias = "counter_examples")]
    counter_examples: Vec<String>,
}

pub(super) fn check(tables: Vec<RuleTable>, document: &Document) -> Result<Vec<Rule>, ConfigError> {
    let mut first_uses = HashMap::new();
    let mut rules = Vec::new();
    for table in tables {
        let offset = table.id.span().start;
        let id = table.id.into_inner();
        if id.trim().is_empty() || id.contains(char::is_control) {
            let fix = r#"give it a short name, as in id = "staging-down""#;
            return Err(document.error(offset, "a rule's id must be one line of text", fix));
        }
        if let Some(first) = first_uses.insert(id.clone(), offset) {
            let line = document.line_of(first);
            let problem = format!("the id `{id}` is already used on line {line}");
            return Err(document.error(offset, &problem, "give each rule an id of its own"));
        }
        let compile = |source| compile(source, &id, document);
        rules.push(Rule {
            pattern: compile(&table.pattern)?,
            unless: table.unless.as_ref().map(compile).transpose()?,
            id,
            class: table.class,
            layer: table.layer,
            cascade: table.cascade,
            service: false,
            only_in_tests: false,
            languages: table.languages,
            endings: table.endings,
            field: table.field,
            advice: table.advice,
            examples: table.examples,
            counter_examples: table.counter_examples,
        });
    }
    Ok(rules)
}

/// The library's last line is the cause. Those above it draw the pattern.
pub(super) fn regex_fault(error: &regex::Error) -> String {
    let error = error.to_string();
    let cause = error.lines().last().unwrap_or_default();
    cause.trim_start_matches("error: ").to_owned()
}

fn compile(source: &Spanned<String>, id: &str, doc: &Document) -> Result<Pattern, ConfigError> {
    let refuse = |problem: String, fix| doc.error(source.span().start, &problem, fix);
    // Text that is copied from a web page has no-break spaces where the log has plain ones.
    let either_space = source.get_ref().replace('\u{a0}', "[\\x20\u{a0}]");
    let pattern = Pattern::new(&either_space).map_err(|error| {
        let cause = regex_fault(&error);
        let fix = if cause.contains("look-around") {
            "put what must not match in the rule's `unless` key"
        } else {
            REGEX_FIX
        };
        refuse(format!("rule `{id}` has a bad pattern: {cause}"), fix)
    })?;
    if pattern.matches_everything() {
        return Err(refuse(
            format!("rule `{id}` has a pattern that matches everything"),
            "match words that only this failure has, and check for a stray `|`, `*` or `?`",
        ));
    }
    Ok(pattern)
}
