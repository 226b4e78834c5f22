//! The manual leaves out no command, option or JSON field.

use regex::Regex;

use super::page::Page;
use crate::support::Project;

/// Whether some page holds every one of the names, each as a whole word.
fn are_on_one_page(pages: &[Page], names: &[String]) -> bool {
    let whole = |name| Regex::new(&format!(r"[` .\[]{name}[` .\[\n]")).unwrap();
    let patterns: Vec<_> = names.iter().map(whole).collect();
    (pages.iter()).any(|page| patterns.iter().all(|it| it.is_match(&page.text)))
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let found = pattern.captures_iter(text);
    found.map(|found| found[1].to_owned()).collect()
}

#[test]
fn every_command_and_option_in_the_help_is_in_the_manual() {
    let (pages, project) = (Page::all(), Project::empty());
    let help = |command: &str| project.run(&format!("{command} -h")).exits(0).stdout;
    let options = |help: &str| captures(r"(?m)^ {2,6}(--[a-z-]+)", help);
    let inner = |help: &str| captures(r"(?m)^  ([a-z-]{2,})  ", help);

    // Other commands share the options of a run, which are described once.
    let root = help("");
    let (mut shared, mut commands) = (options(&root), inner(&root));
    assert!(shared.len() > 10 && commands.len() > 10, "{root}");
    shared.push("--color".to_owned());
    let mut wanted: Vec<_> = shared.iter().map(|option| vec![option.clone()]).collect();
    while let Some(command) = commands.pop() {
        if command.ends_with("help") {
            continue;
        }
        let help = help(&command);
        commands.extend(inner(&help).iter().map(|name| format!("{command} {name}")));
        let own = options(&help).into_iter().filter(|it| !shared.contains(it));
        wanted.extend(own.map(|option| vec![command.clone(), option]));
        wanted.push(vec![command]);
    }
    wanted.retain(|names| !are_on_one_page(&pages, names));
    assert!(wanted.is_empty(), "no page has {wanted:?}");
}

#[test]
fn every_field_of_the_full_report_is_in_the_manual() {
    let manual: String = Page::all().into_iter().map(|page| page.text).collect();
    let named = captures(r"[`.](\w+)\b", &manual);
    let schema = Project::empty().run("schema full").exits(0).json();
    let types = schema["$defs"].as_object().unwrap().values();
    let objects = (types.chain([&schema])).filter_map(|it| it["properties"].as_object());
    let missing: Vec<_> = (objects.flat_map(|fields| fields.keys()))
        .filter(|field| !named.contains(field))
        .collect();
    assert!(missing.is_empty(), "no page names {missing:?}");
}
