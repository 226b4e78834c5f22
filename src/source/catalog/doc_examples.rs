//! Reads the examples in documentation as tests.

use std::path::PathBuf;

use super::normal::block;
use super::reader::Reader;
use super::scope::Scope;
use super::{Role, Unit, crate_name};
use crate::model::DoctestName;
use crate::source::doctests;
use crate::source::token::{Kind, SpaceId, Tok, flatten, lex, mentions, starts_with, with_lines};
use crate::text::normalize;

impl Reader<'_> {
    /// The numbered lines of an item's documentation, and the file that they are in.
    fn documentation(
        &mut self,
        attributes: &[&[Tok]],
        scope: &Scope,
    ) -> (PathBuf, Vec<(u32, String)>) {
        let mut lines = Vec::new();
        let mut file = scope.file.clone();
        for attribute in attributes.iter().filter(|it| starts_with(it, &["doc"])) {
            let Some((tok, mut text)) =
                flatten(attribute).find_map(|tok| Some((tok, tok.string()?)))
            else {
                continue;
            };
            let mut first_line = tok.lines.0;
            if mentions(attribute, &["include_str"]) {
                file = normalize(&scope.file.with_file_name("").join(&text));
                (text, first_line) = (self.version.files.text(&file).unwrap_or_default(), 1);
                self.catalog.sources.insert(file.clone());
            }
            let own = doctests::lines_of_comment(&text).into_iter();
            lines.extend((first_line..).zip(own.map(|line| line.trim_end().to_owned())));
        }
        (file, lines)
    }

    /// `item` is `None` for the documentation of the scope itself.
    pub fn doctests(&mut self, attributes: &[&[Tok]], item: Option<&str>, scope: &Scope) {
        let Some((suite, conditions)) = self.doctests.clone() else {
            return;
        };
        let (file, lines) = self.documentation(attributes, scope);
        let owner = scope.owner.iter().map(|(owner, _)| owner.as_str());
        let modules = scope.module.iter().map(String::as_str);
        let path = Vec::from_iter(modules.chain(owner).chain(item)).join("::");
        let shown = scope.file.strip_prefix(self.workspace);
        let item = format!("{} - {path}", shown.unwrap_or(&scope.file).display());
        for (doctest, number) in doctests::find(&lines).into_iter().zip(1..) {
            let (fence, code): (Vec<_>, Vec<_>) = doctest
                .code
                .iter()
                .partition(|(_, text)| text.starts_with("```") || text.starts_with("~~~"));
            let tags: Vec<_> = fence
                .iter()
                .flat_map(|(_, text)| text.split([',', ' ', '`', '~']))
                .collect();
            let skips = tags
                .iter()
                .filter(|tag| tag.starts_with("ignore") || **tag == "no_run")
                .map(|tag| format!("```{tag}"));
            let expectations = tags.iter().filter(|tag| {
                ["should_panic", "compile_fail"].contains(tag) || tag.starts_with("E0")
            });
            let lines = (*doctest.lines.start(), *doctest.lines.end());
            let name = Tok {
                kind: Kind::Name,
                text: String::new(),
                inner: Vec::new(),
                lines,
                bytes: 0..0,
                space: SpaceId::CALL_SITE,
            };
            let space = self.catalog.names.module(&crate_name(&suite), &[]);
            let body = doctest_code(&code, &name);
            let body = block(&self.catalog.names.placed_block(&body, space, false));
            self.catalog.add(Unit {
                role: Role::Doctest,
                suite: suite.clone(),
                module: Vec::new(),
                space,
                name: DoctestName::numbered(item.trim_end(), number),
                implements_for: None,
                owner: None,
                is_private: false,
                file: file.clone(),
                lines,
                conditions: skips
                    .chain(conditions.iter().chain(&scope.conditions).cloned())
                    .collect(),
                attributes: expectations.map(|tag| vec![name.renamed(tag)]).collect(),
                parameters: Vec::new(),
                body,
            });
        }
    }
}

/// Code that does not lex is kept as one literal.
fn doctest_code(code: &[&(u32, String)], whole: &Tok) -> Vec<Tok> {
    let unhidden = code.iter().map(|(_, text)| {
        text.strip_prefix("# ")
            .unwrap_or(if text == "#" { "" } else { text })
    });
    let text = unhidden.collect::<Vec<_>>().join("\n");
    let line = |line: u32| {
        code.get((line as usize).saturating_sub(1))
            .map_or(0, |it| it.0)
    };
    let in_the_file = |(first, last)| (line(first), line(last));
    match text.parse() {
        Ok(tokens) => with_lines(&lex(tokens), &in_the_file),
        Err(_) => vec![whole.sibling(Kind::Literal, &text)],
    }
}
