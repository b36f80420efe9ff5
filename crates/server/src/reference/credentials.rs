//! The schema and the examples of an uploaded credential, which are made from the channels' descriptions.
//!
//! Each channel has one flat object, and `channel` says which of them applies. The rules about which
//! fields must come together are under `if` and `else`. Validators enforce those keywords and code
//! generators skip them, so a generated client gets one plain class for each channel.

use kwit_core::spec::{ChannelSpec, CredentialSpec, Field, FieldKind, LoginMethod};
use kwit_engine::Engine;
use serde_json::{Map, Value, json};

/// The names by which the routes in `routes/credentials.rs` refer to the schemas.
const SCHEMA: &str = "CredentialFields";
const CHANGES: &str = "CredentialChanges";

const FORCE: &str =
    "Lets a new login take over although it cannot ask about invoices that the old one has sent.";

pub fn describe(document: &mut Value, engine: &Engine) {
    let (mut choices, mut mapping, mut examples) = (Vec::new(), Map::new(), Map::new());
    for spec in engine.specs() {
        let (channel, name) = (spec.channel.to_string(), schema_name(spec));
        document["components"]["schemas"][&name] = channel_schema(spec);
        choices.push(json!({"$ref": pointer(&name)}));
        mapping.insert(channel.clone(), pointer(&name).into());
        examples.insert(channel, json!({"summary": spec.title, "value": example(spec)}));
    }
    document["components"]["schemas"][SCHEMA] = json!({
        "description": "A credential as it is uploaded. Its `channel` decides which other fields it has.",
        "oneOf": choices,
        "discriminator": {"propertyName": "channel", "mapping": mapping},
    });
    document["components"]["schemas"][CHANGES] = changes_schema(engine);
    for (path, method, is_required) in [("/credentials", "post", true), ("/credentials/{id}", "put", false)] {
        let body = &mut document["paths"][path][method]["requestBody"];
        // utoipa leaves this out for a body that is given as a reference.
        body["required"] = is_required.into();
        body["content"]["application/json"]["examples"] = examples.clone().into();
    }
}

fn pointer(name: &str) -> String {
    format!("#/components/schemas/{name}")
}

/// Such as `PlKsefCredential` for `PL-KSEF`.
fn schema_name(spec: &ChannelSpec) -> String {
    let words = spec.channel.as_str().split('-').filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| format!("{first}{}", rest.to_lowercase())).collect::<String>() + "Credential"
}

fn example(spec: &ChannelSpec) -> Value {
    let channel = [("channel", spec.channel.as_str())];
    channel.into_iter().chain(spec.credential.example.iter().copied()).collect()
}

fn channel_schema(spec: &ChannelSpec) -> Value {
    let credential = &spec.credential;
    let mut properties = json!({
            "channel": {"type": "string", "enum": [spec.channel]},
            "client": {
                "$ref": pointer("ClientId"),
                "description": "Created if it does not exist. With the operator's key, the default is `local`.",
            },
            "uses": {
                "$ref": pointer("Id"),
                "description": "With the operator's key: the credential whose certificate or login this one borrows.",
            },
                "force": {"type": "boolean", "description": FORCE},
        "sync": {"type": "boolean", "description": "Fetches the seller's invoices into the inbox."},
        "sync_roles": {
            "type": "array",
            "items": {"$ref": pointer("InboxRole")},
            "description": "With `sync`. The default is `buyer`, and only KSeF has others.",
        },
    });
    for field in credential.fields() {
        properties[field.name] = field_schema(field);
    }
    let mut schema = json!({
        "type": "object",
        "description": description(spec),
        "properties": properties,
        "additionalProperties": false,
        "required": ["channel"],
        "if": {"required": ["uses"]},
        "else": {"anyOf": credential.methods.iter().map(method_rule).collect::<Vec<_>>()},
    });
    if credential.seller_alternatives.is_empty() {
        schema["required"] = json!(["channel", credential.seller.name]);
    } else {
        // `channel` is always there, so this rule always applies.
        schema["dependentSchemas"] = json!({"channel": exactly_one_seller(credential)});
    }
    schema
}

/// One flat object with every channel's fields, since a change need not name its channel.
fn changes_schema(engine: &Engine) -> Value {
    let mut properties = json!({
        "channel": {"$ref": pointer("Channel")},
        "client": {"$ref": pointer("ClientId")},
        "uses": {
            "type": ["string", "null"],
            "format": "uuid",
            "description": "With the operator's key: the credential whose certificate or login this one borrows.",
        },
        "sync": {"type": ["boolean", "null"], "description": "Fetches the seller's invoices into the inbox."},
        "sync_roles": {
            "type": ["array", "null"],
            "items": {"$ref": pointer("InboxRole")},
            "description": "With `sync`. The default is `buyer`.",
        },
        "force": {"type": "boolean", "description": FORCE},
        "enrollment": {"type": "null", "description": "Gives up the certificates that are being obtained."},
        "replacement": {"type": "null", "description": "Discards a new login that has not taken over."},
    });
    for field in engine.specs().flat_map(|spec| spec.credential.fields()) {
        let channels =
            engine.specs().filter(|spec| spec.credential.fields().iter().any(|it| it.name == field.name));
        let channels: Vec<_> = channels.map(|spec| format!("`{}`", spec.channel)).collect();
        let mut schema = field_schema(field);
        schema["type"] = json!([schema["type"], "null"]);
        schema
            .get_mut("enum")
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|words| words.push(Value::Null));
        schema["description"] = format!("As in a credential for {}.", channels.join(" or ")).into();
        properties[field.name] = schema;
    }
    json!({
        "type": "object",
        "description": "Changes to a credential, in the fields of its channel. What is left out or blank stays as it \
                        is, and `null` clears it. A new way to log in replaces only the old login.",
        "properties": properties,
        "additionalProperties": false,
    })
}

fn field_schema(field: &Field) -> Value {
    let mut schema = match field.kind {
        FieldKind::Text | FieldKind::PemFile => json!({"type": "string"}),
        FieldKind::Port => json!({"type": "integer", "minimum": 1, "maximum": u16::MAX}),
        FieldKind::Choice(words) => json!({"type": "string", "enum": words}),
        FieldKind::BinaryFile => json!({"type": "string", "contentEncoding": "base64"}),
    };
    let encoding = if field.kind == FieldKind::BinaryFile { " In Base64." } else { "" };
    schema["description"] = format!("{}{encoding}", field.help).into();
    if field.secret {
        schema["writeOnly"] = true.into();
    }
    schema
}

fn method_rule(method: &LoginMethod) -> Value {
    let mut rule = json!({"required": method.required_fields().map(|field| field.name).collect::<Vec<_>>()});
    if let Some((field, value)) = method.selector {
        rule["properties"] = json!({field.name: {"const": value}});
    }
    rule
}

fn exactly_one_seller(credential: &CredentialSpec) -> Value {
    json!({"oneOf": credential.seller_fields().map(|field| json!({"required": [field.name]})).collect::<Vec<_>>()})
}

/// The same rules in words, for people and for the comments in a generated client.
fn description(spec: &ChannelSpec) -> String {
    let credential = &spec.credential;
    let sellers: Vec<_> = credential.seller_fields().map(|field| format!("`{}`", field.name)).collect();
    let choice = if sellers.len() > 1 { "exactly one of " } else { "" };
    let needs = |method: &LoginMethod| {
        method.required_fields().map(|field| method.mention(field)).collect::<Vec<_>>().join(" and ")
    };
    let logins: Vec<_> = credential.methods.iter().map(needs).collect();
    format!(
        "A credential for `{}`. Name the seller with {choice}{}. To log in, give {}; or `uses`.",
        spec.channel,
        sellers.join(", "),
        logins.join("; or "),
    )
}
