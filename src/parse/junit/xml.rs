//! Streams the tags of XML documents, and the text between them in pieces of bounded size.

use std::fmt::Display;
use std::io::{self, BufRead};

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use crate::parse::case::{CleanInput, clean};
use crate::text::{BoundedText, head};

/// No reference that is resolved is longer.
const REFERENCE: usize = 12;
const LOOKAHEAD: usize = 64;
const CDATA: &str = "<![CDATA[";

pub struct Xml<R> {
    reader: Reader<CleanInput<R>>,
}

impl<R: BufRead> Xml<R> {
    pub fn new(input: R) -> Self {
        let mut reader = Reader::from_reader(CleanInput::new(input));
        reader.config_mut().allow_dangling_amp = true;
        Self { reader }
    }

    /// The next piece of markup. The text before it goes to `text`, if that is wanted.
    pub fn next<'b>(
        &mut self,
        buffer: &'b mut Vec<u8>,
        mut text: Option<&mut BoundedText>,
    ) -> io::Result<Event<'b>> {
        // The parser would hold a text whole, and a test's output can have any size.
        loop {
            self.read_until("<", |piece| {
                if let Some(text) = &mut text {
                    text.push(&unescape(piece));
                }
            })?;
            if !self.reader.get_mut().ahead(CDATA.len())?.starts_with(CDATA) {
                break;
            }
            self.reader.stream().consume(CDATA.len());
            self.read_until("]]>", |piece| text.iter_mut().for_each(|t| t.push(piece)))?;
            self.reader.stream().consume("]]>".len());
        }
        buffer.clear();
        let event = self.reader.read_event_into(buffer);
        event.map_err(|error| match error {
            quick_xml::Error::Io(error) => io::Error::new(error.kind(), error),
            error => self.invalid(error),
        })
    }

    pub fn invalid(&self, what: impl Display) -> io::Error {
        let line = self.reader.get_ref().line();
        let message = format!("not valid JUnit XML at line {line}: {what}");
        io::Error::new(io::ErrorKind::InvalidData, message)
    }

    /// Stops in front of `end`, or at the end of the input. No piece ends inside a reference.
    fn read_until(&mut self, end: &str, mut on_piece: impl FnMut(&str)) -> io::Result<()> {
        loop {
            let ahead = self.reader.get_mut().ahead(LOOKAHEAD)?;
            let bytes = ahead.as_bytes();
            let mut starts = memchr::memchr_iter(end.as_bytes()[0], bytes);
            let found = starts.find(|&at| bytes[at..].starts_with(end.as_bytes()));
            let last = found.or((bytes.len() < LOOKAHEAD).then_some(bytes.len()));
            let length = last.unwrap_or_else(|| {
                let limit = bytes.len() - end.len();
                let reference = (limit - REFERENCE..limit).rfind(|&at| bytes[at] == b'&');
                reference.unwrap_or_else(|| head(ahead, limit).len())
            });
            on_piece(&ahead[..length]);
            self.reader.stream().consume(length);
            if last.is_some() {
                return Ok(());
            }
        }
    }
}

/// An attribute's value, or an empty text.
pub fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut attributes = tag.html_attributes();
    let mut attributes = attributes.with_checks(false).flatten();
    let Some(found) = attributes.find(|attribute| attribute.key.0 == name) else {
        return String::new();
    };
    let mut value = BoundedText::default();
    value.push(&unescape(&found.value));
    clean(&value.into_string())
}

/// Resolves character references and XML's five entities. Any other stays as it is written, where
/// the parser's own function would refuse the whole text.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let reference = piece.split_once(';');
        match reference.and_then(|(name, rest)| Some((resolve(name)?, rest))) {
            Some((character, rest)) => {
                plain.push(character);
                plain.push_str(rest);
            }
            None => plain.extend(["&", piece]),
        }
    }
    plain
}

fn resolve(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return resolve_xml_entity(name)?.chars().next();
    };
    let code = match number.strip_prefix('x') {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => number.parse(),
    };
    char::from_u32(code.ok()?)
}
