//! Turns a saved file into UTF-8, telling its form by its content and never by its name.

use std::io::{self, Cursor, ErrorKind, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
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

/// Undoes gzip and UTF-16. Bytes that are not valid UTF-8 are left as they are.
pub fn decode<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut input: Box<dyn Read + 'a> = Box::new(input);
    for _ in 0..=MAX_GZIP_LAYERS {
        let mut start = Vec::new();
        input.by_ref().take(8).read_to_end(&mut start)?;
        let whole = Cursor::new(start.clone()).chain(input);
        if let Some((_, kind)) = ARCHIVES.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(refusal(&format!("it is a {kind} archive")));
        }
        let encoding = match start[..] {
            [0x1f, 0x8b, ..] => {
                input = Box::new(MultiGzDecoder::new(whole));
                continue;
            }
            [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0xff, 0, ..] => UTF_16LE,
            [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0xff, ..] => UTF_16BE,
            _ => return Ok(Box::new(whole)),
        };
        let mut builder = DecodeReaderBytesBuilder::new();
        return Ok(Box::new(builder.encoding(Some(encoding)).build(whole)));
    }
    Err(refusal("it is compressed too many times over"))
}

fn refusal(problem: &str) -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        format!("{problem}; unpack it first"),
    )
}

/// UTF-8 bytes without the byte order mark that some editors put first.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// [`without_bom`], for text.
pub fn trim_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
