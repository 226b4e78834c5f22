use std::fmt::Write;

use sha2::{Digest, Sha256};

/// A hexadecimal digest of the parts, `bytes` long. Moving text from one part to the next changes it.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>, bytes: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let sum = hasher.finalize();
    hex(&sum[..bytes.min(sum.len())])
}

/// Two lower-case digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        // Writing to a string cannot fail.
        let _ = write!(text, "{byte:02x}");
    }
    text
}
