//! Where a failure happened, and what the product had to do with it.

use super::reach::{self, Feeding};
use crate::model::{Ending, ErrorKind, Failure, Frame, Location};
use crate::source::catalog::{Catalog, ProductItem};

pub struct FailureContext<'a> {
    failure: &'a Failure,
    catalog: Option<&'a Catalog>,
    pub frames: &'a [Frame],
    /// The failure's site, and those of its frames.
    pub places: Vec<&'a Location>,
    /// The items that the failing statement can depend on. `None` if that cannot be told.
    pub reachable_items: Option<Vec<&'a ProductItem>>,
    pub happens_in_product: bool,
    /// Whether it is one of the test's own checks that failed.
    pub is_asserted: bool,
    pub is_hang: bool,
}

impl<'a> FailureContext<'a> {
    pub fn new(failure: &'a Failure, frames: &'a [Frame], catalog: Option<&'a Catalog>) -> Self {
        // A doctest's own panic is placed in the product's file, though in none of its code.
        let is_doctests_own = failure.is_doctest()
            && frames
                .first()
                .is_none_or(|frame| frame.function.contains("doctest"));
        let places = Vec::from_iter(reach::places(failure, frames).filter(|_| !is_doctests_own));
        let mut product = catalog.iter().flat_map(|catalog| &catalog.product);
        let happens_in_product = product.any(|item| {
            (places.iter()).any(|place| reach::is_within(place, &item.file, item.lines))
        });
        let is_check = matches!(
            failure.error.kind,
            ErrorKind::Comparison | ErrorKind::Assertion
        ) || failure.markers.iter().any(|it| it.contains("should_panic"));
        Self {
            failure,
            catalog,
            frames,
            places,
            reachable_items: catalog
                .and_then(|it| reach::reachable_items(it, failure, frames, Feeding::Effects)),
            happens_in_product,
            is_asserted: is_check && !happens_in_product,
            is_hang: failure.ending == Ending::TimedOut,
        }
    }

    /// True unless the failure is known not to involve the code under test.
    pub fn involves_product(&self) -> bool {
        self.happens_in_product
            || self
                .reachable_items
                .as_ref()
                .is_none_or(|items| !items.is_empty())
    }

    pub fn uses_no_value_from_product(&self) -> bool {
        let feeders = |catalog| {
            reach::reachable_items(catalog, self.failure, self.frames, Feeding::Variables)
        };
        self.catalog
            .and_then(feeders)
            .is_some_and(|items| items.is_empty())
    }

    /// An error that a test returns has no site.
    pub fn is_returned_error(&self) -> bool {
        !self.is_asserted && self.failure.ending == Ending::Failed && self.failure.site().is_none()
    }
}
