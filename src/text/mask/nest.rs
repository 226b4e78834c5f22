//! What a secret's name covers when its value has parts: `api_keys: ["…"]`, `password: Password {
//! value: "…" }`, a YAML block, an XML element.
//!
//! Within a line, brackets end a value. Between lines only indentation does, so a bracket that is
//! never closed cannot swallow the results that follow it.
//!
//! In a record under a secret's name, fields such as `value` and `inner` count as that name. Those
//! such as `id`, `name` and `kind` stay readable, and any other is masked if it looks random.

use super::cursor::Cursor;
use super::margin::Margin;
use super::names::{self, Secrecy};

/// No real value is nested deeper.
const DEEPEST: usize = 64;

/// What holds the parts together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `Some(…)`, or a tuple.
    Wrapper,
    /// `[…]`
    List,
    /// `{…}`
    Record,
    /// The indented lines under `name:`.
    Block,
    /// The same under `name: |`, which are one text.
    Text,
    Element,
    /// The lines under `[name]`.
    Section,
    /// The fields that follow `name: "DB_PASSWORD"`, of which only `value` is secret.
    Setting,
    /// The one value that comes next, on this line or the following.
    Next,
}

#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub kind: Kind,
    pub secrecy: Option<Secrecy>,
    /// That of the line that opened it.
    pub indent: usize,
}

impl Level {
    /// That of a part with no name.
    pub fn of_member(self) -> Option<Secrecy> {
        match self.kind {
            Kind::Setting | Kind::Section => None,
            Kind::Wrapper | Kind::Next => self.secrecy,
            _ => self.secrecy.map(Secrecy::of_member),
        }
    }

    pub fn of_field(self, name: &str) -> Option<Secrecy> {
        let inherited = match self.kind {
            Kind::Setting => self.secrecy.filter(|_| names::holds_a_value(name)),
            _ => self.secrecy.and_then(|it| it.of_field(name)),
        };
        inherited.max(names::secrecy(name))
    }

    /// Whether a line is still part of it. `content` is what follows the margin.
    fn holds(self, margin: Margin, mut content: Cursor<'_>) -> bool {
        let (is_deeper, is_level) = (margin.width > self.indent, margin.width == self.indent);
        match self.kind {
            _ if content.is_at_break() => matches!(self.kind, Kind::Block | Kind::List),
            Kind::Next => true,
            Kind::Setting | Kind::Section if is_level => {
                let continues = content.rest().starts_with([')', ']'])
                    || content.opening_tag().is_some()
                    || content.field_name(true).is_some();
                continues && !margin.has_dash
            }
            Kind::List => is_deeper || (is_level && content.quote().is_some()),
            _ => is_deeper,
        }
    }
}

/// The values that are open, from the outermost in.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    levels: Vec<Level>,
}

impl Nest {
    pub fn innermost(&self) -> Option<Level> {
        self.levels.last().copied()
    }

    pub fn open(&mut self, level: Level) {
        match self.levels.len() {
            DEEPEST => self.close_all(),
            _ => self.levels.push(level),
        }
    }

    pub fn close(&mut self) {
        self.levels.pop();
    }

    pub fn close_all(&mut self) {
        self.levels.clear();
    }

    /// A quoted text's lines are indented from its own start, not from that of the line it is in.
    pub fn enter_string(&mut self) {
        self.levels.iter_mut().for_each(|level| level.indent = 0);
    }

    /// Closes what a new line is not part of.
    pub fn enter_line(&mut self, margin: Margin, content: Cursor<'_>) {
        while self
            .innermost()
            .is_some_and(|it| !it.holds(margin, content))
        {
            self.close();
        }
        // The members of a list may be records, which hold facts beside the secret.
        if let Some(level) = self.levels.last_mut().filter(|_| margin.has_dash) {
            level.secrecy = level.secrecy.map(Secrecy::of_member);
        }
    }
}

/// An opening bracket, with the name of a type before it, if there is one.
pub struct Bracket<'a> {
    pub kind: Kind,
    name: &'a str,
}

impl Bracket<'_> {
    fn is_neutral(&self) -> bool {
        ["Some", "Ok", "Bearer"].contains(&self.name)
            || names::secrecy(self.name) >= Some(Secrecy::Possible)
    }

    /// Whether it is a type whose name does not speak of a secret.
    pub fn has_own_name(&self) -> bool {
        !(self.name.is_empty() || self.name == "String" || self.is_neutral())
    }

    /// The secrecy of what it holds, given its own.
    pub fn passes_on(&self, secrecy: Secrecy) -> Option<Secrecy> {
        let name = self.name;
        // `Err("…")` and its like hold the reason why there is no secret.
        if name.contains("Err") || names::words(name).first().is_some_and(|it| it == "not") {
            return None;
        }
        let is_map = ["", "Object", "Mapping", "Table"].contains(&name);
        Some(match secrecy {
            // `Ident("value1")`: a lexer's token says of what kind it is.
            Secrecy::Ambiguous if !self.is_neutral() => Secrecy::Unlikely,
            Secrecy::Plural if self.kind == Kind::Record && !is_map => Secrecy::Certain,
            other => other,
        })
    }
}

impl<'a> Cursor<'a> {
    /// Takes `[`, `Some(`, `Password {`, `String::from(` or `vec![`.
    pub fn bracket(&mut self) -> Option<Bracket<'a>> {
        let mut ahead = *self;
        let mut name = "";
        ahead.eat("&");
        if !ahead.eat("vec!") && ahead.rest().starts_with(|c: char| c.is_ascii_uppercase()) {
            name = ahead.word();
            if ahead.eat("::") {
                let last = ahead.word();
                if last.starts_with(|c: char| c.is_ascii_uppercase()) {
                    name = last;
                } else if !["new", "from"].contains(&last) {
                    return None;
                }
            }
            if ahead.rest().starts_with(" {") || ahead.rest().starts_with(" [") {
                ahead.at += 1;
            }
        }
        let kind = match ahead.rest().bytes().next()? {
            b'(' => Kind::Wrapper,
            b'[' if !ahead.rest().starts_with(super::MASK) => Kind::List,
            b'{' => Kind::Record,
            _ => return None,
        };
        self.at = ahead.at + 1;
        Some(Bracket { kind, name })
    }

    /// Takes `name:`, `"name" =>` or `name=`. In YAML, only a colon before a blank ends a name.
    pub fn field_name(&mut self, is_yaml: bool) -> Option<&'a str> {
        let mut ahead = *self;
        let quoted = ahead.string();
        let is_quoted = quoted.is_some();
        let name = quoted.map_or_else(|| ahead.word(), |it| &self.line[it]);
        ahead.skip_space();
        let is_name = if ahead.eat(":") {
            let is_spaced = ahead.is_at_break() || ahead.rest().starts_with(' ');
            is_spaced || is_quoted || !(is_yaml || ahead.rest().starts_with([':', '/']))
        } else {
            // Base64 ends in equals signs too.
            ahead.eat("=>")
                || (ahead.eat("=")
                    && !ahead.is_at_break()
                    && !ahead.rest().starts_with(['=', ',', ']', ')', '}']))
        };
        (is_name && !name.is_empty()).then(|| {
            *self = ahead;
            name
        })
    }

    /// Takes the `|` or `>-` that puts a YAML text on the next lines.
    pub fn text_marker(&mut self) -> bool {
        let mut ahead = *self;
        let is_marker = (ahead.eat("|") || ahead.eat(">"))
            && ahead.eat_while(|byte| b"+-".contains(&byte)) <= 1
            && ahead.is_at_break();
        if is_marker {
            *self = ahead;
        }
        is_marker
    }
}
