//! The flags for a credential's fields, which are made from the channels' descriptions.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use base64::{Engine as _, engine::general_purpose::STANDARD};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use kwit_core::{
    Channel,
    spec::{ChannelSpec, CredentialSpec, Field, FieldKind, LoginMethod, ReadIf},
};
use serde_json::{Map, Value};

use crate::inputs::{read_bytes, read_text};

/// The flags that were given, by the names of their fields.
pub struct FieldFlags(BTreeMap<&'static str, Given>);

struct Given {
    field: &'static Field,
    /// The value itself, or the path of the file that holds it.
    argument: OsString,
}

/// One flag. Channels that have a field of the same name share it.
struct Flag {
    field: &'static Field,
    /// Each of those channels, with its help for the field.
    channels: Vec<(Channel, &'static str)>,
}

impl FieldFlags {
    /// The value of each flag that was given. Files are read here.
    pub fn values(&self) -> Result<Map<String, Value>> {
        self.0.iter().map(|(&name, given)| Ok((name.to_owned(), given.value()?.into()))).collect()
    }

    /// Whether a flag gives one of the credential's options.
    pub fn has_option(&self, spec: &CredentialSpec) -> bool {
        spec.options.iter().any(|field| self.0.contains_key(field.name))
    }

    /// The secrets that environment variables give in place of flags. `has_other_source` says whether
    /// the login may come from `--uses`, `--file` or the stored credential.
    pub fn variables(&self, spec: &CredentialSpec, has_other_source: bool) -> Map<String, Value> {
        let is_given = |name: &str| self.0.contains_key(name);
        let has_login = spec.methods.iter().flat_map(LoginMethod::all_fields).any(|it| is_given(it.name));
        let applies = |read_if| match read_if {
            ReadIf::AnyFlag(names) => names.iter().copied().any(is_given),
            ReadIf::FlagIsNot { field, value } => {
                self.0.get(field).is_some_and(|given| !given.argument.eq_ignore_ascii_case(value))
            }
            ReadIf::NoOtherLogin => !has_login && !has_other_source,
        };
        let read = |field: &Field| {
            let variable = field.variable.filter(|it| !is_given(field.name) && applies(it.read_if))?;
            Some((field.name.to_owned(), std::env::var(variable.name).ok()?.into()))
        };
        spec.fields().into_iter().filter_map(read).collect()
    }
}

impl Given {
    fn value(&self) -> Result<String> {
        let path = Path::new(&self.argument);
        Ok(match self.field.kind {
            FieldKind::PemFile => read_text(path)?,
            FieldKind::BinaryFile => STANDARD.encode(read_bytes(path)?),
            _ if self.field.secret => read_text(path)?.lines().next().unwrap_or_default().to_owned(),
            _ => self.argument.to_string_lossy().into_owned(),
        })
    }
}

impl Args for FieldFlags {
    fn augment_args(command: Command) -> Command {
        let flags = flags();
        let mut variables: Vec<_> = flags.iter().filter_map(|flag| Some(flag.field.variable?.name)).collect();
        variables.sort_unstable();
        let note = format!(
            "Any FILE may be - for standard input. These variables may stand in for their files: {}.",
            variables.join(", ")
        );
        command.args(flags.iter().map(Flag::to_arg)).after_help(note)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for FieldFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |Flag { field, .. }| {
            let argument = matches.get_raw(field.name)?.next()?.to_owned();
            Some((field.name, Given { field, argument }))
        };
        Ok(Self(flags().into_iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}

fn flags() -> Vec<Flag> {
    let mut flags: Vec<Flag> = Vec::new();
    for ChannelSpec { channel, credential, .. } in kwit_networks::specs() {
        for field in credential.fields() {
            match flags.iter_mut().find(|flag| flag.field.name == field.name) {
                Some(shared) => shared.channels.push((*channel, field.help)),
                None => flags.push(Flag { field, channels: vec![(*channel, field.help)] }),
            }
        }
    }
    flags
}

impl Flag {
    fn to_arg(&self) -> Arg {
        let Field { name, kind, secret, flag_requires, .. } = *self.field;
        let is_file = matches!(kind, FieldKind::PemFile | FieldKind::BinaryFile);
        let long = format!("{}{}", name.replace('_', "-"), if secret && !is_file { "-file" } else { "" });
        let channels: Vec<_> = self.channels.iter().map(|(channel, _)| channel.as_str()).collect();
        // clap takes only static names. Leaking them is harmless, since it happens once at start.
        let arg = Arg::new(name)
            .long(&*long.leak())
            .action(ArgAction::Set)
            .help(self.help())
            .help_heading(&*format!("For {}", channels.join(", ")).leak())
            .conflicts_with_all(other_sellers(name));
        let arg = flag_requires.into_iter().fold(arg, Arg::requires);
        match kind {
            _ if is_file || secret => arg.value_name("FILE").value_parser(clap::value_parser!(PathBuf)),
            FieldKind::Port => arg.value_name("PORT"),
            FieldKind::Choice(_) => arg.value_name("NAME"),
            _ => arg.value_name("TEXT"),
        }
    }

    /// Where the channels describe the field differently, each description is shown.
    fn help(&self) -> String {
        let mut lines: Vec<String> = Vec::new();
        for same in self.channels.chunk_by(|one, other| one.1 == other.1) {
            let names: Vec<_> = same.iter().map(|(channel, _)| channel.as_str()).collect();
            let is_common = same.len() == self.channels.len();
            lines.push(if is_common {
                same[0].1.to_owned()
            } else {
                format!("{}: {}", names.join(", "), same[0].1)
            });
        }
        let recognised =
            kwit_networks::specs().filter(|spec| spec.credential.recognised_by == self.field.name);
        let channel = recognised.last().map(|spec| format!(" It makes the channel {}.", spec.channel));
        lines.join("\n") + &channel.unwrap_or_default()
    }
}

/// If `name` names the seller, all the other fields that do. A credential has only one of them.
fn other_sellers(name: &str) -> Vec<&'static str> {
    let sellers = kwit_networks::specs().flat_map(|spec| spec.credential.seller_fields());
    let (own, others): (Vec<_>, Vec<_>) = sellers.map(|field| field.name).partition(|&seller| seller == name);
    if own.is_empty() { Vec::new() } else { others }
}
