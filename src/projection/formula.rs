//! The projections' WGSL, and the f64 Rust that the build script makes of it.

use std::fmt;

use glam::{DVec2, DVec4};

pub(crate) use generated::*;

/// One file of `shaders/projections/`.
pub(crate) struct Formula {
    /// The name of its WGSL function.
    pub name: &'static str,
    /// Its source, and that of the files whose functions it calls.
    pub wgsl: &'static [&'static str],
    pub forward: fn(f64, f64, DVec4) -> DVec2,
    pub constants: fn(Parameters) -> DVec4,
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

#[allow(unused, non_snake_case, clippy::all, reason = "generated")]
mod generated {
    use glam::{DVec2, DVec3, DVec4, FloatExt, swizzles::*};

    use super::Formula;

    include!(concat!(env!("OUT_DIR"), "/formulas.rs"));
}
