//! The OpenAPI document as one page for people, with no script and nothing from elsewhere.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::{
    files::BYTES,
    json::{choices, is_nullable, items, members, referred_name, text},
};

const METHODS: [&str; 5] = ["post", "get", "put", "patch", "delete"];

struct Operation<'a> {
    method: &'static str,
    path: &'a str,
    about: &'a Value,
}

pub fn render(document: &Value) -> Markup {
    let tags = || items(&document["tags"]).map(|tag| (tag, text(&tag["name"])));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Kwit API" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                nav aria-label="Routes" {
                    a.home href="#top" { "Kwit API" }
                    @for (_, name) in tags() {
                        h2 { (name) }
                        @for it in operations(document, name) {
                            a href={ "#" (text(&it.about["operationId"])) } { (text(&it.about["summary"])) }
                        }
                    }
                    h2 { "Reference" }
                    a href="#errors" { "Common errors" }
                    a href="#objects" { "Objects" }
                }
                main #top {
                    h1 { "Kwit API " small { (text(&document["info"]["version"])) } }
                    (prose(&document["info"]["description"]))
                    p {
                        a href="/openapi.json" { "OpenAPI document" } " · "
                        a href="/invoice.schema.json" { "JSON Schema of an invoice" } " · "
                        a href="/console" { "Console" }
                    }
                    @for (tag, name) in tags() {
                        h2 { (name) }
                        (prose(&tag["description"]))
                        @for it in operations(document, name) { (operation(&it)) }
                    }
                    h2 #errors { "Common errors" }
                    section { (replies(&document["components"]["responses"])) }
                    h2 #objects { "Objects" }
                    @for (name, schema) in members(&document["components"]["schemas"]) {
                        @if !name.starts_with("Page_") {
                            section id=(name) { h3 { (name) } (prose(&schema["description"])) (object(schema)) }
                        }
                    }
                }
            }
        }
    }
}

fn operations<'a>(document: &'a Value, tag: &str) -> Vec<Operation<'a>> {
    let webhooks = members(&document["webhooks"]).map(|(_, item)| ("your webhook's url", item));
    let all = members(&document["paths"])
        .chain(webhooks)
        .flat_map(|(path, item)| METHODS.map(|method| Operation { method, path, about: &item[method] }));
    all.filter(|it| it.about["tags"][0] == tag).collect()
}

fn operation(&Operation { method, path, about }: &Operation<'_>) -> Markup {
    let mut parameters = items(&about["parameters"]).filter(|it| it["in"] != "path").peekable();
    html! {
        section id=(text(&about["operationId"])) {
            h3 { (text(&about["summary"])) }
            p.route {
                b class=(method) { (method.to_uppercase()) } " " code { (path) }
                @if let Some(scope) = about["security"][0]["key"][0].as_str() { span.scope { "scope " (scope) } }
            }
            (prose(&about["description"]))
            @if parameters.peek().is_some() {
                h4 { "Parameters" }
                dl {
                    @for it in parameters {
                        (field(text(&it["name"]), it["required"] == true, &it["schema"], &it["description"]))
                    }
                }
            }
            @if let Some(body) = about.get("requestBody") {
                h4 { "Body" @if body["required"] != true { " (optional)" } }
                p { (inline(text(&body["description"]))) " " (content(body)) }
                @for (_, media) in members(&body["content"]) { (examples(media)) }
            }
            h4 { "Replies" }
            (replies(&about["responses"]))
        }
    }
}

fn examples(media: &Value) -> Markup {
    let named = members(&media["examples"]).map(|(_, it)| (it["summary"].as_str(), &it["value"]));
    html! {
        @for (summary, value) in media.get("example").map(|value| (None, value)).into_iter().chain(named) {
            details {
                summary {
                    @if value.is_string() { "Example file" } @else { "Example" }
                    @if let Some(summary) = summary { ": " (inline(summary)) }
                }
                pre { code { @if let Some(file) = value.as_str() { (file) } @else { (format!("{value:#}")) } } }
            }
        }
    }
}

/// Those that only refer to a common error are left out.
fn replies(responses: &Value) -> Markup {
    html! {
        dl.replies {
            @for (status, reply) in members(responses).filter(|(_, reply)| reply.get("$ref").is_none()) {
                dt { code { (status) } }
                dd {
                    (inline(text(&reply["description"]))) " " (content(reply))
                    @for (name, header) in members(&reply["headers"]) {
                        br; span.kind { "Header " code { (name) } ":" } " " (inline(text(&header["description"])))
                    }
                }
            }
        }
    }
}

fn content(message: &Value) -> Markup {
    let is_json = |media_type: &str| media_type.ends_with("+json") || media_type == "application/json";
    // Beside a file's exact types, the general one is of use to code generators only.
    let has_exact_type = members(&message["content"]).any(|(it, _)| it != BYTES && !is_json(it));
    let shown = members(&message["content"]).filter(|(it, _)| *it != BYTES || !has_exact_type);
    let each = shown.map(|(media_type, it)| {
        if is_json(media_type) {
            kind(&it["schema"])
        } else {
            html! { code { (media_type) } }
        }
    });
    html! { span.kind { (either(each)) } }
}

fn object(schema: &Value) -> Markup {
    let required = |name: &str| items(&schema["required"]).any(|it| it == name);
    let has_fields = |it: &Value| it.get("properties").is_some();
    html! {
        @if has_fields(schema) {
            dl {
                @for (name, it) in members(&schema["properties"]) {
                    (field(name, required(name), it, description(it)))
                }
            }
        } @else if schema.get("allOf").is_some() {
            @for part in items(&schema["allOf"]) {
                @if has_fields(part) { (object(part)) } @else { p { "All of " (kind(part)) ", and:" } }
            }
        } @else if choices(schema).any(has_fields) {
            @for (index, choice) in choices(schema).enumerate() {
                h4 { @if index == 0 { "Either" } @else { "Or" } } (object(choice))
            }
        } @else {
            p.kind { (kind(schema)) }
        }
    }
}

fn field(name: &str, required: bool, schema: &Value, description: &Value) -> Markup {
    html! {
        dt { code { (name) } @if required { " " span.required { "required" } } }
        dd {
            span.kind { (kind(schema)) @if required && is_nullable(schema) { " | null" } }
            " " (inline(text(description)))
            @if schema.get("properties").is_some() { (object(schema)) }
        }
    }
}

/// A schema in a few words, with links to the objects that it names.
fn kind(schema: &Value) -> Markup {
    if let Some(name) = referred_name(schema) {
        let (paged, name) = name.strip_prefix("Page_").map_or((false, name), |item| (true, item));
        return html! { @if paged { "a page of " } a href={ "#" (name) } { (name) } };
    }
    if let Some(word) = schema["const"].as_str() {
        return html! { code { (word) } };
    }
    if schema.get("enum").is_some() {
        return either(
            items(&schema["enum"]).filter_map(Value::as_str).map(|word| html! { code { (word) } }),
        );
    }
    if choices(schema).next().is_some() {
        return either(choices(schema).filter(|it| it["type"] != "null").map(kind));
    }
    if let Some(only) = schema["allOf"].get(0) {
        return kind(only);
    }
    let types = schema["type"].as_str().into_iter().chain(items(&schema["type"]).map(text));
    either(types.filter(|&name| name != "null").map(|name| match (name, schema["format"].as_str()) {
        ("array", _) => html! { "list of " (kind(&schema["items"])) },
        ("string", Some(format)) => html! { (format) },
        _ => html! { (name) },
    }))
}

fn either(choices: impl Iterator<Item = Markup>) -> Markup {
    html! { @for (index, choice) in choices.enumerate() { @if index > 0 { " | " } (choice) } }
}

/// A field that may be null has its description on the choice that is not.
fn description(schema: &Value) -> &Value {
    let mut all = [schema].into_iter().chain(choices(schema));
    all.find_map(|it| it.get("description")).unwrap_or(&Value::Null)
}

fn prose(description: &Value) -> Markup {
    html! { @for paragraph in text(description).split_terminator("\n\n") { p { (inline(paragraph)) } } }
}

fn inline(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}
