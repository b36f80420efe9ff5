//! The text of a setting, and parsers for the kinds of value that many settings share.

use std::{fmt::Display, time::Duration};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

/// Where settings come from, such as the environment and `kwit.toml`.
pub trait SettingSource {
    /// `key` is such as `ksef.url`. `None` if the setting has no value.
    fn take(&mut self, key: &str) -> Option<Setting>;
}

/// A source in which nothing is set.
pub struct NoSettings;

impl SettingSource for NoSettings {
    fn take(&mut self, _: &str) -> Option<Setting> {
        None
    }
}

/// The value of one setting, before it is parsed.
pub struct Setting {
    pub text: String,
    /// The variable, or the key and the file, that it was set in.
    pub place: String,
}

impl Setting {
    /// The error says where the setting was set. It does not add the value, which may be a secret.
    pub fn parse<T, E: Display>(self, parse: impl FnOnce(&str) -> Result<T, E>) -> Result<T, String> {
        parse(self.text.trim()).map_err(|error| format!("{}: {error}", self.place))
    }
}

/// Such as `30s`, `2m` or `1h30m`, and `0`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let span = if text == "0" { Ok(jiff::SignedDuration::ZERO) } else { text.parse() };
    let span = span.ok().and_then(|span| Duration::try_from(span).ok()).filter(|&span| span <= YEAR);
    span.ok_or_else(|| {
        format!("`{text}` is not a length of time up to a year, such as 500ms, 30s, 10m or 24h")
    })
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|span| !span.is_zero()).ok_or_else(|| "it must be more than zero".to_owned())
}

/// A length of time, or `None` for `off`.
pub fn wait_or_off(text: &str) -> Result<Option<Duration>, String> {
    if switch(text) == Ok(false) { Ok(None) } else { positive_duration(text).map(Some) }
}

pub fn switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "1" => Ok(true),
        "off" | "false" | "0" => Ok(false),
        _ => Err("it is `true` or `false`, or `on` or `off`"),
    }
}
