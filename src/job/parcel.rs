//! A parcel's bytes, or where in the shuffle they are.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In a ledger it is a blob, or else the text of its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Parcel {
    Bytes(#[serde(serialize_with = "to_base64", deserialize_with = "from_base64")] Arc<Vec<u8>>),
    At(Place),
}

/// A range of a file of the shuffle.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Place {
    pub file: u64,
    pub start: u64,
    pub end: u64,
    /// Of the range.
    pub hash: u64,
}

impl Parcel {
    /// What it takes in memory.
    pub fn len(&self) -> usize {
        if let Self::Bytes(bytes) = self { bytes.len() } else { 0 }
    }

    pub fn bytes(&self) -> Option<&Arc<Vec<u8>>> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// Its file in the shuffle.
    pub fn file(&self) -> Option<u64> {
        if let Self::At(place) = self { Some(place.file) } else { None }
    }
}

impl From<Vec<u8>> for Parcel {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(Arc::new(bytes))
    }
}

impl ToSql for Parcel {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Bytes(bytes) => bytes.to_sql(assign),
            Self::At(place) => serde_json::json!(place).to_string().to_sql(assign),
        }
    }
}

impl FromSql for Parcel {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        match value {
            ValueRef::Text(text) => serde_json::from_slice(text).map(Self::At).map_err(FromSqlError::other),
            blob => Vec::column_result(blob).map(Self::from),
        }
    }
}

fn to_base64<S: Serializer>(bytes: &Arc<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(&**bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Vec<u8>>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Arc::new).map_err(serde::de::Error::custom)
}
