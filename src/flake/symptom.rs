//! When two failures of a flaky test are the same failure.
//!
//! Its values differ from run to run, so its signature cannot tell.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::{Ending, Failure, Location};
use crate::text::{Masker, digest, pattern, with_slashes};

/// Paths, temporary names, and any word with a digit in it.
static VARIES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[^\s"'(]*[/\\][^\s"')]*|\.tmp\w{6}|-?[\w.]*\d[\w.]*"#));

/// One failure of the test.
#[derive(Clone, Debug)]
pub struct Fault {
    pub symptom: Symptom,
    pub message: String,
    pub location: Option<Location>,
}

impl Fault {
    pub fn of(failure: &Failure, masker: &Masker) -> Self {
        let message = masker.mask(&failure.error.message).into_owned();
        Self::new(failure.ending, message, failure.error.location.clone())
    }

    /// `message` is masked, as that of a stored run is.
    pub fn new(ending: Ending, message: String, location: Option<Location>) -> Self {
        // The message of a hang holds only the limit, and each runner words a death in its own way.
        let told = if ending == Ending::Failed {
            message.as_str()
        } else {
            ""
        };
        let (headline, rest) = told.split_once('\n').unwrap_or((told, ""));
        let wording =
            |text: &str| Some(digest([VARIES.replace_all(text.trim(), "#").as_bytes()], 8));
        let place = location.as_ref().filter(|it| !it.is_foreign());
        let symptom = Symptom {
            ending,
            file: place.map(|place| with_slashes(&place.file).to_string()),
            line: place.map(|place| place.line),
            headline: wording(headline),
            rest: wording(rest),
        };
        Self {
            symptom,
            message,
            location,
        }
    }
}

/// What a failure must show to count. A part that is `None` may be anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symptom {
    pub ending: Ending,
    file: Option<String>,
    line: Option<u32>,
    /// The digests of the message's first line and of the others, less what varies in any message.
    headline: Option<String>,
    rest: Option<String>,
}

impl Symptom {
    pub fn fits(&self, other: &Self) -> bool {
        self.is_at_the_place_of(other)
            && agree(&self.headline, &other.headline)
            && agree(&self.rest, &other.rest)
    }

    pub fn is_at_the_place_of(&self, other: &Self) -> bool {
        let is_one_file = match (&self.file, &other.file) {
            // A log may spell out the folder of its checkout.
            (Some(one), Some(other)) => one.ends_with(other) || other.ends_with(one),
            _ => true,
        };
        self.ending == other.ending && is_one_file && agree(&self.line, &other.line)
    }

    /// Takes in a failure at the same place that happened by itself. Where its message differs,
    /// the message varies.
    pub fn widen(&mut self, other: &Self) {
        if self.headline != other.headline {
            self.headline = None;
        }
        self.widen_values(other);
    }

    /// The same for the lines after the first, which hold the compared values.
    pub fn widen_values(&mut self, other: &Self) {
        if self.rest != other.rest {
            self.rest = None;
        }
    }

    /// For code that has been edited since.
    pub fn on_any_line(&self) -> Self {
        Self {
            line: None,
            ..self.clone()
        }
    }
}

fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}
