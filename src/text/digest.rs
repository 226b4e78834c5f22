use sha2::{Digest, Sha256};

/// A hexadecimal digest of the parts, `bytes` long. Moving text from one part to the next changes it.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>, bytes: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let sum = hasher.finalize();
    let halves = sum
        .iter()
        .take(bytes)
        .flat_map(|byte| [byte >> 4, byte & 15]);
    halves
        .filter_map(|half| char::from_digit(half.into(), 16))
        .collect()
}
