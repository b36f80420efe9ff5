//! Translating finished English messages, by recognising the texts that they were made from.
//!
//! A message is often several texts one after another, so it is matched a few sentences at a time. What is not
//! recognised stays in English, and nothing is ever dropped.

use std::sync::LazyLock;

use kwit_core::Locale;

use crate::{
    Catalogue,
    template::{Hole, Part, fill_with, parts},
};

/// The most sentences that one text may span, counting full stops in the values that it quotes.
const MOST_SENTENCES: usize = 12;
/// A message may quote its input. One that is longer than this is left in English, which bounds the work.
const MOST_BYTES: usize = 4000;
/// How deep texts may lie inside texts.
const MOST_DEPTH: usize = 4;

const FILES: [&str; 15] = [
    include_str!("../pl/books.toml"),
    include_str!("../pl/channels_common.toml"),
    include_str!("../pl/credentials.toml"),
    include_str!("../pl/delivery.toml"),
    include_str!("../pl/findings_fa3.toml"),
    include_str!("../pl/findings_json.toml"),
    include_str!("../pl/france.toml"),
    include_str!("../pl/inbox.toml"),
    include_str!("../pl/intake.toml"),
    include_str!("../pl/ksef.toml"),
    include_str!("../pl/mail.toml"),
    include_str!("../pl/monitoring.toml"),
    include_str!("../pl/peppol.toml"),
    include_str!("../pl/romania.toml"),
    include_str!("../pl/stripe.toml"),
];

/// A stretch of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    pub text: String,
    /// False if any of Kwit's own words in it are still English.
    pub is_translated: bool,
}

/// The texts that messages are made from, ready for matching.
pub struct Messages<'a> {
    /// Those with the most words of their own come first, as they are the surest match.
    patterns: Vec<Pattern<'a>>,
}

struct Pattern<'a> {
    english: Vec<Part<'a>>,
    polish: &'a str,
    /// The longest stretch between its holes. A message that lacks it cannot match.
    clue: &'a str,
}

type Values<'a> = Vec<(&'a str, &'a str)>;

/// The passages of one of the engine's messages. Joined by spaces, they are the whole.
pub fn message(locale: Locale, english: &str) -> Vec<Passage> {
    // The tests parse these files, so the fallback is never taken.
    static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::parse(FILES).unwrap_or_default());
    static MESSAGES: LazyLock<Messages<'static>> = LazyLock::new(|| Messages::new(&CATALOGUE));
    match locale {
        Locale::English => vec![Passage { text: english.to_owned(), is_translated: true }],
        Locale::Polish => MESSAGES.translate(english),
    }
}

pub fn message_text(locale: Locale, english: &str) -> String {
    joined(message(locale, english)).text
}

fn joined(passages: Vec<Passage>) -> Passage {
    let is_translated = passages.iter().all(|it| it.is_translated);
    Passage { text: Vec::from_iter(passages.into_iter().map(|it| it.text)).join(" "), is_translated }
}

impl<'a> Messages<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        let mut patterns: Vec<_> = catalogue.entries().map(Pattern::new).collect();
        patterns.sort_by_cached_key(|it| std::cmp::Reverse(it.texts().map(str::len).sum::<usize>()));
        Self { patterns }
    }

    pub fn translate(&self, english: &str) -> Vec<Passage> {
        self.translate_at(english.trim(), 0)
    }

    fn translate_at(&self, english: &str, depth: usize) -> Vec<Passage> {
        let is_tried = english.len() <= MOST_BYTES && depth <= MOST_DEPTH;
        let likely: Vec<_> =
            self.patterns.iter().filter(|it| is_tried && english.contains(it.clue)).collect();
        let (mut passages, mut rest) = (Vec::new(), english);
        while !rest.is_empty() {
            let ends: Vec<_> = sentence_ends(rest).chain([rest.len()]).take(MOST_SENTENCES).collect();
            // A value such as "Acme Sp. z o.o. Oddział" has full stops too, but that is the less likely reading.
            let found = [false, true].into_iter().find_map(|values_have_stops| {
                likely.iter().find_map(|pattern| {
                    let mut found = ends.iter().filter_map(|&end| {
                        Some((pattern, pattern.values(&rest[..end], values_have_stops)?, end))
                    });
                    if pattern.ends_in_text() { found.next_back() } else { found.next() }
                })
            });
            let end = found.as_ref().map_or(ends[0], |(.., end)| *end);
            passages.push(match found {
                Some((pattern, values, _)) => self.write(pattern, &values, depth),
                None => Passage { text: rest[..end].to_owned(), is_translated: !has_words(&rest[..end]) },
            });
            rest = rest[end..].trim_start();
        }
        passages
    }

    fn write(&self, pattern: &Pattern<'_>, values: &Values<'_>, depth: usize) -> Passage {
        let mut is_translated = true;
        let text = fill_with(Locale::Polish, pattern.polish, values, |value| {
            let inner = joined(self.translate_at(value.trim(), depth + 1));
            is_translated &= inner.is_translated;
            if inner.text.is_empty() {
                value.to_owned()
            } else {
                value.replacen(value.trim(), &inner.text, 1)
            }
        });
        Passage { text, is_translated }
    }
}

impl<'a> Pattern<'a> {
    fn new((english, polish): (&'a str, &'a str)) -> Self {
        let pattern = Self { english: parts(english), polish, clue: "" };
        Self { clue: pattern.texts().max_by_key(|text| text.len()).unwrap_or_default(), ..pattern }
    }

    fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.english.iter().filter_map(|part| if let Part::Text(text) = part { Some(*text) } else { None })
    }

    /// Such a pattern takes all that follows, which may be one text of several sentences.
    fn ends_in_text(&self) -> bool {
        matches!(self.english.last(), Some(Part::Hole(name, _)) if parts(self.polish).contains(&Part::Hole(name, Hole::Text)))
    }

    /// What stands in its holes, if it is the whole of `message`. Of two holes side by side, the second gets all.
    fn values<'m>(&self, message: &'m str, may_have_stops: bool) -> Option<Values<'m>>
    where
        'a: 'm,
    {
        let (mut values, mut rest, mut open) = (Values::new(), message, None);
        for (place, part) in self.english.iter().enumerate() {
            match (*part, open.take()) {
                (Part::Hole(name, _), _) => open = Some(name),
                (Part::Text(text), None) => rest = rest.strip_prefix(text)?,
                (Part::Text(text), Some(name)) => {
                    let is_last = place + 1 == self.english.len();
                    let (value, after) =
                        if is_last { (rest.strip_suffix(text)?, "") } else { rest.split_once(text)? };
                    values.push((name, value));
                    rest = after;
                }
            }
        }
        values.extend(open.map(|name| (name, std::mem::take(&mut rest))));
        let first =
            self.english.first().and_then(|it| if let Part::Hole(name, _) = it { Some(*name) } else { None });
        let polish = parts(self.polish);
        let fits = |&(name, value): &(&str, &str)| {
            let uses = polish.iter().filter_map(|part| match part {
                Part::Hole(used, hole) if *used == name => Some(*hole),
                _ => None,
            });
            match Vec::from_iter(uses)[..] {
                // Only English grammar may be left out, such as a plural's "s" or the choice of "is" and "are".
                [] => value.len() <= 5 && value.bytes().all(|it| it.is_ascii_alphabetic()),
                // At the start, it would swallow the sentences before.
                _ if first == Some(name) => sentence_ends(value).next().is_none(),
                [Hole::Text] => true,
                _ => may_have_stops || sentence_ends(value).next().is_none(),
            }
        };
        (rest.is_empty() && values.iter().all(fits)).then_some(values)
    }
}

/// The places at which a sentence may end before the text does.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(' ')
        .map(|(at, _)| at)
        .filter(|&at| text[..at].trim_end_matches(['”', '"']).ends_with(['.', '?']))
}

/// Numbers, ids and names in backticks read the same in every language.
fn has_words(text: &str) -> bool {
    let is_word = |word: &str| word.len() > 1 && word.bytes().skip(1).all(|it| it.is_ascii_lowercase());
    text.split([' ', ',', '.', ':']).any(is_word)
}
