//! Turns a saved file into UTF-8, telling its form by its content and never by its name.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Goes by the byte order mark, and drops it. Bytes that are not valid UTF-8 are left as they are.
pub fn as_utf8(input: impl Read) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.utf8_passthru(true).strip_bom(true).build(input)
}

/// Undoes gzip, and then does as [`as_utf8`].
pub fn decode<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    let length = ZIP_MAGIC.len() as u64;
    input.by_ref().take(length).read_to_end(&mut start)?;
    // A zip file may hold one log as plain text, which would be taken for all of them.
    if start == ZIP_MAGIC {
        return Err(io::Error::other("it is a zip archive; unpack it first"));
    }
    let is_gzip = start.starts_with(GZIP_MAGIC);
    let whole = Cursor::new(start).chain(input);
    if is_gzip {
        Ok(Box::new(as_utf8(MultiGzDecoder::new(whole))))
    } else {
        Ok(Box::new(as_utf8(whole)))
    }
}

/// The text without the byte order mark that some editors put first.
pub fn trim_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
