//! The Markdown pages, parsed.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, TextMergeStream};
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let root = Path::new(ROOT);
        let manual = WalkDir::new(root.join("docs")).sort_by_file_name();
        let manual = manual.into_iter().map(|entry| entry.unwrap().into_path());
        let front = ["README.md", "ARCHITECTURE.md"].map(|name| root.join(name));
        (front.into_iter().chain(manual))
            .filter(|path| path.extension().is_some_and(|it| it == "md"))
            .map(Self::read)
            .collect()
    }

    pub fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        Self { path, text }
    }

    /// From the repository's root.
    pub fn name(&self) -> &str {
        self.path.strip_prefix(ROOT).unwrap().to_str().unwrap()
    }

    pub fn events(&self) -> Vec<Event<'_>> {
        TextMergeStream::new(Parser::new_ext(&self.text, Options::ENABLE_TABLES)).collect()
    }
}
