//! Finds the files that code names in a string. A test can ask for a file's size or age without
//! opening it, and nothing observes that.

use std::collections::HashMap;

/// The files of a tree, by the last part of their paths.
pub struct FileNames<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> FileNames<'a> {
    pub fn new(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        for path in paths {
            let name = path.rsplit('/').next().unwrap_or(path);
            by_name.entry(name).or_default().push(path);
        }
        Self(by_name)
    }

    /// Any word between the first and the last quote of a line is taken for part of a string.
    pub fn named_in(&self, source: &str) -> Vec<&'a str> {
        let mut named = Vec::new();
        for line in source.lines() {
            let (Some(first), Some(last)) = (line.find('"'), line.rfind('"')) else {
                continue;
            };
            for word in line[first..last].split(['"', '\'', ' ', '\\']) {
                // Only what follows the last `..` or `{folder}` is known of the path.
                let mut parts = word.rsplit('/');
                let Some(candidates) = parts.next().and_then(|name| self.0.get(name)) else {
                    continue;
                };
                let is_a_name =
                    |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['{', '$']);
                let folders: Vec<&str> = parts.take_while(is_a_name).collect();
                let fits = |path: &&str| {
                    let own = path.rsplit('/').skip(1);
                    own.zip(&folders).all(|(own, named)| own == *named)
                };
                named.extend(candidates.iter().copied().filter(fits));
            }
        }
        named
    }
}
