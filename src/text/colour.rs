//! Takes colour codes and the other escape sequences out of a line.

use std::borrow::Cow;

use anstream::adapter::strip_str;

/// Jenkins hides its notes in a colour that does not show. A note ends at the next code.
const JENKINS_NOTE: &str = "\x1b[8mha:";

/// Takes one line, so that a sequence which never ends cannot swallow more.
pub fn without_colour(line: &str) -> Cow<'_, str> {
    if !line.contains('\x1b') {
        return Cow::Borrowed(line);
    }
    let mut pieces = line.split(JENKINS_NOTE);
    let first = pieces.next().into_iter();
    let others = pieces.map(|note| note.trim_start_matches(|c| c != '\x1b'));
    first.chain(others).flat_map(strip_str).collect()
}
