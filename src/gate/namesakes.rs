//! Whether a name outside the tests still means the item that it did.

use super::matcher::{Match, Matcher, Mismatch, PathMatch};
use super::moves::Move;
use super::{Rule, Versions};
use crate::source::catalog::{Catalog, Found, Namespace};
use crate::source::token::Tok;

impl Matcher<'_, '_> {
    /// For the names at `index`.
    pub fn same_item(&self, old: &[Tok], new: &[Tok], index: usize) -> Match {
        let versions = self.versions;
        if versions.sets_names_aside && old[index] == new[index] {
            return Ok(());
        }
        let (Some((olds, namespace)), Some((news, _))) = (
            versions.old.meaning(self.old, old, index),
            versions.new.meaning(self.new, new, index),
        ) else {
            return Ok(());
        };
        let same = versions.same_meaning((&old[index], &olds), (&new[index], &news), namespace);
        same.map_err(Some)
    }
}

impl Versions<'_> {
    /// For a name in each version, with what it means. The mismatch holds the two items' full paths.
    pub fn same_meaning(
        &self,
        (old, olds): (&Tok, &[Found]),
        (new, news): (&Tok, &[Found]),
        namespace: Namespace,
    ) -> Result<(), Mismatch> {
        self.same_entries((old, olds), (new, news), namespace)?;
        if let Some(item) = self.left_behind(olds, news, namespace)
            && let Some(other) = news.iter().find(|new| new.path != item.path)
        {
            let before = self.old.names.described(&item);
            let after = self.new.names.described(&other.without_private_import());
            return Err(Mismatch::new(
                Rule::ItemSwapped,
                &[old.renamed(&before)],
                &[new.renamed(&after)],
            ));
        }
        Ok(())
    }

    /// Whether the tests reach the same items, as far as their own imports decide that.
    fn same_entries(
        &self,
        (old, olds): (&Tok, &[Found]),
        (new, news): (&Tok, &[Found]),
        namespace: Namespace,
    ) -> Result<(), Mismatch> {
        // Of several traits or unknown globs just one has the name, or the code would not compile.
        let are_candidates =
            namespace == Namespace::Method || olds.iter().chain(news).all(|it| it.is_a_guess);
        // Where there is only one item, a `cfg` cannot choose another.
        let cfg_chooses = !are_candidates && has_several_items(olds) && has_several_items(news);
        let stands_for = |new: &Found, old: &Found| {
            self.stands_for(new, old, namespace)
                && (!cfg_chooses || new.conditions == old.conditions)
        };
        let stranger = news
            .iter()
            .find(|new| !olds.iter().any(|old| stands_for(new, old)));
        let mut all_lost = olds
            .iter()
            .filter(|old| !news.iter().any(|new| stands_for(new, old)));
        let in_its_place =
            |old: &&Found| stranger.is_some_and(|it| it.conditions == old.conditions);
        let lost = all_lost
            .clone()
            .find(in_its_place)
            .or_else(|| all_lost.next());
        let (before, after) = match (lost, stranger) {
            (Some(_), Some(_)) => (lost, stranger),
            _ if are_candidates => return Ok(()),
            (Some(_), None) if news.is_empty() => (lost, None),
            (_, None) => return Ok(()),
            // What it meant is not seen, but an alias is surely something else.
            (None, Some(it))
                if olds.is_empty() && new.text.split("::").any(|own| own == it.name()) =>
            {
                return Ok(());
            }
            (None, Some(_)) => (olds.first(), stranger),
        };
        // A macro under another's name may be one that checks nothing.
        let is_a_foreign_swap = after.and(before).is_some_and(|before| {
            olds.iter().all(|it| self.old.names.is_foreign(it))
                && news.iter().all(|it| self.new.names.is_foreign(it))
                && (namespace != Namespace::Macro
                    || news.iter().all(|it| it.name() == before.name()))
        });
        let may_be_a_move = (before.zip(after))
            .is_some_and(|(before, after)| self.move_between(before, after) == Move::Possible);
        let rule = if is_a_foreign_swap || may_be_a_move {
            Rule::ItemSwapped
        } else {
            Rule::Shadowed
        };
        let before = before.map_or(old.text.clone(), |it| self.old.names.described(it));
        let after = after.map_or("an unknown item".to_owned(), |it| {
            self.new.names.described(it)
        });
        Err(Mismatch::new(
            rule,
            &[old.renamed(&before)],
            &[new.renamed(&after)],
        ))
    }

    /// Whether `new` is the same item as `old`, or the one that the patch moved or renamed it to.
    fn stands_for(&self, new: &Found, old: &Found, namespace: Namespace) -> bool {
        if new.entry == old.entry {
            return true;
        }
        if old.is_test_code != new.is_test_code {
            return false;
        }
        // Each target that takes in a shared module has its own copy of it.
        if old.is_test_code && old.path_in_crate() == new.path_in_crate() {
            return true;
        }
        if self.old.names.is_foreign(old) || self.new.names.is_foreign(new) {
            return new.path == old.path;
        }
        let namespace = match namespace {
            Namespace::Method => Namespace::Plain,
            other => other,
        };
        let mut successors = self.new.names.at_entry(&old.entry, namespace);
        // A variant that is gone leads to its enum.
        successors
            .retain(|it| it.home.is_some() && !old.entry.starts_with(&format!("{}::", it.entry)));
        if successors.is_empty() {
            return new.path == old.path || self.move_between(old, new) == Move::Seen;
        }
        let is_forwarded =
            |from: &Found| from.home == new.home && self.is_forwarded(from.name(), new.name());
        successors
            .iter()
            .any(|it| it.path == new.path || is_forwarded(it))
    }

    /// The workspace's item that a private import of the product gave the tests, if the workspace
    /// still has it and the import now gives them something else. Nothing may check it any more.
    fn left_behind(&self, olds: &[Found], news: &[Found], namespace: Namespace) -> Option<Found> {
        for old in olds {
            let (Some(import), Some(_)) = (&old.private_import, old.home) else {
                continue;
            };
            let item = old.without_private_import();
            let is_that_item = |new: &Found| {
                let condition = new.private_import.as_ref().map(|new| &new.condition);
                let is_chosen_alike = condition.is_none_or(|new| *new == import.condition);
                self.stands_for(&new.without_private_import(), &item, namespace)
                    && (is_chosen_alike || !has_several_paths(news))
            };
            let (before, after) = (&self.old.names, &self.new.names);
            let still_exists = after.has_a_place_for(old)
                || !after.namesakes_missing_from(before, old.name()).is_empty();
            if still_exists && !news.iter().any(is_that_item) {
                return Some(item);
            }
        }
        None
    }

    /// One path may be longer than the other, since an import can shorten it.
    pub fn match_paths(&self, old: &str, new: &str) -> PathMatch {
        let segments =
            |path| str::rsplit(path, "::").filter(|it| !["crate", "super", "self"].contains(it));
        let mut found = PathMatch::Same;
        for (old, new) in segments(old).zip(segments(new)) {
            if old == new || self.is_forwarded(old, new) {
                continue;
            } else if !self.is_renamed(old, new) {
                return PathMatch::Different;
            }
            found = PathMatch::Renamed;
        }
        found
    }

    /// Whether one type or trait, or the product as a whole, lost the old name and gained the new.
    fn is_renamed(&self, old: &str, new: &str) -> bool {
        let count = |catalog, name, owner| {
            owners(catalog, name)
                .iter()
                .filter(|it| *it == owner)
                .count()
        };
        let is_replaced = |owner| {
            count(self.new, old, owner) < count(self.old, old, owner)
                && count(self.new, new, owner) > count(self.old, new, owner)
        };
        let is_only_in =
            |own, other, name| !owners(own, name).is_empty() && owners(other, name).is_empty();
        owners(self.old, old).iter().any(is_replaced)
            || is_only_in(self.old, self.new, old) && is_only_in(self.new, self.old, new)
    }

    /// Whether the product's one item of the old name has a new name, and the old one stands for that.
    fn is_forwarded(&self, old: &str, new: &str) -> bool {
        let forwards = self.new.forwards.get(&(old.to_owned(), new.to_owned()));
        owners(self.old, old).len() == 1
            && owners(self.old, new).is_empty()
            && !owners(self.new, new).is_empty()
            && forwards.is_some_and(|&count| count as usize == owners(self.new, old).len())
    }
}

fn has_several_items(meaning: &[Found]) -> bool {
    let differ = |pair: &[Found]| pair[0].path != pair[1].path && pair[0].entry != pair[1].entry;
    meaning.windows(2).any(differ)
}

fn has_several_paths(meaning: &[Found]) -> bool {
    meaning.windows(2).any(|pair| pair[0].path != pair[1].path)
}

fn owners<'a>(catalog: &'a Catalog, name: &str) -> &'a [String] {
    catalog.definitions.get(name).map_or(&[], Vec::as_slice)
}
