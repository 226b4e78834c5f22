//! The report as one offline page. `docs/reports.md` describes it.

mod page;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, HtmlEscape, Value, context, escape_formatter};
use sha2::{Digest, Sha256};

use crate::model::Report;
use crate::text::escape::printable;
use page::Page;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let html = render(report).map_err(io::Error::other)?;
    writeln!(out, "{html}")
}

fn render(report: &Report) -> Result<String, minijinja::Error> {
    let mut templates = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .build()?;
    templates.set_syntax(syntax);
    // Auto-escaping deals with markup, and leaves control and direction characters as they are.
    templates.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => {
            escape_formatter(out, state, &Value::from(&*printable(text)))
        }
        _ => escape_formatter(out, state, value),
    });
    templates.add_filter("multiline", multiline);
    templates.add_template("page.html", include_str!("page.html"))?;
    templates.add_template("failure.html", include_str!("failure.html"))?;
    templates.get_template("page.html")?.render(context! {
        page => Value::from(Serde(Page::new(report))),
        style => inline(include_str!("page.css")),
        script => inline(include_str!("page.js")),
    })
}

/// Escapes text whose line breaks are to be kept.
fn multiline(text: &str) -> Value {
    let lines: Vec<_> = (text.lines())
        .map(|line| HtmlEscape(&printable(line)).to_string())
        .collect();
    Value::from_safe_string(lines.join("\n"))
}

/// Our own style or script, with the hash by which the page's policy admits it.
fn inline(source: &str) -> Value {
    // A browser hashes what it has parsed, which holds no CR even if the checkout does.
    let source = source.replace("\r\n", "\n");
    let hash = STANDARD.encode(Sha256::digest(&source));
    context! {
        source => Value::from_safe_string(source),
        hash => Value::from_safe_string(hash),
    }
}
