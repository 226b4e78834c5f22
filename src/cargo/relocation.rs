//! Points the paths in variables and arguments at a copy of the repository, and back.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::process::Invocation;

/// Which folder of a copy stands for which of the user's.
#[derive(Clone, Default)]
pub struct Relocation {
    /// The first that fits wins.
    moves: Vec<(String, String)>,
    target_dir: PathBuf,
}

impl Relocation {
    /// A folder that is paired with itself stays where it is, whatever a later pair says.
    pub fn new(target_dir: PathBuf, moves: impl IntoIterator<Item = (PathBuf, PathBuf)>) -> Self {
        let as_text = |(from, to): (PathBuf, PathBuf)| {
            Some((from.to_str()?.to_owned(), to.to_str()?.to_owned()))
        };
        let moves = moves.into_iter().filter(|it| it.0.parent().is_some());
        Self {
            moves: moves.filter_map(as_text).collect(),
            target_dir,
        }
    }

    pub fn target_dir(&self) -> &Path {
        &self.target_dir
    }

    /// A path may stand anywhere in the text: in a list, a flag or a URL. Doing so twice changes nothing.
    pub fn apply(&self, text: &OsStr) -> OsString {
        let moves = self.moves.iter().map(|(from, to)| (&**from, &**to));
        (text.to_str()).map_or_else(|| text.to_owned(), |text| replace(text, moves).into())
    }

    pub fn apply_to(&self, command: &mut Invocation) {
        let words = command.args.iter_mut().chain([&mut command.program]);
        for text in words.chain(command.environment.values_mut()) {
            *text = self.apply(text);
        }
    }

    /// The text as it would read if it came from the user's own folders.
    pub fn undo(&self, text: &str) -> String {
        replace(text, self.moves.iter().map(|(from, to)| (&**to, &**from)))
    }
}

fn replace<'a>(text: &str, moves: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> String {
    let in_a_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let moves = Vec::from_iter(moves.filter(|(from, _)| text.contains(from)));
    let (mut moved, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next().filter(|_| !moves.is_empty()) {
        let before = &text[..text.len() - rest.len()];
        // A compiler's `-L/path` has no space.
        // In `postgres://app`, `/app` is no path.
        let may_start = !before.ends_with(in_a_name) && !before.ends_with(":/")
            || before.ends_with("-L")
            || before.ends_with("-I");
        let found = moves.iter().filter(|_| may_start).find_map(|(from, to)| {
            let after = rest.strip_prefix(from)?;
            let goes_on = after
                .strip_prefix('.')
                .unwrap_or(after)
                .starts_with(in_a_name);
            (!goes_on).then_some((*to, after))
        });
        let (start, after) = found.unwrap_or(rest.split_at(next.len_utf8()));
        moved.push_str(start);
        rest = after;
    }
    moved + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_moved_and_only_once() {
        let moves = [("/w/.cargo", "/w/.cargo"), ("/w", "/copy/w")];
        let moves = moves.map(|(from, to)| (from.into(), to.into()));
        let relocation = Relocation::new("/copy/w/target".into(), moves);
        for (text, moved) in [
            ("/w", "/copy/w"),
            ("/bin:/w/bin:/w", "/bin:/copy/w/bin:/copy/w"),
            ("sqlite:///w/a.db", "sqlite:///copy/w/a.db"),
            ("-L/w/lib --x=/w", "-L/copy/w/lib --x=/copy/w"),
            ("no file in /w.", "no file in /copy/w."),
            ("/w/.cargo/bin", "/w/.cargo/bin"),
            ("/w2 /w.old /é/w w", "/w2 /w.old /é/w w"),
        ] {
            assert_eq!(relocation.apply(text.as_ref()), moved);
            assert_eq!(relocation.apply(moved.as_ref()), moved);
            assert_eq!(relocation.undo(moved), text);
        }
    }
}
