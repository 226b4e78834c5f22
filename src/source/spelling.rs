//! Writes tokens as the source has them, but on one line.

use super::token::{Kind, Tok};

/// Comments and trailing commas go, each gap becomes one space, and strings take their plain form.
pub fn spell(toks: &[Tok], source: &str) -> String {
    let toks = match toks {
        [rest @ .., comma] if comma.is(",") => rest,
        all => all,
    };
    let touches_next =
        |at: usize| (toks.get(at + 1)).is_some_and(|next| toks[at].bytes.end == next.bytes.start);
    let is_joined =
        |at: usize| touches_next(at) && toks[at..=at + 1].iter().all(|tok| tok.kind == Kind::Sign);
    let (mut text, mut wants_space) = (String::new(), false);
    for (at, tok) in toks.iter().enumerate() {
        let is_equals = tok.is("=") && !is_joined(at) && !is_joined(at.saturating_sub(1));
        let has_gap = at > 0 && !touches_next(at - 1) && !tok.text.starts_with([',', '.']);
        if wants_space || is_equals || has_gap {
            text.push(' ');
        }
        wants_space = is_equals || tok.is(",");
        text += &match (tok.text.as_str(), tok.string()) {
            ("(", _) => format!("({})", spell(&tok.inner, source)),
            ("[", _) => format!("[{}]", spell(&tok.inner, source)),
            ("{", _) => format!("{{ {} }}", spell(&tok.inner, source)),
            (_, Some(string)) => format!("{string:?}"),
            _ => tok.as_written(source).replace(['\r', '\n'], " "),
        };
    }
    text
}
