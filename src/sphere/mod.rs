//! Positions, rotations and what a ring means, in f64. Knows nothing of files or the GPU.

mod edges;

pub use edges::{Edges, Winding};
