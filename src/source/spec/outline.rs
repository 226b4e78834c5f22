//! Reduces Markdown to its text, and the blocks in that text at which a clause could start.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Heading,
    Paragraph,
    Item,
    Row,
    /// A later line of the block with this index.
    Line(usize),
    /// Code, HTML, front matter or a table's header.
    Opaque,
}

pub struct Block {
    pub kind: Kind,
    /// Indexes the outline's text.
    pub range: Range<usize>,
    /// In the file, from 1.
    pub line: usize,
}

#[derive(Default)]
pub struct Outline {
    /// Without markup. Blocks and lines end with a newline.
    pub text: String,
    /// In order, and no two with the same start.
    pub blocks: Vec<Block>,
    /// The text of each link, in order.
    pub links: Vec<Range<usize>>,
    /// Where bold, italic or code text starts.
    pub emphasised: HashSet<usize>,
}

impl Outline {
    pub fn new(markdown: &str) -> Self {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', markdown.as_bytes()).collect();
        let line_of = |offset| newlines.partition_point(|&newline| newline < offset) + 1;
        let mut outline = Self::default();
        // For each open tag, the block that ends with it.
        let mut open: Vec<Option<usize>> = Vec::new();
        let mut just_ended = None;
        for (event, source) in Parser::new_ext(markdown, options).into_offset_iter() {
            let previous = just_ended.take();
            match event {
                Event::Start(tag) => {
                    // "It must:" goes on into the list, table or code that follows.
                    let introduction = previous.filter(|_| outline.is_introducing(&tag));
                    let block = outline.start(&tag, line_of(source.start));
                    open.push(introduction.or(block));
                }
                Event::End(tag) => {
                    let block = open.pop().flatten();
                    outline.end(tag, block);
                    just_ended = block.filter(|_| tag == TagEnd::Paragraph);
                }
                Event::SoftBreak | Event::HardBreak => {
                    outline.text.push('\n');
                    if let Some(&Some(parent)) = open.last() {
                        outline.add(Kind::Line(parent), line_of(source.end));
                    }
                }
                Event::Code(code) => {
                    outline.emphasised.insert(outline.text.len());
                    outline.text.push_str(&code);
                }
                Event::Text(text) | Event::Html(text) => outline.text.push_str(&text),
                Event::InlineHtml(html) if html.starts_with("<br") => outline.text.push(' '),
                _ => {}
            }
        }
        outline
    }

    fn is_introducing(&self, next: &Tag) -> bool {
        matches!(next, Tag::List(_) | Tag::Table(_) | Tag::CodeBlock(_))
            && self.text.trim_end().ends_with(':')
    }

    fn start(&mut self, tag: &Tag, line: usize) -> Option<usize> {
        let here = self.text.len();
        let kind = match tag {
            Tag::Heading { .. } => Kind::Heading,
            Tag::Paragraph => Kind::Paragraph,
            Tag::Item => Kind::Item,
            Tag::TableRow => Kind::Row,
            Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_) | Tag::TableHead => {
                Kind::Opaque
            }
            inline => {
                match inline {
                    Tag::Strong | Tag::Emphasis => _ = self.emphasised.insert(here),
                    Tag::Link { .. } => self.links.push(here..here),
                    Tag::Strikethrough => self.text.push_str("~~"),
                    _ => {}
                }
                return None;
            }
        };
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.add(kind, line)
    }

    fn add(&mut self, kind: Kind, line: usize) -> Option<usize> {
        let here = self.text.len();
        match self.blocks.last_mut() {
            // An item's first paragraph is the item.
            Some(last) if last.range.start == here => {
                if last.kind == Kind::Item && kind == Kind::Paragraph {
                    return None;
                }
                (last.kind, last.line) = (kind, line);
            }
            _ => self.blocks.push(Block {
                kind,
                range: here..here,
                line,
            }),
        }
        Some(self.blocks.len() - 1)
    }

    fn end(&mut self, tag: TagEnd, block: Option<usize>) {
        match tag {
            TagEnd::Link => {
                if let Some(link) = self.links.last_mut() {
                    link.end = self.text.len();
                }
            }
            TagEnd::Strikethrough => self.text.push_str("~~"),
            TagEnd::TableCell => self.text.push_str(" | "),
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Image => {}
            _ => self.text.push('\n'),
        }
        if let Some(block) = block {
            self.blocks[block].range.end = self.text.len();
        }
    }

    /// Whether a link holds the text at this offset.
    pub fn is_linked(&self, offset: usize) -> bool {
        let next = self.links.partition_point(|link| link.end <= offset);
        self.links
            .get(next)
            .is_some_and(|link| link.start <= offset)
    }
}
