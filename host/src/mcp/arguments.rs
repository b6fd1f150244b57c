//! The kinds of argument that several tools take.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use gitreins_git::Repo;
use rmcp::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Text, which a model may also write as a number.
#[derive(Clone)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err(D::Error::custom("expected a string or a number")),
        }
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, {"type": "number"}]})
    }
}

/// The repository that holds `workdir`, or else the server's own folder.
pub fn repo(workdir: Option<&str>) -> Result<Repo> {
    let folder = Path::new(workdir.filter(|folder| !folder.is_empty()).unwrap_or("."));
    anyhow::ensure!(folder.is_dir(), "the workdir {} is not a folder", folder.display());
    Repo::discover(folder)
}
