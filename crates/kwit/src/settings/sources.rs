//! Where a setting's text comes from: the environment, or else `kwit.toml`.

use std::{
    collections::BTreeMap,
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::Result;
use kwit_core::settings::{Setting, SettingSource};

use crate::exit::usage;

const DEFAULT_FILE: &str = "kwit.toml";

/// Without one of these, Kwit would quietly work on another store, which knows nothing of what has been sent.
const CHOOSE_THE_STORE: [&str; 4] =
    ["KWIT_DATABASE_URL", "KWIT_DATA_DIR", "KWIT_ENVIRONMENT", "KWIT_SECRET_KEY"];

pub struct Sources {
    pub(super) path: PathBuf,
    /// By `section.key`. Each is taken out as it is read, so what is left was mistyped.
    pub(super) file: BTreeMap<String, String>,
    pub(super) known: Vec<String>,
    /// The `[[watch]]` tables, which no variable can give.
    pub(super) watch: Option<toml::Value>,
}

impl Sources {
    pub fn open(flag: Option<&Path>) -> Result<Self> {
        let named = flag.map(Path::to_owned).or_else(|| variable("KWIT_CONFIG").map(PathBuf::from));
        let path = named.clone().unwrap_or_else(|| DEFAULT_FILE.into());
        let (mut file, mut watch) = (BTreeMap::new(), None);
        if named.is_some() || path.exists() {
            let text = std::fs::read_to_string(&path)
                .map_err(|error| usage(format!("{}: {error}", path.display())))?;
            // The parser's full message quotes the line, which may hold a secret.
            let mut table = text.parse::<toml::Table>().map_err(|error| {
                let line = error
                    .span()
                    .and_then(|span| text.get(..span.start))
                    .map_or(1, |before| before.matches('\n').count() + 1);
                usage(format!("{}, line {line}: {}", path.display(), error.message()))
            })?;
            watch = table.remove("watch");
            flatten("", table, &mut file);
        }
        Ok(Self { path, file, known: Vec::new(), watch })
    }

    pub fn get<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>> {
        self.read(key, str::parse)
    }

    /// The error names the setting and where it was set, and never adds the value.
    pub fn read<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        self.take(key).map(|setting| setting.parse(parse)).transpose().map_err(usage)
    }

    /// A list: an array in the file, or values with commas between them.
    pub fn list<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<Vec<T>>> {
        self.read(key, |text| {
            text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
        })
    }

    /// Most are no error, since other programs set variables too: Kubernetes adds `KWIT_PORT`.
    pub fn mistyped_variables(&self) -> Result<Vec<(String, String)>> {
        let known: Vec<_> = self.known.iter().map(|key| variable_name(key)).collect();
        let given = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let unknown = given.filter(|name| name.starts_with("KWIT_") && !known.contains(name));
        let mistyped: Vec<_> =
            unknown.filter_map(|name| nearest(&known, &name).map(|meant| (name, meant.clone()))).collect();
        // Three edits would also take in KWIT_DATABASE_PORT and KWIT_DATABASE_USER.
        let misleads = |(given, meant): &&(String, String)| {
            CHOOSE_THE_STORE.contains(&meant.as_str())
                && strsim::levenshtein(given, meant) <= 2
                && variable(given).is_some()
                && variable(meant).is_none()
        };
        match mistyped.iter().find(misleads) {
            Some((given, meant)) => Err(usage(format!("{given} is not a setting. Did you mean {meant}?"))),
            None => Ok(mistyped),
        }
    }

    /// Refuses a file with a key that nothing has asked for.
    pub fn finish(self) -> Result<()> {
        let Some(key) = self.file.keys().next() else { return Ok(()) };
        let hint = nearest(&self.known, key).map(|known| format!(" Did you mean `{known}`?"));
        let hint = hint.or_else(|| key.starts_with("watch").then(|| " Did you mean `[[watch]]`?".to_owned()));
        Err(usage(format!("{}: `{key}` is not a setting.{}", self.path.display(), hint.unwrap_or_default())))
    }
}

impl SettingSource for Sources {
    fn take(&mut self, key: &str) -> Option<Setting> {
        self.known.push(key.to_owned());
        let place = format!("`{key}` in {}", self.path.display());
        let in_file = self.file.remove(key).map(|text| Setting { text, place });
        let name = variable_name(key);
        variable(&name).map(|text| Setting { text, place: name }).or(in_file)
    }
}

pub(super) fn nearest<'a>(known: &'a [String], given: &str) -> Option<&'a String> {
    let distance = |known: &&String| strsim::levenshtein(known, given);
    known.iter().min_by_key(distance).filter(|known| distance(known) <= 3)
}

fn variable_name(key: &str) -> String {
    format!("KWIT_{}", key.replace('.', "__").to_uppercase())
}

/// One that is set but empty counts as not set, as Compose files often leave them.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

pub(super) fn text(value: toml::Value) -> String {
    match value {
        toml::Value::String(text) => text,
        toml::Value::Datetime(date) => date.to_string(),
        toml::Value::Array(items) => items.into_iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn flatten(prefix: &str, table: toml::Table, into: &mut BTreeMap<String, String>) {
    for (key, value) in table {
        match value {
            toml::Value::Table(section) => flatten(&format!("{prefix}{key}."), section, into),
            value => drop(into.insert(format!("{prefix}{key}"), text(value))),
        }
    }
}
