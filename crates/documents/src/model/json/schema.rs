//! The JSON Schema that the model's types give of themselves, for its own file and for OpenAPI.

use serde_json::{Map, Value, json};
use utoipa::openapi::{RefOr, schema::Schema};

use super::Field;

/// The named objects that a schema refers to.
pub(crate) struct Definitions {
    location: &'static str,
    objects: Map<String, Value>,
}

/// The fields of the object being described.
pub(crate) struct Properties<'a> {
    definitions: &'a mut Definitions,
    fields: Map<String, Value>,
    required: Vec<&'static str>,
}

impl Definitions {
    /// A complete schema document.
    pub(crate) fn document(title: &str, about: &str, fields: fn(&mut Properties<'_>)) -> Value {
        let mut definitions = Self { location: "#/$defs/", objects: Map::new() };
        let mut schema = definitions.object(about, fields);
        schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
        schema["title"] = title.into();
        schema["$defs"] = definitions.objects.into();
        schema.sort_all_objects();
        schema
    }

    /// An OpenAPI schema, and the components that it refers to.
    pub(crate) fn openapi(
        about: &str,
        fields: fn(&mut Properties<'_>),
    ) -> (RefOr<Schema>, Vec<(String, RefOr<Schema>)>) {
        let mut definitions = Self { location: "#/components/schemas/", objects: Map::new() };
        // A test holds that this conversion loses nothing.
        let convert = |schema| serde_json::from_value(schema).unwrap_or_default();
        let schema = convert(definitions.object(about, fields));
        (schema, definitions.objects.into_iter().map(|(name, object)| (name, convert(object))).collect())
    }

    pub(crate) fn refer(&mut self, name: &str, about: &str, fields: fn(&mut Properties<'_>)) -> Value {
        // The prefix keeps these apart from the API's own `Party` and the like.
        let name = format!("Json{name}");
        let object = self.object(about, fields);
        let reference = json!({"$ref": format!("{}{name}", self.location)});
        self.objects.insert(name, object);
        reference
    }

    fn object(&mut self, about: &str, fields: fn(&mut Properties<'_>)) -> Value {
        let mut properties = Properties { definitions: self, fields: Map::new(), required: Vec::new() };
        fields(&mut properties);
        let mut object = json!({
            "type": "object",
            "description": about.trim(),
            "properties": properties.fields,
            "additionalProperties": false,
        });
        if !properties.required.is_empty() {
            object["required"] = properties.required.into();
        }
        object
    }
}

impl Properties<'_> {
    pub(crate) fn add<T: Field>(&mut self, name: &'static str, about: &str) {
        let mut schema = T::schema(self.definitions);
        schema["description"] = about.trim().into();
        self.fields.insert(name.to_owned(), schema);
        if T::when_absent().is_none() {
            self.required.push(name);
        }
    }
}
