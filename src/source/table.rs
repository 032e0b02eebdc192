//! The attributes of features.

/// Rows of attributes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {}
