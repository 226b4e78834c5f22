//! Commands, as people would type them.

use std::ffi::OsStr;

/// The words as one line that a POSIX shell reads back unchanged.
pub fn shell_line<S: AsRef<OsStr>>(words: impl IntoIterator<Item = S>) -> String {
    let quote = |word: S| {
        let word = word.as_ref().to_string_lossy();
        let is_plain = |c: char| c.is_alphanumeric() || "-_./:=+,@".contains(c);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.into_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_same_words_back() {
        let words = [
            "cargo", "a::b", "", "it's", "$(id)", "a b", "r#match", "*", "größe",
        ];
        assert_eq!(shlex::split(&shell_line(words)).unwrap(), words);
        assert_eq!(shell_line(["--exact", "a::b", "$x"]), "--exact a::b '$x'");
    }
}
