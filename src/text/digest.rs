use sha2::{Digest, Sha256};

/// A hexadecimal digest of the parts, `bytes` long. Moving text from one part to the next changes it.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>, bytes: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    let sum = hasher.finalize();
    let start = sum.iter().take(bytes);
    start.map(|byte| format!("{byte:02x}")).collect()
}
