//! What a field of a feature is, and what it holds.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    /// Whole numbers.
    Integer,
    /// Real numbers.
    Number,
    /// Text, or a mixture of types.
    Text,
    /// True or false.
    Boolean,
    /// Text of the form `YYYY-MM-DD`.
    Date,
    /// Text of the form `YYYY-MM-DDThh:mm`, perhaps with seconds and a zone.
    DateTime,
}

impl FieldType {
    /// The narrowest type that holds the values of both.
    pub fn widen(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Integer | Self::Number, Self::Integer | Self::Number) => Self::Number,
            (Self::Date | Self::DateTime, Self::Date | Self::DateTime) => Self::DateTime,
            _ => Self::Text,
        }
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The name and type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Field<'a> {
    /// The name, as the file spells it.
    pub name: &'a str,
    /// The type that the file declares, or else the narrowest that holds every value.
    #[serde(rename = "type")]
    pub kind: FieldType,
}

/// One attribute of one feature.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// No value. It displays as nothing.
    Null,
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// A finite real number.
    Number(f64),
    /// Text, a date or time in ISO 8601, or nested data as JSON.
    Text(&'a str),
}

impl Value<'_> {
    /// The value as a real number, if it is a number of either type.
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The number that `text` spells, whole if it can be.
    pub(crate) fn parse_number(text: &str) -> Option<Self> {
        let real = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Number);
        text.parse().ok().map(Self::Integer).or_else(real)
    }

    pub(super) fn kind(self) -> Option<FieldType> {
        let begins = |text: &str, pattern: &str| {
            text.len() >= pattern.len()
                && text.bytes().zip(pattern.bytes()).all(|(a, b)| if b == b'0' { a.is_ascii_digit() } else { a == b })
        };
        Some(match self {
            Self::Null => return None,
            Self::Boolean(_) => FieldType::Boolean,
            Self::Integer(_) => FieldType::Integer,
            Self::Number(_) => FieldType::Number,
            Self::Text(text) if text.len() == 10 && begins(text, "0000-00-00") => FieldType::Date,
            Self::Text(text) if begins(text, "0000-00-00T00:00") || begins(text, "0000-00-00 00:00") => {
                FieldType::DateTime
            }
            Self::Text(_) => FieldType::Text,
        })
    }
}

impl From<u64> for Value<'_> {
    fn from(integer: u64) -> Self {
        i64::try_from(integer).map_or(Self::Number(integer as f64), Self::Integer)
    }
}

impl From<f32> for Value<'_> {
    fn from(number: f32) -> Self {
        Self::Number(number.into())
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Boolean(value) => value.fmt(formatter),
            Self::Integer(value) => value.fmt(formatter),
            Self::Number(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}
