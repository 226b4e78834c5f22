//! Turns a saved file into UTF-8, telling its form by its content and never by its name.

use std::io::{self, Cursor, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// A server may compress a file that is compressed already.
const MAX_GZIP_LAYERS: usize = 4;
const ARCHIVES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "zip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh91AY", "bzip2"),
];

/// Goes by the byte order mark, and drops it. Bytes that are not valid UTF-8 are left as they are.
pub fn as_utf8(input: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.utf8_passthru(true).strip_bom(true).build(input)
}

/// Undoes gzip, and then does as [`as_utf8`].
pub fn decode<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut input: Box<dyn Read + 'a> = Box::new(input);
    for _ in 0..=MAX_GZIP_LAYERS {
        let mut start = Vec::new();
        input.by_ref().take(8).read_to_end(&mut start)?;
        let whole = Cursor::new(start.clone()).chain(input);
        if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(refusal(&format!("it is a {kind} archive")));
        }
        if !start.starts_with(b"\x1f\x8b") {
            return Ok(Box::new(as_utf8(whole)));
        }
        input = Box::new(MultiGzDecoder::new(whole));
    }
    Err(refusal("it is compressed too many times over"))
}

fn refusal(problem: &str) -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        format!("{problem}; unpack it first"),
    )
}

/// The text without the byte order mark that some editors put first.
pub fn trim_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
