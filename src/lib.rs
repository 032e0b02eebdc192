//! Terrella draws maps on the GPU.

mod error;
pub mod source;
pub mod sphere;

pub use error::{Error, Result};
