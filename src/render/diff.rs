//! Shows where two values differ. What is cut is always equal in both.

use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, DiffOp, DiffTag, group_diff_ops};
use textwrap::core::display_width;

use super::screen::{Lines, left_out};
use super::style::DIM;
use crate::parse::Comparison;
use crate::text::shorten;
use crate::text::{compare_until, escape::printable};

const CONTEXT: usize = 2;
/// Of a line that is too long, this many equal characters stay on each side of a difference.
const NEAR: usize = 24;
/// Or as few as this, if the line then fits.
const NEAREST: usize = 4;
/// In a line this long, a difference is pointed at as well as coloured.
const HARD_TO_SCAN: usize = 40;
/// A string this short is clearer with its `\n` than broken into lines.
const EASY_TO_READ: usize = 24;
/// After it, the diff is still right, only longer.
const PATIENCE: Duration = Duration::from_millis(100);
const SIDES: [(char, Style); 2] = [
    ('-', AnsiColor::Red.on_default()),
    ('+', AnsiColor::Green.on_default()),
];

/// A part of a line, and whether the other side lacks it.
type Spans = Vec<(String, bool)>;

enum Row {
    Line(String),
    /// Stands for this many lines.
    LeftOut(usize),
}

impl Row {
    fn write(&self, out: &mut Lines) {
        match self {
            Self::Line(text) => out.indented(text),
            Self::LeftOut(lines) => out.indented(&left_out(*lines)),
        }
    }

    fn lines(&self) -> usize {
        match self {
            Self::Line(_) => 1,
            Self::LeftOut(lines) => *lines,
        }
    }
}

pub fn write(comparison: &Comparison, out: &mut Lines) {
    let Comparison {
        subject,
        labels,
        values,
        is_debug,
    } = comparison;
    let widest = labels[0].len().max(labels[1].len());
    let is_short = |value: &String| {
        !value.contains('\n')
            && (!value.contains("\\n") || value.len() < EASY_TO_READ)
            && display_width(value) + widest + 2 <= out.columns()
    };
    if values[0] == values[1] || values.iter().all(is_short) && subject.is_none() {
        return write_whole(comparison, widest, out);
    }
    let [old, new] = [0, 1].map(|side| {
        format!(
            "{0}{1} {2}{0:#}",
            SIDES[side].1, SIDES[side].0, labels[side]
        )
    });
    let subject = subject
        .as_ref()
        .map_or(String::new(), |it| format!("{}: ", printable(it)));
    out.styled_note("diff", &format!("{subject}{old}, {new}"));
    let is_long = values.iter().any(|it| it.chars().count() > out.columns());
    let [old, new] = values.each_ref().map(|value| match is_debug {
        true => unfolded(value, is_long),
        false => Vec::from_iter(
            value
                .split('\n')
                .filter(|_| !value.is_empty())
                .map(str::to_owned),
        ),
    });
    let rows = rows(&safe(old), &safe(new), out.columns() - 2, out.room);
    let shown = if rows.len() > out.room.saturating_add(1) {
        out.room
    } else {
        rows.len()
    };
    rows[..shown].iter().for_each(|row| row.write(out));
    if shown < rows.len() {
        Row::LeftOut(rows[shown..].iter().map(Row::lines).sum()).write(out);
    }
}

/// Lines of code that were replaced, without the indentation that all of them have.
pub fn write_edit(sides: [&[String]; 2], room: usize, out: &mut Lines) {
    let mut sides =
        sides.map(|lines| Vec::from_iter(lines.iter().map(|it| it.replace('\t', "    "))));
    let indent = |line: &String| line.find(|it| it != ' ');
    let shared = sides.iter().flatten().filter_map(indent).min();
    for line in sides.iter_mut().flatten() {
        line.drain(..shared.unwrap_or_default().min(line.len()));
    }
    let [old, new] = sides.map(safe);
    for row in changed([&old, &new], out.columns() - 2, room) {
        row.write(out);
    }
}

/// One under the other.
fn write_whole(comparison: &Comparison, widest: usize, out: &mut Lines) {
    let values = comparison.values.each_ref();
    let [old, new] = values.map(|it| out.fitted(std::iter::once(it.as_str()), 4).concat());
    let sides = spans(&old, &new);
    for (side, label) in comparison.labels.into_iter().enumerate() {
        let padding = " ".repeat(widest - label.len());
        out.styled_note(
            label,
            &(padding + &painted(&sides[side], Style::new(), SIDES[side].1.bold())),
        );
    }
    if let Some(pointer) = pointer(&sides, out.columns() - widest - 2) {
        out.indented(&format!("{:1$}{pointer}", "", widest + 2));
    }
}

fn safe(lines: Vec<String>) -> Vec<String> {
    lines
        .iter()
        .map(|it| printable(&it.replace('\t', "\\t")).into_owned())
        .collect()
}

/// A row for each line near a difference.
fn rows(old: &[String], new: &[String], columns: usize, room: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    let gap = || Row::Line(format!("{DIM}  ⋮{DIM:#}"));
    let groups = group_diff_ops(compared(old, new), CONTEXT);
    for group in &groups {
        rows.extend(
            group
                .first()
                .filter(|it| it.old_range().start > 0)
                .map(|_| gap()),
        );
        for (tag, olds, news) in group.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                rows.extend(
                    old[olds]
                        .iter()
                        .map(|line| Row::Line(format!("  {}", shorten(line, columns - 1)))),
                );
            } else {
                rows.extend(changed([&old[olds], &new[news]], columns, room));
            }
        }
    }
    let last = groups.last().and_then(|group| group.last());
    rows.extend(
        last.filter(|it| it.old_range().end < old.len())
            .map(|_| gap()),
    );
    rows
}

/// Each side gets half of the room, so that neither pushes out the other.
fn changed(sides: [&[String]; 2], columns: usize, room: usize) -> Vec<Row> {
    let most = (room / 2).saturating_sub(CONTEXT).max(2);
    let (mut rows, mut pointer_row) = ([Vec::new(), Vec::new()], None);
    for index in 0..sides[0].len().max(sides[1].len()).min(most) {
        let lines = sides.map(|side| side.get(index));
        let mut pair = match lines {
            [Some(old), Some(new)] => spans(old, new),
            _ => lines.map(|line| vec![(line.cloned().unwrap_or_default(), false)]),
        };
        let near = context_that_fits(&pair, columns);
        for side in (0..2).filter(|&side| lines[side].is_some()) {
            narrow(&mut pair[side], near, columns, room);
            let (sign, style) = SIDES[side];
            let line = painted(&pair[side], style, style.bold().underline());
            rows[side].push(Row::Line(format!("{style}{sign}{style:#} {line}")));
        }
        pointer_row = pointer(&pair, columns).filter(|_| sides.iter().all(|it| it.len() == 1));
    }
    for (rows, side) in rows.iter_mut().zip(sides) {
        rows.extend((side.len() > most).then(|| Row::LeftOut(side.len() - most)));
    }
    rows[1].extend(pointer_row.map(|it| Row::Line(format!("  {it}"))));
    rows.into_iter().flatten().collect()
}

fn compared<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    compare_until(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE))
}

fn spans(old: &str, new: &str) -> [Spans; 2] {
    let lines = [old, new].map(|line| Vec::from_iter(line.chars()));
    // Words, and each other character by itself. A very long word is a digest, or data.
    let words = lines.each_ref().map(|line| {
        let words = line.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
        Vec::from_iter(words.flat_map(|word| word.chunks(if word.len() > NEAR { 1 } else { NEAR })))
    });
    let mut sides = [Spans::new(), Spans::new()];
    for (tag, olds, news) in compared(&words[0], &words[1])
        .iter()
        .map(DiffOp::as_tag_tuple)
    {
        for (side, range) in [olds, news].into_iter().enumerate() {
            let text = String::from_iter(words[side][range].iter().copied().flatten());
            sides[side].push((text, tag != DiffTag::Equal));
        }
    }
    sides
}

fn width(spans: &Spans) -> usize {
    spans.iter().map(|(text, _)| display_width(text)).sum()
}

/// The most equal characters beside each difference with which both sides stay on one line.
fn context_that_fits(sides: &[Spans; 2], columns: usize) -> usize {
    let fits = |near: &usize| {
        sides.iter().all(|side| {
            let mut side = side.clone();
            narrow(&mut side, *near, columns, usize::MAX);
            width(&side) <= columns
        })
    };
    (NEAREST..=NEAR).rev().step_by(2).find(fits).unwrap_or(NEAR)
}

/// Cuts the middle of each long run that both sides have, if the line would not fit.
fn narrow(spans: &mut Spans, near: usize, columns: usize, room: usize) {
    let (is_too_long, last) = (width(spans) > columns, spans.len().saturating_sub(1));
    let mut left = columns.saturating_mul(room.div_ceil(4));
    for (index, (text, differs)) in spans.iter_mut().enumerate() {
        let chars = Vec::from_iter(text.chars());
        let (start, end) = (
            near * usize::from(index > 0),
            near * usize::from(index < last),
        );
        if is_too_long && last > 0 && !*differs && chars.len() > start + end + 1 {
            *text =
                String::from_iter([&chars[..start], &['…'], &chars[chars.len() - end..]].concat());
        }
        *text = if left == 0 {
            String::new()
        } else {
            shorten(text, left)
        };
        left = left.saturating_sub(text.chars().count());
    }
    // Spaces at the end would not show.
    if let Some((text, true)) = spans.iter_mut().rfind(|(text, _)| !text.is_empty()) {
        let kept = text.trim_end_matches(' ').len();
        *text = text[..kept].to_owned() + &"·".repeat(text.len() - kept);
    }
}

fn painted(spans: &Spans, plain: Style, marked: Style) -> String {
    let paint = |(text, differs): &(String, bool)| {
        let style = if *differs { marked } else { plain };
        format!("{style}{text}{style:#}")
    };
    spans
        .iter()
        .filter(|(text, _)| !text.is_empty())
        .map(paint)
        .collect()
}

/// Carets under the few differences of the second side, for those who have no colour.
fn pointer([_, spans]: &[Spans; 2], columns: usize) -> Option<String> {
    let mut marks = String::new();
    for (text, differs) in spans {
        let width = display_width(text);
        marks += &if *differs { "^" } else { " " }.repeat(width);
    }
    let (marked, width) = (marks.matches('^').count(), marks.len());
    let is_wanted = (HARD_TO_SCAN..=columns).contains(&width) && (1..width / 3).contains(&marked);
    is_wanted.then(|| marks.trim_end().to_owned())
}

/// Breaks what `{:?}` printed after each `\n` of a string and, if it `is_long`, much as `{:#?}` would.
fn unfolded(value: &str, is_long: bool) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    let (mut depth, mut quote) = (0_usize, None);
    let mut chars = value.chars().peekable();
    let mut break_line = |line: &mut String, depth: usize| {
        lines.push(std::mem::replace(line, "  ".repeat(depth.min(NEAR))));
    };
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', Some(_)) => match chars.next() {
                Some('n') if quote == Some('"') => break_line(&mut line, 0),
                escaped => line.extend([c].into_iter().chain(escaped)),
            },
            ('"' | '\'', None) if c == '"' || line.ends_with([' ', '(']) => {
                quote = Some(c);
                line.push(c);
            }
            (_, Some(open)) => {
                quote = quote.filter(|_| c != open);
                line.push(c);
            }
            ('{' | '[', None) if is_long && !matches!(chars.peek(), Some('}' | ']')) => {
                line.push(c);
                depth += 1;
                chars.next_if_eq(&' ');
                break_line(&mut line, depth);
            }
            ('}' | ']', None) if depth > 0 && !line.ends_with(['{', '[']) => {
                // With the comma, an item that is added at the end is the only line to change.
                line = format!("{},", line.trim_end());
                depth -= 1;
                break_line(&mut line, depth);
                line.push(c);
            }
            (',', None) if depth > 0 && chars.next_if_eq(&' ').is_some() => {
                line.push(c);
                break_line(&mut line, depth);
            }
            _ => line.push(c),
        }
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(left: &str, right: &str, width: usize) -> String {
        let mut out = Lines::new(Some(width), 20);
        let comparison = Comparison {
            subject: None,
            labels: ["left", "right"],
            values: [left.to_owned(), right.to_owned()],
            is_debug: true,
        };
        write(&comparison, &mut out);
        anstream::adapter::strip_str(&out.text).to_string()
    }

    #[test]
    fn short_values_stand_one_under_the_other() {
        assert_eq!(shown("1", "22", 80), "   = left:  1\n   = right: 22\n");
    }

    #[test]
    fn a_long_value_is_unfolded_and_cut_around_its_difference() {
        let hosts = Vec::from_iter((0..60).map(|n| format!("h, {n}")));
        let config = |port| format!("Config {{ hosts: {hosts:?}, port: {port} }}");
        let expected = r#"   = diff: - left, + right
       ⋮
           "h, 59",
         ],
     -   port: 81,
     +   port: 80,
       }
"#;
        assert_eq!(shown(&config(81), &config(80), 80), expected);
    }

    #[test]
    fn the_marks_count_every_line_that_is_left_out() {
        let side = |sign| {
            let run = |at: usize| (0..100).map(move |n| format!("{sign}{at}-{n}"));
            let lines = (0..5).flat_map(|at| run(at).chain([format!("same {at}")]));
            format!("{:?}", Vec::from_iter(lines))
        };
        let shown = shown(&side('a'), &side('b'), 80);
        let marks = shown
            .lines()
            .filter_map(|it| it.trim().strip_prefix("... "));
        let left_out = marks.map(|it| it.split(' ').next().unwrap().parse::<usize>().unwrap());
        assert!((980..1010).contains(&left_out.sum::<usize>()), "{shown}");
    }

    #[test]
    fn a_difference_in_one_long_line_is_pointed_at() {
        let line = |middle| format!("{0}{middle}{0}", "ab".repeat(500));
        let shown = shown(&line('X'), &line('Y'), 80);
        let lines = Vec::from_iter(shown.lines());
        assert_eq!(lines.len(), 4, "{shown}");
        let column = |line: &str, wanted| line.chars().position(|c| c == wanted).unwrap();
        assert_eq!(column(lines[2], 'Y'), column(lines[3], '^'));
    }

    #[test]
    fn two_short_differences_stay_on_one_line() {
        let same = "and so on ".repeat(9);
        let line = |word| format!("{same}{word} {same}{word} {same}");
        let shown = shown(&line("high"), &line("low"), 80);
        let added = shown.lines().find(|it| it.trim().starts_with('+'));
        assert_eq!(added.unwrap().matches("low").count(), 2, "{shown}");
    }

    #[test]
    fn a_space_or_a_line_at_the_end_shows() {
        let quoted = |end: &str| format!("\"a line that is long enough\\n{end}\"");
        assert!(shown(&quoted("a \\nb"), &quoted("a\\nb"), 80).contains("- a·\n"));
        assert!(shown(&quoted("b\\n"), &quoted("b"), 80).contains("+ b\"\n"));
        assert!(shown(r#""  \n""#, r#""\n""#, 80).contains(r#"left:  "  \n""#));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn any_values_fit_the_width_and_stay_text(
            left in r#"[ab é界\\n"'\[\]{},\t\x1b]{0,300}"#,
            right in r#"[ab é界\\n"'\[\]{},\t\x1b]{0,300}"#,
            width in 40..130_usize,
        ) {
            for line in shown(&left, &right, width).lines() {
                prop_assert!(textwrap::core::display_width(line) <= width, "{}", line);
                prop_assert_eq!(printable(line), line);
            }
        }
    }
}
