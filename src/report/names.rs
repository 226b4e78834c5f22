//! Gives each failure a name and an id that no other in the report has.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::model::{Ending, Failure, TestAnalysis, TestId};
use crate::text::Masker;

/// What a failure's name and id are made from.
pub struct Naming<'a> {
    suite: Cow<'a, str>,
    test: Option<Cow<'a, str>>,
    stable_name: Option<Cow<'a, str>>,
    ending: Ending,
}

impl<'a> Naming<'a> {
    /// Masking can make two names equal, so it comes first.
    pub fn masked(failure: &'a Failure, masker: &Masker) -> Self {
        let mask = |text: &'a Option<String>| text.as_deref().map(|text| masker.mask(text));
        Self {
            suite: masker.mask(&failure.suite),
            test: mask(&failure.test),
            stable_name: mask(&failure.stable_name),
            ending: failure.ending,
        }
    }

    pub fn published(test: &'a TestAnalysis) -> Self {
        Self {
            suite: test.suite.as_str().into(),
            test: test.test.as_deref().map(Into::into),
            stable_name: test.id.test().map(Into::into),
            ending: test.ending,
        }
    }

    fn test(&self) -> Option<&str> {
        self.test.as_deref().filter(|name| !name.trim().is_empty())
    }

    /// The test's name, or else the suite's, or else a word on what happened.
    fn own_name(&self) -> &str {
        self.test().unwrap_or(match self.ending {
            _ if !self.suite.trim().is_empty() => &self.suite,
            Ending::BuildError => "(build)",
            Ending::Crashed | Ending::Exited | Ending::TimedOut => "(test binary)",
            Ending::Failed | Ending::Unnamed | Ending::Rejected => "(unnamed)",
        })
    }
}

pub struct Names {
    /// The names that only one failure has. One that is made up here never displaces them.
    unique: HashSet<String>,
    names: Taken,
    ids: Taken,
}

impl Names {
    pub fn new<'a>(all: impl Iterator<Item = Naming<'a>>) -> Self {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for naming in all {
            *uses.entry(naming.own_name().to_owned()).or_default() += 1;
        }
        uses.retain(|_, uses| *uses == 1);
        let unique: HashSet<_> = uses.into_keys().collect();
        Self {
            names: Taken {
                taken: unique.iter().map(|name| name.as_str().into()).collect(),
                ..Taken::default()
            },
            ids: Taken::default(),
            unique,
        }
    }

    /// Call it once for each of the failures.
    pub fn claim(&mut self, naming: &Naming<'_>) -> (String, TestId) {
        let own = naming.own_name();
        let (suite, test) = match naming.test() {
            Some(test) => (&*naming.suite, Some(test)),
            None => (own, None),
        };
        let name = match self.unique.contains(own) {
            true => own.to_owned(),
            false => self.names.claim(suite, test).into(),
        };
        let stable_name = test.and(naming.stable_name.as_deref());
        (name, self.ids.claim(suite, stable_name.or(test)))
    }
}

#[derive(Default)]
struct Taken {
    taken: HashSet<TestId>,
    /// Saves counting from 2 again for each repeat.
    last_number: HashMap<TestId, usize>,
}

impl Taken {
    /// `SUITE NAME`, or else `SUITE #2 NAME`: it always ends in the runner's own name.
    fn claim(&mut self, suite: &str, test: Option<&str>) -> TestId {
        let mut claimed = TestId::new(suite, test);
        let number = self.last_number.entry(claimed.clone()).or_insert(1);
        while !self.taken.insert(claimed.clone()) {
            *number += 1;
            claimed = TestId::new(
                TestId::new(suite, Some(&format!("#{number}"))).as_str(),
                test,
            );
        }
        claimed
    }
}
