//! One text of the source, and the ways in which a stretch of a message can have been made from it.

use crate::template::{Hole, Part, parts};

/// A text with two holes and only a space between them fits a sentence in many ways.
const MOST_READINGS: usize = 40;
/// The name of the hole that stands for whatever a clause is appended to.
const HEAD: &str = "head";

/// By the names of the holes.
pub(crate) type Values<'a> = Vec<(&'a str, &'a str)>;

pub(crate) struct Pattern<'a> {
    english: Vec<Part<'a>>,
    pub polish: String,
    /// How the Polish writes each hole. One may be written in several ways, or left out.
    uses: Vec<(&'a str, Hole<'a>)>,
    /// The longest stretch between its holes. A message that lacks it cannot match.
    pub clue: &'a str,
    /// How much of it is not holes.
    pub own_bytes: usize,
}

impl<'a> Pattern<'a> {
    pub fn new((english, polish): (&'a str, &'a str)) -> Self {
        let (english, polish) = without_earlier_sentences(english, polish).unwrap_or((english, polish));
        let uses = parts(polish)
            .into_iter()
            .filter_map(|part| if let Part::Hole(name, hole) = part { Some((name, hole)) } else { None });
        let (mut uses, mut polish, is_clause) =
            (Vec::from_iter(uses), polish.to_owned(), english.starts_with([';', ',']));
        let mut english = parts(english);
        if is_clause {
            english.insert(0, Part::Hole(HEAD, Hole::Verbatim));
            uses.push((HEAD, Hole::Text));
            polish.insert_str(0, &format!("{{{HEAD}:text}}"));
        }
        let texts =
            || english.iter().filter_map(|part| if let Part::Text(text) = part { Some(*text) } else { None });
        let (clue, own_bytes) =
            (texts().max_by_key(|text| text.len()).unwrap_or_default(), texts().map(str::len).sum());
        Self { english, polish, uses, clue, own_bytes }
    }

    /// One that only joins others, such as `{a}; {b}`, is no evidence by itself.
    pub fn has_words(&self) -> bool {
        self.clue.chars().filter(|it| it.is_alphabetic()).count() > 3
    }

    /// Such a pattern takes all that follows, which may be one text of several sentences.
    pub fn ends_in_text(&self) -> bool {
        matches!(self.english.last(), Some(Part::Hole(name, _)) if self.uses.contains(&(name, Hole::Text)))
    }

    /// Those of the values that are Kwit's own words.
    pub fn texts<'m>(&self, values: &Values<'m>) -> impl Iterator<Item = &'m str> {
        values.iter().filter(|(name, _)| self.uses.contains(&(name, Hole::Text))).map(|(_, value)| *value)
    }

    /// Each way in which it can be the whole of `message`. Of two holes side by side, the second gets all.
    pub fn readings(&self, message: &'a str, may_have_stops: bool) -> Vec<Values<'a>> {
        let mut readings = vec![(Values::new(), message)];
        let mut open = None;
        for (place, part) in self.english.iter().enumerate() {
            let text = match *part {
                Part::Hole(name, _) => {
                    open = Some(name);
                    continue;
                }
                Part::Text(text) => text,
            };
            let (name, is_last) = (open.take(), place + 1 == self.english.len());
            let step = |(values, rest): (Values<'a>, &'a str)| {
                let starts: Vec<_> = match name {
                    None => Vec::from_iter(rest.starts_with(text).then_some(0)),
                    Some(_) if is_last => Vec::from_iter(rest.strip_suffix(text).map(str::len)),
                    Some(_) => rest.match_indices(text).map(|(at, _)| at).collect(),
                };
                let fitting = starts
                    .into_iter()
                    .filter(move |&at| name.is_none_or(|name| self.fits(name, &rest[..at], may_have_stops)));
                fitting.map(move |at| {
                    let values = values.iter().copied().chain(name.map(|name| (name, &rest[..at])));
                    (values.collect(), &rest[at + text.len()..])
                })
            };
            readings = readings.into_iter().flat_map(step).take(MOST_READINGS).collect();
        }
        let whole = |(mut values, rest): (Values<'a>, &'a str)| {
            values.extend(open.map(|name| (name, rest)));
            open.map_or(rest.is_empty(), |name| self.fits(name, rest, may_have_stops)).then_some(values)
        };
        readings.into_iter().filter_map(whole).collect()
    }

    fn fits(&self, name: &str, value: &str, may_have_stops: bool) -> bool {
        let is_first = matches!(self.english.first(), Some(Part::Hole(first, _)) if *first == name);
        let has_no_stop = sentence_ends(value).next().is_none();
        let mut uses = self.uses.iter().filter(|(used, _)| *used == name).map(|(_, hole)| hole).peekable();
        if uses.peek().is_none() {
            // Only English grammar may be left out, such as a plural's "s" or the choice of "is" and "are".
            return value.len() <= 5 && value.bytes().all(|it| it.is_ascii_alphabetic());
        }
        uses.all(|hole| match hole {
            Hole::Amount | Hole::Plural(_) => {
                !value.is_empty() && value.bytes().all(|it| it.is_ascii_digit() || b"-.".contains(&it))
            }
            Hole::Text => has_no_stop || may_have_stops || !is_first,
            // At the start, it would swallow the sentences before.
            Hole::Verbatim | Hole::List | Hole::Date => has_no_stop || may_have_stops && !is_first,
        })
    }
}

/// A text such as `{cause} Try again.` begins with whole sentences, which are recognised by themselves.
fn without_earlier_sentences<'a>(english: &'a str, polish: &'a str) -> Option<(&'a str, &'a str)> {
    let (name, own) =
        english.strip_prefix('{')?.split_once("} ").filter(|(_, own)| own.starts_with(char::is_uppercase))?;
    Some((own, polish.strip_prefix(&format!("{{{name}:text}} "))?))
}

/// The places at which a sentence may end before the text does.
pub(crate) fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(' ')
        .map(|(at, _)| at)
        .filter(|&at| text[..at].trim_end_matches(['”', '"']).ends_with(['.', '?']))
}
