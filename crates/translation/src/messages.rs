//! Translating finished English messages, by recognising the texts that they were made from.
//!
//! A message is often several texts one after another, so it is matched a few sentences at a time. What is not
//! recognised stays in English, and nothing is ever dropped.

use std::{collections::HashMap, sync::LazyLock};

use kwit_core::Locale;

use crate::{
    Catalogue,
    pattern::{Pattern, Values, sentence_ends},
    template::fill_with,
};

/// The most sentences that one text may span, counting full stops in the values that it quotes.
const MOST_SENTENCES: usize = 12;
/// A message may quote its input. One that is longer than this is left in English, which bounds the work.
const MOST_BYTES: usize = 4000;
/// How deep texts may lie inside texts.
const MOST_DEPTH: usize = 8;
/// How many stretches of one message are tried.
const MOST_STRETCHES: usize = 300;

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

/// The work on one message.
struct Search<'a> {
    /// The patterns whose words are in it.
    likely: Vec<&'a Pattern<'a>>,
    known: HashMap<&'a str, Passage>,
    depth: usize,
}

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
        patterns.sort_by_key(|it| std::cmp::Reverse(it.own_bytes));
        Self { patterns }
    }

    pub fn translate(&self, english: &str) -> Vec<Passage> {
        let is_likely = |it: &&Pattern<'_>| english.len() <= MOST_BYTES && english.contains(it.clue);
        let likely = self.patterns.iter().filter(is_likely).collect();
        Search { likely, known: HashMap::new(), depth: 0 }.passages(english.trim())
    }
}

impl<'a> Search<'a> {
    fn passages(&mut self, english: &'a str) -> Vec<Passage> {
        let (mut passages, mut rest) = (Vec::new(), english);
        while !rest.is_empty() {
            let (passage, end) = self.first_passage(rest);
            passages.push(passage);
            rest = rest[end..].trim_start();
        }
        passages
    }

    /// With where it ends. A reading that is all Polish wins over one that leaves some English.
    fn first_passage(&mut self, english: &'a str) -> (Passage, usize) {
        let ends: Vec<_> = sentence_ends(english).chain([english.len()]).take(MOST_SENTENCES).collect();
        let mut partial = None;
        // A value such as "Acme Sp. z o.o. Oddział" has full stops too, but that is the less likely reading.
        for values_have_stops in [false, true] {
            for pattern in self.likely.clone().into_iter().filter(|it| english.contains(it.clue)) {
                let mut ends = ends.clone();
                if pattern.ends_in_text() {
                    ends.reverse();
                }
                for end in ends {
                    for values in pattern.readings(&english[..end], values_have_stops) {
                        if pattern.texts(&values).all(|text| self.stretch(text).is_translated) {
                            return (self.write(pattern, &values), end);
                        }
                        if partial.is_none() && pattern.has_words() {
                            partial = Some((pattern, values, end));
                        }
                    }
                }
            }
        }
        let sentence = &english[..ends[0]];
        let unknown = (Passage { text: sentence.to_owned(), is_translated: !has_words(sentence) }, ends[0]);
        partial.map_or(unknown, |(pattern, values, end)| (self.write(pattern, &values), end))
    }

    /// What stands in a hole that takes text.
    fn stretch(&mut self, english: &'a str) -> Passage {
        let english = english.trim();
        if let Some(known) = self.known.get(english) {
            return known.clone();
        }
        if self.depth >= MOST_DEPTH || self.known.len() >= MOST_STRETCHES {
            return Passage { text: english.to_owned(), is_translated: !has_words(english) };
        }
        self.depth += 1;
        let passage = joined(self.passages(english));
        self.depth -= 1;
        self.known.insert(english, passage.clone());
        passage
    }

    fn write(&mut self, pattern: &Pattern<'a>, values: &Values<'a>) -> Passage {
        let texts: Vec<_> = pattern.texts(values).map(|english| (english, self.stretch(english))).collect();
        let text = fill_with(Locale::Polish, &pattern.polish, values, |value| {
            let found = texts.iter().find(|(english, _)| *english == value && !value.trim().is_empty());
            found
                .map_or_else(|| value.to_owned(), |(_, polish)| value.replacen(value.trim(), &polish.text, 1))
        });
        Passage { text, is_translated: texts.iter().all(|(_, it)| it.is_translated) }
    }
}

/// Numbers, ids and names in backticks read the same in every language.
fn has_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.len() > 1
            && word.starts_with(char::is_alphabetic)
            && word.bytes().skip(1).all(|it| it.is_ascii_lowercase())
    };
    text.split(' ').map(|word| word.trim_matches([',', '.', ':', ';', '(', ')'])).any(is_word)
}
