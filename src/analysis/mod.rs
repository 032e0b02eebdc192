//! Analyses that end in a map, each a [`job`](crate::job).

pub mod count;
pub mod reduce;
mod regions;
mod stack;
pub mod trend;
mod workspace;
