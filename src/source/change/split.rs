//! Which part of a file's change is the tests', and which the product's.

/// How one file's change divides.
pub enum Split {
    Test,
    Product,
    /// All product, but reverted to this text, which keeps what new tests may need.
    ProductInPart(String),
    /// It has no effect of its own, so it goes with the tests or the product, whichever changed anyway.
    Neutral,
    Both {
        old_tests_on_new_code: String,
        /// `None` if the old code has no such file.
        new_tests_on_old_code: Option<String>,
    },
}
