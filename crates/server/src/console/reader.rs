//! The language and the time zone of whoever reads the page.
//!
//! They are kept with the request's task, so that no part of a page has to pass them on. A phrase is written in
//! English inside `t!` or `rich!`, and `pl.toml` has its Polish. Words that Polish tells apart get a context, as in
//! `answer::Accepted`.

use std::{cell::RefCell, sync::LazyLock};

use jiff::tz::TimeZone;
use kwit_core::Locale;
use kwit_translation::Catalogue;

tokio::task_local! {
    static READER: Reader;
}

struct Reader {
    locale: Locale,
    zone: RefCell<TimeZone>,
}

/// A phrase, as text: `t!("Sign out")`, or `t!("{count} {count:file|files} of {client}", count = number(3), client)`.
macro_rules! t {
    ($english:literal) => {
        $crate::console::reader::phrase($english)
    };
    ($english:literal, $($name:ident $(= $value:expr)?),+ $(,)?) => {
        kwit_translation::fill(
            $crate::console::reader::locale(),
            $crate::console::reader::phrase($english),
            &[$((stringify!($name), &named!($name $($value)?).to_string())),+],
        )
    };
}

/// A phrase whose values may be markup. Its own words, and values that are text, are escaped.
macro_rules! rich {
    ($english:literal, $($name:ident $(= $value:expr)?),+ $(,)?) => {
        maud::PreEscaped(kwit_translation::fill(
            $crate::console::reader::locale(),
            &maud::Render::render($crate::console::reader::phrase($english)).0,
            &[$((stringify!($name), &maud::html! { (named!($name $($value)?)) }.0)),+],
        ))
    };
}

macro_rules! named {
    ($name:ident) => {
        &$name
    };
    ($name:ident $value:expr) => {
        &$value
    };
}

impl Reader {
    fn new(locale: Locale) -> Self {
        Self { locale, zone: RefCell::new(usual_zone()) }
    }
}

pub(super) async fn reading_in<T>(locale: Locale, page: impl Future<Output = T>) -> T {
    READER.scope(Reader::new(locale), page).await
}

/// Blocking work for the same reader, on another thread.
pub(super) fn spawn_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> tokio::task::JoinHandle<T> {
    let reader = Reader::new(locale());
    tokio::task::spawn_blocking(move || READER.sync_scope(reader, work))
}

pub(super) fn locale() -> Locale {
    READER.try_with(|reader| reader.locale).unwrap_or_default()
}

pub(super) fn phrase(english: &'static str) -> &'static str {
    // The tests parse this file, so the fallback is never taken.
    static PHRASES: LazyLock<Catalogue> =
        LazyLock::new(|| Catalogue::parse([include_str!("pl.toml")]).unwrap_or_default());
    let phrase = PHRASES.phrase(locale(), english);
    phrase.split_once("::").map_or(phrase, |(_context, words)| words)
}

pub(super) fn zone() -> TimeZone {
    READER.try_with(|reader| reader.zone.borrow().clone()).unwrap_or_else(|_| usual_zone())
}

/// For the page of one invoice, which shows the times of its network's country. UTC is no country's.
pub(super) fn use_zone(zone: TimeZone) {
    if zone.iana_name() != TimeZone::UTC.iana_name() {
        let _ = READER.try_with(|reader| reader.zone.replace(zone));
    }
}

fn usual_zone() -> TimeZone {
    // The zone database is compiled in, so the fallback is never taken.
    static WARSAW: LazyLock<TimeZone> =
        LazyLock::new(|| TimeZone::get("Europe/Warsaw").unwrap_or(TimeZone::UTC));
    WARSAW.clone()
}
