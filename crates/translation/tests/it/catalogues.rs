//! Every text has its translation, and every translation its text.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use kwit_translation::{Catalogue, Hole, Messages, Part, parts};

use crate::source::{Literal, crates, literals};

/// The source that looks phrases up, with its catalogue.
const PHRASES: [(&str, &str); 2] = [
    ("server/src/console", "server/src/console/pl.toml"),
    ("engine/src/monitoring/alerts/mail_text.rs", "engine/src/monitoring/alerts/mail_text.pl.toml"),
];

/// The source of the engine's messages.
const MESSAGES: &[&str] = &[
    "core/src",
    "documents/src",
    "engine/src",
    "networks/src",
    "outbound/src",
    "server/src/console",
    "server/src/http",
    "sources/src",
    "store/src/folders/record.rs",
];

/// What of that stays in English: files for programs and auditors, the settings file's errors, and the rules of
/// EN 16931, which are known by their English wording.
const ENGLISH_ONLY: &[&str] = &[
    "documents/src/en16931/profiles/france/rules",
    "documents/src/en16931/profiles/germany/national_rules.rs",
    "documents/src/en16931/profiles/germany/rules.rs",
    "documents/src/en16931/profiles/peppol/rules",
    "documents/src/en16931/profiles/romania/rules.rs",
    "documents/src/en16931/rules",
    "documents/src/model/json/schema.rs",
    "engine/src/folders/results.rs",
    "engine/src/leaving/export",
    "engine/src/monitoring/metrics",
    "engine/src/runtime/config.rs",
    "networks/src/settings_reader.rs",
    // These two only supply words for others' sentences, such as what is not found.
    "server/src/console",
    "store/src",
];

fn read(file: &str) -> Catalogue {
    let text = fs::read_to_string(crates().join(file)).unwrap();
    Catalogue::parse([text.as_str()]).unwrap_or_else(|error| panic!("{file}: {error}"))
}

fn message_files() -> Vec<String> {
    let names = fs::read_dir(crates().join("translation/pl")).unwrap().map(|it| it.unwrap().file_name());
    names.map(|name| format!("translation/pl/{}", name.display())).collect()
}

/// A finding is a sentence too, though it has no capital and no full stop.
fn is_sentence(text: &str) -> bool {
    let is_word = |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains(['=', '<', '/']);
    let words = text.split(' ').filter(is_word).count();
    (words >= 4 || words >= 2 && text.ends_with('.')) && !text.contains(['\n', '<'])
}

/// Lists what is missing as lines that can be pasted into a catalogue.
fn assert_none_missing<'a>(wanted: impl Iterator<Item = &'a Literal>, known: &BTreeSet<String>) {
    let mut seen = known.clone();
    let missing = wanted.filter(|it| seen.insert(it.text.clone()));
    let lines: Vec<_> =
        missing.map(|it| format!("{} = \"\" # {}", toml::Value::from(&*it.text), it.file)).collect();
    assert!(lines.is_empty(), "{} texts have no translation:\n{}", lines.len(), lines.join("\n"));
}

fn assert_none_stale<'a>(file: &str, in_use: impl Iterator<Item = &'a Literal>) {
    let (catalogue, in_use) = (read(file), BTreeSet::from_iter(in_use.map(|it| it.text.as_str())));
    let stale: Vec<_> = catalogue.entries().map(|it| it.0).filter(|it| !in_use.contains(it)).collect();
    assert!(stale.is_empty(), "{file} has texts that the source lacks: {stale:#?}");
}

fn english(file: &str) -> Vec<String> {
    read(file).entries().map(|(english, _)| english.to_owned()).collect()
}

/// Single texts that no page or alert shows: they go into XML, a buyer's mail or a file, or are matched against a
/// network's words.
fn unshown() -> Vec<String> {
    let list = fs::read_to_string(crates().join("translation/tests/it/unshown.txt")).unwrap();
    list.lines().map(str::to_owned).collect()
}

fn message_literals() -> Vec<Literal> {
    MESSAGES.iter().flat_map(|path| literals(path)).filter(|it| !it.is_phrase).collect()
}

#[test]
fn every_phrase_of_a_page_or_a_mail_is_translated() {
    for (source, file) in PHRASES {
        let phrases: Vec<_> = literals(source).into_iter().filter(|it| it.is_phrase).collect();
        assert!(phrases.len() > 10, "the phrases of {source} were not found");
        assert_none_missing(phrases.iter(), &english(file).into_iter().collect());
        assert_none_stale(file, phrases.iter());
    }
}

#[test]
fn the_console_has_no_words_that_are_not_looked_up() {
    let is_words = |text: &str| {
        let is_name = text.starts_with(char::is_uppercase) && text.chars().skip(1).all(char::is_lowercase);
        is_name && text.len() > 2
            || text.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).count() > 1
    };
    // These read the same in both languages, or are not for people.
    let same = ["Kwit", "Stripe", "Peppol", "Polski", "English", " · Kwit "];
    let is_code = |text: &str| {
        text.contains(['=', ';', '\'']) || text.starts_with('M') && text.contains(char::is_numeric)
    };
    let bare = literals("server/src/console").into_iter().filter(|it| !it.is_phrase && is_words(&it.text));
    let bare = bare.filter(|it| !same.iter().any(|same| same.trim() == it.text) && !is_code(&it.text));
    let bare: Vec<_> = bare.map(|it| format!("{}: {}", it.file, it.text)).collect();
    assert!(bare.is_empty(), "{bare:#?}");
}

#[test]
fn every_sentence_of_the_engine_is_translated() {
    let mut known: BTreeSet<_> = message_files().iter().flat_map(|file| english(file)).collect();
    known.extend(unshown());
    let all = message_literals();
    let is_shown = |it: &&Literal| !ENGLISH_ONLY.iter().any(|path| it.file.starts_with(path));
    assert!(all.iter().filter(|it| is_sentence(&it.text)).count() > 1000, "the sentences were not found");
    assert_none_missing(all.iter().filter(is_shown).filter(|it| is_sentence(&it.text)), &known);
}

#[test]
fn no_message_is_stale_or_in_two_files() {
    let (all, mut homes) = (message_literals(), BTreeMap::new());
    assert_eq!(unshown().into_iter().find(|text| all.iter().all(|it| it.text != *text)), None);
    for file in message_files() {
        assert_none_stale(&file, all.iter());
        for text in english(&file) {
            assert_eq!(homes.insert(text.clone(), file.clone()), None, "{file} repeats {text:?}");
        }
    }
}

#[test]
fn a_translation_has_its_texts_holes_and_three_forms_for_each_plural() {
    let holes = |text| {
        Vec::from_iter(parts(text).into_iter().filter_map(|part| match part {
            Part::Hole(name, hole) => Some((name, hole)),
            Part::Text(_) => None,
        }))
    };
    let files = message_files().into_iter().chain(PHRASES.map(|it| it.1.to_owned()));
    let catalogues: Vec<_> = files.map(|file| (read(&file), file)).collect();
    let mut faults = Vec::new();
    for (catalogue, file) in &catalogues {
        for (english, polish) in catalogue.entries() {
            let (given, used) = (holes(english), holes(polish));
            let names =
                |holes: &[(&str, Hole<'_>)]| BTreeSet::from_iter(holes.iter().map(|it| it.0.to_owned()));
            let is_phrase = !file.starts_with("translation/");
            let has_holes = if is_phrase {
                names(&used) == names(&given)
            } else {
                names(&used).is_subset(&names(&given))
            };
            let has_forms =
                used.iter().all(|it| !matches!(it.1, Hole::Plural(forms) if forms.split('|').count() != 3));
            let is_closed =
                polish.matches('{').count() - used.len() == english.matches('{').count() - given.len();
            let has_quotes = polish.matches('`').count().is_multiple_of(2)
                || !english.matches('`').count().is_multiple_of(2);
            if polish.is_empty() || !(has_holes && has_forms && is_closed && has_quotes) {
                faults.push(format!("{file}: {english}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Another text's pattern could win the match, and give a wrong translation.
#[test]
fn each_message_is_recognised_as_itself() {
    let texts: Vec<_> =
        message_files().iter().map(|it| fs::read_to_string(crates().join(it)).unwrap()).collect();
    let catalogue = Catalogue::parse(texts.iter().map(String::as_str)).unwrap();
    let (messages, mut faults) = (Messages::new(&catalogue), Vec::new());
    for (english, polish) in catalogue.entries() {
        let is_used =
            |name: &str| parts(polish).iter().any(|it| matches!(it, Part::Hole(used, _) if *used == name));
        let sample = parts(english).into_iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Hole(name, _) => {
                if is_used(name) {
                    "7"
                } else {
                    ""
                }
            }
        });
        let head = if english.starts_with([';', ',']) { "7" } else { "" };
        let passages = messages.translate(&format!("{head}{}", sample.collect::<String>()));
        let got = Vec::from_iter(passages.into_iter().map(|it| it.text)).join(" ");
        if !parts(polish).iter().all(|part| !matches!(part, Part::Text(text) if !got.contains(text.trim()))) {
            faults.push(format!("{english}\n  gives {got}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
