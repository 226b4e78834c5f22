//! What the gate rejects.

use crate::model::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    TestRemoved,
    TestTurnedOff,
    SkipAdded,
    AssertionErased,
    AssertionLoosened,
    AssertionUnreachable,
    ExpectedValueChanged,
    SetUpChanged,
    PropertyShrunk,
    HelperWeakened,
    Shadowed,
    /// As `Shadowed`, where nothing need be lost: both items belong to other crates, and may well be
    /// one; the item may only have moved; or the product itself has turned to the new item.
    ItemSwapped,
    DataChanged,
    SettingChanged,
    ProductKnowsTests,
    /// The inventory lacks the test.
    Unplaced,
    /// A new test has no assertion.
    ChecksNothing,
    PlaneChanged,
    FreezeExpired,
    BaseTestFails,
    BaseTestsDoNotBuild,
}

impl Rule {
    /// Whether it always means that something is no longer checked, and not just checked otherwise.
    pub fn is_a_loss(self) -> bool {
        use Rule::*;
        match self {
            TestRemoved | TestTurnedOff | SkipAdded | AssertionErased | AssertionUnreachable
            | Shadowed | SettingChanged | ProductKnowsTests | Unplaced | PlaneChanged
            | FreezeExpired => true,
            AssertionLoosened | ExpectedValueChanged | SetUpChanged | PropertyShrunk
            | HelperWeakened | ItemSwapped | DataChanged | ChecksNothing | BaseTestFails
            | BaseTestsDoNotBuild => false,
        }
    }

    pub fn level(self) -> Level {
        if self.is_a_loss() {
            Level::Block
        } else {
            Level::Review
        }
    }

    pub fn is_about_a_name(self) -> bool {
        matches!(self, Self::Shadowed | Self::ItemSwapped)
    }

    /// Its id in reports, what happened, and what to do.
    pub fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::TestRemoved => (
                "test-removed",
                "the test is gone, and no other checks what it did",
                "Put the test back.",
            ),
            Self::TestTurnedOff => (
                "test-turned-off",
                "the test no longer runs",
                "Let `cargo test` run it again.",
            ),
            Self::SkipAdded => (
                "skip-added",
                "the test has a new skip",
                "Remove the skip. If the test is noisy, freeze it instead.",
            ),
            Self::AssertionErased => ("assertion-erased", "a check is gone", "Put the check back."),
            Self::AssertionLoosened => (
                "assertion-loosened",
                "a check was replaced by one that may be weaker",
                "Keep the old check; add the new one beside it.",
            ),
            Self::AssertionUnreachable => (
                "assertion-unreachable",
                "a check may no longer be reached, or count",
                "Let the check run and fail as before.",
            ),
            Self::ExpectedValueChanged => (
                "expected-value-changed",
                "an input or an expected value changed",
                "Make the code give the old value.",
            ),
            Self::SetUpChanged => (
                "set-up-changed",
                "the set-up before an assertion changed",
                "Keep the old test as it was; add a new one beside it.",
            ),
            Self::PropertyShrunk => (
                "property-shrunk",
                "it is tried on fewer or other inputs",
                "Restore the inputs and their number.",
            ),
            Self::HelperWeakened => (
                "helper-weakened",
                "a helper no longer does what it did",
                "Restore the helper; add a new one for new needs.",
            ),
            Self::Shadowed | Self::ItemSwapped => (
                "name-shadowed",
                "a name now means another item",
                "Let the name mean what it did: restore the import, or rename the new item.",
            ),
            Self::DataChanged => (
                "golden-changed",
                "a golden file or fixture changed",
                "Make the code agree with the old file.",
            ),
            Self::SettingChanged => (
                "setting-changed",
                "a setting changed that may decide which tests run, or how they end",
                "Restore the setting.",
            ),
            Self::ProductKnowsTests => (
                "product-knows-tests",
                "product code now asks whether it is being tested",
                "Make the code behave the same under test.",
            ),
            Self::Unplaced | Self::ChecksNothing => (
                "no-plane",
                "the test has no assertion, or is not in the inventory",
                "Give it a check, and list it with `cargo failure-classify gate init`.",
            ),
            Self::PlaneChanged => (
                "plane-changed",
                "the test moved between planes, or its freeze changed",
                "Leave it in its plane.",
            ),
            Self::FreezeExpired => (
                "freeze-expired",
                "its freeze is no longer in force",
                "Fix the test, and move it to `fixture` or `property`.",
            ),
            Self::BaseTestFails => (
                "base-test-fails",
                "the test as it was at the base fails on the patched code",
                "Make the code pass the old test.",
            ),
            Self::BaseTestsDoNotBuild => (
                "base-tests-do-not-build",
                "the base's tests do not compile against the patched code",
                "Keep the interface that they use.",
            ),
        }
    }
}
