//! Analyses that end in a map, each a [`job`](crate::job).

pub mod reduce;
