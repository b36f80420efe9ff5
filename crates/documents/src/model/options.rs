//! The top-level fields of a JSON invoice that are no part of its content.

use kwit_core::{
    Allow, Channel, ClientId, CopyRecipient, InvoiceId, Language, Metadata, Mode, Replaced, words,
};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use utoipa::ToSchema;

use super::{
    json::{Definitions, Field, Members, Properties, Reader, Record, Scalar, Text},
    report::quoted,
};

/// How an invoice is to be handled. The same options come as query parameters and flags.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, ToSchema)]
pub struct IntakeOptions {
    pub client: Option<ClientId>,
    pub channel: Option<Channel>,
    pub mode: Option<Mode>,
    pub issued_offline: Option<bool>,
    pub route: Option<Route>,
    pub external_id: Option<String>,
    #[schema(value_type = Option<std::collections::BTreeMap<String, String>>)]
    pub metadata: Option<Metadata>,
    #[schema(value_type = Option<String>)]
    pub technical_correction_of: Option<Replaced>,
    pub allow: Option<Allow>,
    pub format: Option<OutputFormat>,
    #[schema(value_type = Option<String>)]
    pub copy_to_email: Option<CopyRecipient>,
    pub copy_to_channel: Option<Channel>,
    pub copy_lang: Option<Language>,
}

words! {
    /// What a JSON invoice is written as, on a channel that takes EN 16931.
    #[derive(Default)]
    pub enum OutputFormat {
        #[default]
        Ubl = "ubl",
        Cii = "cii",
        /// CII inside a PDF, which Germany calls ZUGFeRD.
        FacturX = "factur-x",
    }
}

words! {
    /// How the operator's key picks an invoice's client.
    pub enum Route {
        /// By the seller's tax id.
        Seller = "seller",
    }
}

word_fields!(Channel, Language, Mode, OutputFormat, Route);

impl Record for IntakeOptions {
    fn take(members: &mut Members<'_>, reader: &mut Reader) -> Option<Self> {
        // A faulty option has been reported, which refuses the invoice; here it only counts as absent.
        let _: Option<Option<Text>> = members.take("$schema", reader);
        Some(Self {
            client: members.take("client", reader).flatten(),
            channel: members.take("channel", reader).flatten(),
            mode: members.take("mode", reader).flatten(),
            issued_offline: members.take("issued_offline", reader).flatten(),
            route: members.take("route", reader).flatten(),
            external_id: members.take("external_id", reader).flatten(),
            metadata: members.take("metadata", reader).flatten(),
            technical_correction_of: members.take("technical_correction_of", reader).flatten(),
            allow: members.take("allow", reader).flatten(),
            format: members.take("format", reader).flatten(),
            copy_to_email: members.take("copy_to_email", reader).flatten(),
            copy_to_channel: members.take("copy_to_channel", reader).flatten(),
            copy_lang: members.take("copy_lang", reader).flatten(),
        })
    }

    fn properties(properties: &mut Properties<'_>) {
        properties.add::<Option<Text>>("$schema", "Where an editor finds this schema. Kwit ignores it.");
        properties.add::<Option<ClientId>>("client", "The client that owns the invoice.");
        properties.add::<Option<Channel>>(
            "channel",
            "The network to deliver it through. Required, here or as an option of the request.",
        );
        properties.add::<Option<Mode>>("mode", "Whether it travels alone or in a batch.");
        properties.add::<Option<bool>>("issued_offline", "Whether it is issued offline and sent later.");
        properties.add::<Option<Route>>("route", "Picks the client by the seller's tax id.");
        properties.add::<Option<String>>("external_id", "The caller's own reference.");
        properties.add::<Option<Metadata>>("metadata", "The caller's own labels.");
        properties.add::<Option<Replaced>>(
            "technical_correction_of",
            "The offline invoice that this one replaces: Kwit's id for it, or the SHA-256 hash of its file.",
        );
        properties.add::<Option<Allow>>("allow", "The rule ids of the doubts to let through.");
        properties.add::<Option<OutputFormat>>(
            "format",
            "What it is written as, on any channel but KSeF. The default is UBL.",
        );
        properties.add::<Option<CopyRecipient>>("copy_to_email", "Where to mail the buyer's copy once it is accepted: an address, or `buyer` for the one on the invoice.");
        properties.add::<Option<Channel>>(
            "copy_to_channel",
            "The channel that takes a copy to the buyer once KSeF has accepted it.",
        );
        properties.add::<Option<Language>>(
            "copy_lang",
            "The language of its PDF and its mail. The default is the buyer's.",
        );
    }
}

impl Scalar for ClientId {
    const EXPECTED: &'static str = "a client's name in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|rule| format!("is {}, but {rule}", quoted(text)))
    }

    fn describe() -> Value {
        Text::describe()
    }
}

impl Scalar for CopyRecipient {
    const EXPECTED: &'static str = "a mail address in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|rule| format!("is {}, but {rule}", quoted(text)))
    }

    fn describe() -> Value {
        Text::describe()
    }
}

impl Scalar for InvoiceId {
    const EXPECTED: &'static str = "an invoice's id in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("is {}, but Kwit's id for an invoice is a UUID", quoted(text)))
    }

    fn describe() -> Value {
        json!({"type": "string", "format": "uuid"})
    }
}

impl Scalar for Replaced {
    const EXPECTED: &'static str = "an invoice's id or a file's hash in quotes";

    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|rule| format!("is {}, but {rule}", quoted(text)))
    }

    fn describe() -> Value {
        Text::describe()
    }
}

/// The caller's own text, which comes back exactly as it was given.
impl Field for String {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        reader.scalar(raw, Text::EXPECTED).map(Self::from)
    }

    fn canonical(&self) -> Value {
        self.as_str().into()
    }

    fn schema(_: &mut Definitions) -> Value {
        Text::describe()
    }
}

impl Field for Metadata {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        let mut labels = Self::new();
        let add = |name, raw: &RawValue, reader: &mut Reader| {
            if String::read(raw, reader).and_then(|value| labels.insert(name, value)).is_some() {
                reader.fault("json-repeated-field", "is given more than once; keep one");
            }
        };
        reader.object(raw, |members, reader| {
            members.take_all(add, reader);
            Some(())
        })?;
        Some(labels)
    }

    fn canonical(&self) -> Value {
        json!(self)
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "object", "additionalProperties": Text::describe()})
    }
}

/// A list of rule ids, or one text with commas, as in a query.
impl Field for Allow {
    fn read(raw: &RawValue, reader: &mut Reader) -> Option<Self> {
        if raw.get().starts_with('"') {
            return Some(String::read(raw, reader).into_iter().collect());
        }
        Vec::<String>::read(raw, reader).map(Self::from_iter)
    }

    fn canonical(&self) -> Value {
        self.rules().collect()
    }

    fn schema(definitions: &mut Definitions) -> Value {
        Vec::<String>::schema(definitions)
    }
}
