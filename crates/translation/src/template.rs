//! Texts with holes, such as `{count} {count:faktura|faktury|faktur} od {seller}`.

use kwit_core::Locale;

use crate::notation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part<'a> {
    Text(&'a str),
    /// The name of a value, and how to write it.
    Hole(&'a str, Hole<'a>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hole<'a> {
    /// `{name}`: as it is.
    Verbatim,
    /// `{name:text}`: words of Kwit's own, which are translated in their turn.
    Text,
    /// `{name:list}`: values that are joined by an English "and" or "or".
    List,
    /// `{name:date}`: an ISO date.
    Date,
    /// `{name:amount}`: a decimal number.
    Amount,
    /// `{name:one|other}` in English and `{name:one|few|many}` in Polish: the form that suits a count.
    Plural(&'a str),
}

/// A brace that begins no hole is text.
pub fn parts(template: &str) -> Vec<Part<'_>> {
    let (mut parts, mut text_start) = (Vec::new(), 0);
    for (start, _) in template.match_indices('{') {
        let Some((inside, _)) = template[start + 1..].split_once('}').filter(|_| start >= text_start) else {
            continue;
        };
        let (name, how) = inside.split_once(':').unwrap_or((inside, ""));
        let hole = match how {
            _ if name.is_empty() || !name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') => {
                continue;
            }
            "" => Hole::Verbatim,
            "text" => Hole::Text,
            "list" => Hole::List,
            "date" => Hole::Date,
            "amount" => Hole::Amount,
            forms if forms.contains('|') => Hole::Plural(forms),
            _ => continue,
        };
        parts.extend([Part::Text(&template[text_start..start]), Part::Hole(name, hole)]);
        text_start = start + inside.len() + 2;
    }
    parts.push(Part::Text(&template[text_start..]));
    parts.retain(|part| *part != Part::Text(""));
    parts
}

/// `values` are by name. What they hold is never read as a template.
pub fn fill(locale: Locale, template: &str, values: &[(&str, &str)]) -> String {
    fill_with(locale, template, values, str::to_owned)
}

/// `translate` writes the holes that take text.
pub(crate) fn fill_with(
    locale: Locale,
    template: &str,
    values: &[(&str, &str)],
    mut translate: impl FnMut(&str) -> String,
) -> String {
    let mut write = |part| {
        let (name, hole) = match part {
            Part::Text(text) => return text.to_owned(),
            Part::Hole(name, hole) => (name, hole),
        };
        let value = values.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value);
        match hole {
            Hole::Verbatim => value.to_owned(),
            Hole::Text => translate(value),
            Hole::List => value.replace(" and ", " i ").replace(" or ", " lub "),
            Hole::Date => value.parse().map_or_else(|_| value.to_owned(), |day| notation::date(locale, day)),
            Hole::Amount => notation::decimal(locale, value),
            Hole::Plural(forms) => {
                forms.split('|').nth(plural_form(locale, value)).unwrap_or_default().to_owned()
            }
        }
    };
    parts(template).into_iter().map(&mut write).collect()
}

/// `count` may have its digits grouped.
fn plural_form(locale: Locale, count: &str) -> usize {
    let count: u64 = count.chars().filter(char::is_ascii_digit).collect::<String>().parse().unwrap_or(0);
    match (locale, count % 10, count % 100) {
        _ if count == 1 => 0,
        (Locale::English, ..) => 1,
        (Locale::Polish, 2..=4, ..12 | 15..) => 1,
        (Locale::Polish, ..) => 2,
    }
}
