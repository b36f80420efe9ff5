//! `[[watch]]`: the folders that `kwit serve` takes invoices from.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use kwit_core::{
    Allow, ClientId, Doubt, Metadata,
    settings::{positive_duration, switch},
};
use kwit_engine::IntakeOptions;
use toml::{Table, Value};

use super::sources::{nearest, text};
use crate::exit::usage;

const SETTLE: Duration = Duration::from_secs(2);
/// The watcher's other waits are multiples of `settle`, and would otherwise reach past deadlines.
const LONGEST_SETTLE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone)]
pub struct Watch {
    /// Absolute.
    pub path: PathBuf,
    pub options: IntakeOptions,
    /// How long a file must stay unchanged before it is taken.
    pub settle: Duration,
}

impl Watch {
    pub fn shown_path(&self) -> String {
        self.path.display().to_string()
    }

    /// Who is told when the folder does not work.
    pub fn client(&self) -> ClientId {
        self.options.client.clone().unwrap_or_else(ClientId::local)
    }
}

/// `file` is the settings file, from whose folder a relative path starts.
pub(super) fn read(tables: Option<Value>, file: &Path) -> Result<Vec<Watch>> {
    let misshapen =
        || usage(format!("{}: each watched folder is a table that begins with `[[watch]]`", file.display()));
    let tables = match tables {
        None => Vec::new(),
        Some(Value::Array(tables)) => tables,
        Some(_) => return Err(misshapen()),
    };
    let mut watches = Vec::new();
    for (number, table) in (1..).zip(tables) {
        let Value::Table(table) = table else { return Err(misshapen()) };
        let watch = one(Keys { table, known: Vec::new() }, file.parent().unwrap_or(file));
        watches.push(
            watch.map_err(|why| usage(format!("{}, `[[watch]]` number {number}: {why}", file.display())))?,
        );
    }
    match overlap(watches.iter().map(|it| (it.path.clone(), it))) {
        Some(why) => Err(usage(format!("{}: {why}", file.display()))),
        None => Ok(watches),
    }
}

/// Says so if one of the folders, each given with the path to compare, is another or lies within it.
pub fn overlap<'a>(folders: impl Iterator<Item = (PathBuf, &'a Watch)>) -> Option<String> {
    let mut folders: Vec<_> = folders.collect();
    folders.sort_by(|one, other| one.0.cmp(&other.0));
    let pair = folders.windows(2).find(|pair| pair[1].0.starts_with(&pair[0].0))?;
    let relation = if pair[0].0 == pair[1].0 { "is the same as" } else { "lies within" };
    Some(format!(
        "the watched folder {} {relation} the watched folder {}. Give each `[[watch]]` a folder of its own",
        pair[1].1.shown_path(),
        pair[0].1.shown_path()
    ))
}

fn one(mut keys: Keys, base: &Path) -> Result<Watch, String> {
    let (path, settle) = (keys.read("path", |text| path(text, base))?, keys.read("settle", settle)?);
    let options = IntakeOptions {
        client: keys.read("client", str::parse)?,
        channel: keys.read("channel", str::parse)?,
        mode: keys.read("mode", str::parse)?,
        issued_offline: keys.read("issued_offline", switch)?.filter(|&is_on| is_on),
        route: keys.read("route", str::parse)?,
        external_id: keys.take("external_id").map(text),
        metadata: keys.take("metadata").map(metadata).transpose()?,
        allow: keys.read("allow", allow)?,
        format: keys.read("format", str::parse)?,
        copy_to_email: keys.read("copy_to_email", str::parse)?,
        copy_to_channel: keys.read("copy_to_channel", str::parse)?,
        copy_lang: keys.read("copy_lang", str::parse)?,
        technical_correction_of: None,
    };
    keys.finish()?;
    if options.client.is_some() && options.route.is_some() {
        return Err("give `client` or `route`, not both".to_owned());
    }
    Ok(Watch { path: path.ok_or("it needs a `path`")?, options, settle: settle.unwrap_or(SETTLE) })
}

/// Each key is taken out as it is read, so what is left was mistyped.
struct Keys {
    table: Table,
    known: Vec<String>,
}

impl Keys {
    fn take(&mut self, key: &str) -> Option<Value> {
        self.known.push(key.to_owned());
        self.table.remove(key)
    }

    fn read<T, E: Display>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        self.take(key)
            .map(|value| parse(text(value).trim()).map_err(|why| format!("`{key}`: {why}")))
            .transpose()
    }

    fn finish(self) -> Result<(), String> {
        let Some(key) = self.table.keys().next() else { return Ok(()) };
        let hint = match nearest(&self.known, key) {
            Some(meant) => format!("Did you mean `{meant}`?"),
            None => format!("It takes {}. Other settings go above `[[watch]]`.", self.known.join(", ")),
        };
        Err(format!("`{key}` is not a setting of a watched folder. {hint}"))
    }
}

fn path(text: &str, base: &Path) -> Result<PathBuf, String> {
    if text.is_empty() || text.starts_with('~') {
        return Err("it is the path of a folder, written out with no `~`".to_owned());
    }
    Ok(std::path::absolute(base.join(text)).map_err(|error| error.to_string())?.components().collect())
}

fn settle(text: &str) -> Result<Duration, String> {
    Some(positive_duration(text)?)
        .filter(|&it| it <= LONGEST_SETTLE)
        .ok_or_else(|| "it is at most 10m".to_owned())
}

fn metadata(value: Value) -> Result<Metadata, String> {
    match value {
        Value::Table(labels) => Ok(labels.into_iter().map(|(name, value)| (name, text(value))).collect()),
        _ => Err("`metadata`: it is a table, such as { source = \"erp\" }".to_owned()),
    }
}

fn allow(text: &str) -> Result<Allow, kwit_core::UnknownWord> {
    let allow = Allow::from_iter([text]);
    allow.rules().try_for_each(|rule| rule.to_ascii_lowercase().parse::<Doubt>().map(drop))?;
    Ok(allow)
}
