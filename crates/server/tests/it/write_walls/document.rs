//! Reading the OpenAPI document.

use std::{cmp::Reverse, fmt};

use reqwest::Method;
use serde_json::Value;

use crate::rig::Caller;

pub struct Document(Value);

pub struct Operation<'a> {
    pub method: Method,
    pub template: &'a str,
    about: &'a Value,
    document: &'a Document,
}

impl Document {
    pub async fn fetch(caller: &Caller) -> Self {
        Self(caller.get("/openapi.json").await.expect(200).json())
    }

    pub fn reads(&self) -> impl Iterator<Item = Operation<'_>> {
        self.operations().filter(|it| it.method == Method::GET)
    }

    /// Those that use an object up come last, and a part's removal before its whole's, so that the
    /// others still have objects to work on.
    pub fn writes(&self) -> Vec<Operation<'_>> {
        let mut writes: Vec<_> = self.operations().filter(|it| it.method != Method::GET).collect();
        writes.sort_by_key(|it| {
            let removal = (it.method == Method::DELETE).then_some(Reverse(it.template));
            (removal, ["/cancel", "/resolve"].iter().any(|end| it.template.ends_with(end)))
        });
        writes
    }

    pub fn example(&self, operation_id: &str) -> &Value {
        self.operations().find(|it| it.about["operationId"] == operation_id).unwrap().examples()[0]
    }

    fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        members(&self.0["paths"]).flat_map(move |(template, item)| {
            members(item).map(move |(method, about)| {
                let method = method.to_uppercase().parse().unwrap();
                Operation { method, template, about, document: self }
            })
        })
    }

    fn has_property(&self, schema: &Value, name: &str) -> bool {
        let schema = schema["$ref"].as_str().map_or(schema, |to| self.0.pointer(&to[1..]).unwrap());
        let mut parts = ["oneOf", "allOf"].into_iter().flat_map(|keyword| items(&schema[keyword]));
        schema["properties"].get(name).is_some() || parts.any(|part| self.has_property(part, name))
    }
}

impl<'a> Operation<'a> {
    pub fn examples(&self) -> Vec<&'a Value> {
        let of = |media: &'a Value| {
            media.get("example").into_iter().chain(members(&media["examples"]).map(|(_, it)| &it["value"]))
        };
        self.media().flat_map(of).collect()
    }

    /// `place` is `query` or `header`.
    pub fn has_parameter(&self, place: &str, name: &str) -> bool {
        items(&self.about["parameters"]).any(|it| it["in"] == place && it["name"] == name)
    }

    pub fn required_in_query(&self) -> impl Iterator<Item = &'a str> {
        let required =
            items(&self.about["parameters"]).filter(|it| it["in"] == "query" && it["required"] == true);
        required.map(|it| it["name"].as_str().unwrap())
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.media().any(|media| self.document.has_property(&media["schema"], name))
    }

    /// Every path that the template gives. `ids` gets the segment before a parameter, such as `keys`.
    pub fn paths(&self, ids: impl Fn(&str) -> Vec<String>) -> Vec<String> {
        let segments: Vec<_> = self.template.split('/').collect();
        segments.windows(2).fold(vec![String::new()], |starts, pair| {
            let values = if pair[1].starts_with('{') { ids(pair[0]) } else { vec![pair[1].to_owned()] };
            assert!(!values.is_empty(), "give the scene's clients one of the `{}`, for {self}", pair[0]);
            starts
                .iter()
                .flat_map(|start| values.iter().map(move |value| format!("{start}/{value}")))
                .collect()
        })
    }

    fn media(&self) -> impl Iterator<Item = &'a Value> {
        members(&self.about["requestBody"]["content"]).map(|(_, media)| media)
    }
}

impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.template)
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
