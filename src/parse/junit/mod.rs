//! Reads JUnit XML, in the dialects of the tools that write it.

mod document;
mod xml;

use std::io::{self, BufRead};

use quick_xml::events::Event;

use super::case::Case;
use crate::model::{Language, Results};
use document::Document;
use xml::Xml;

/// Reads one report, or several that follow one another.
pub fn read(input: impl BufRead, language: Option<Language>) -> io::Result<Results> {
    Ok(read_into(Document::new(language), input)?.0)
}

/// Every case of a report, for a reader that knows the tool that wrote it.
pub(super) fn cases(input: impl BufRead) -> io::Result<Vec<Case>> {
    let mut document = Document::default();
    document.cases = Some(Vec::new());
    Ok(read_into(document, input)?.1)
}

fn read_into(mut document: Document, input: impl BufRead) -> io::Result<(Results, Vec<Case>)> {
    let mut xml = Xml::new(input);
    let mut buffer = Vec::new();
    loop {
        let step = match xml.next(&mut buffer, document.text())? {
            Event::Start(tag) => document.open(&tag),
            Event::Empty(tag) => document.open(&tag).map(|()| document.close()),
            Event::End(_) => {
                document.close();
                Ok(())
            }
            Event::Eof => {
                let cases = document.cases.take().unwrap_or_default();
                return Ok((document.finish().map_err(|what| xml.invalid(what))?, cases));
            }
            _ => Ok(()),
        };
        step.map_err(|what| xml.invalid(what))?;
    }
}

#[cfg(test)]
mod tests;
