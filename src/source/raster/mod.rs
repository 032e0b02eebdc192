//! Rasters, read by window and level.

use glam::{DVec2, UVec2};

use crate::Result;

/// A rectangle of texels in one level of a raster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// Each texel of level `n` stands for a block of 2^n by 2^n pixels, counted from the top left corner.
    /// A level's size is the raster's divided by 2^n, rounded up.
    pub level: u32,
    /// The top left texel.
    pub origin: UVec2,
    /// Columns and rows. The window lies wholly inside its level.
    pub size: UVec2,
}

/// An image that lies somewhere on the Earth.
pub trait Raster: Send + Sync {
    /// Columns and rows at full resolution.
    fn size(&self) -> UVec2;

    /// Longitude and latitude, in degrees, of a position in pixels from the outer top left corner.
    fn place_of(&self, pixel: DVec2) -> Option<DVec2>;

    /// The inverse of [`Raster::place_of`]. It also answers for places beside the raster.
    fn pixel_of(&self, place: DVec2) -> Option<DVec2>;

    /// Where pixels are an affine function of longitude and latitude: the map from pixels to degrees.
    fn degrees_from_pixels(&self) -> Option<glam::DAffine2>;

    /// Whether texels are classes, which must not be blended.
    fn is_categorical(&self) -> bool;

    /// The colours of a window, row by row, as RGBA with premultiplied alpha.
    fn read(&self, window: Window) -> Result<Vec<[u8; 4]>>;
}
