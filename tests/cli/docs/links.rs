//! Every link leads somewhere, and every page can be reached.

use std::collections::HashSet;
use std::path::PathBuf;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::page::Page;

/// Each link within the repository, as a file and an anchor, which may be empty.
fn links(page: &Page) -> Vec<(PathBuf, String)> {
    let link = |event| match event {
        Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains("://") => {
            Some(match dest_url.split_once('#').unwrap_or((&dest_url, "")) {
                ("", anchor) => (page.path.clone(), anchor.to_owned()),
                (file, anchor) => (page.path.with_file_name(file), anchor.to_owned()),
            })
        }
        _ => None,
    };
    page.events().into_iter().filter_map(link).collect()
}

/// The headings, as GitHub turns them into anchors.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => {
                words.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(words.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in Page::all() {
        for (file, anchor) in links(&page) {
            let link = format!("{} links to {}#{anchor}", page.name(), file.display());
            assert!(file.exists(), "{link}");
            assert!(
                anchor.is_empty() || anchors(&Page::read(file)).contains(&anchor),
                "{link}"
            );
        }
    }
}

#[test]
fn every_page_is_linked_from_another() {
    let pages = Page::all();
    let linked: HashSet<_> = (pages.iter())
        .flat_map(|page| links(page).into_iter().filter(|(to, _)| *to != page.path))
        .filter_map(|(file, _)| file.canonicalize().ok())
        .collect();
    for page in pages.iter().filter(|page| page.name() != "README.md") {
        let path = page.path.canonicalize().unwrap();
        assert!(linked.contains(&path), "nothing links to {}", page.name());
    }
}
