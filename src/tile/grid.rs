//! The square that tiles divide. Positions in it are *shares*: from 0 to 1, rightwards and downwards.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec2, UVec2};

use super::{Tile, Zooms};
use crate::projection::{Extent, Frame, Mapping, Projection, View};
use crate::scene::Framing;
use crate::sphere::{Center, Region, wrapped};
use crate::{Error, Result};

const WEB_MERCATOR_HALF_SIDE: f64 = PI * 6_378_137.0;
/// A zoom level's width in pixels must fit a `u32`.
const WIDEST_LEVEL_BITS: u32 = 31;
pub(super) const SQUARE: Extent = Extent { min: DVec2::ZERO, max: DVec2::ONE };

/// A square of some projection, which is one tile at zoom 0 and four times as many at each zoom after.
#[derive(Clone, Debug)]
pub struct Grid {
    /// The square, one pixel wide.
    shares: View,
    tile_size: u32,
    is_web_mercator: bool,
}

impl Grid {
    /// Web Mercator, unless a framing gives a projection, a centre or an extent.
    ///
    /// The square shares its top left corner with that extent, or the projection's area of use, or the whole map.
    pub fn new(framing: &Framing, tile_size: u32) -> Result<Self> {
        let web: Projection = "EPSG:3857".parse()?;
        let center = framing.center.unwrap_or_default();
        let projection = framing.projection.clone().unwrap_or_else(|| web.clone());
        if projection.is_adaptive() {
            return Err(Error::Usage("`auto` changes with the zoom, so it has no tiles; name a projection".into()));
        }
        let is_mercator = projection == web || (projection.is_bare() && projection.entry() == web.entry());
        let is_web_mercator = is_mercator && center == Center::default() && framing.extent.is_none();
        let area_of_use = projection.area_of_use().filter(|_| framing.center.is_none());
        let frame = match (framing.extent, area_of_use) {
            _ if is_web_mercator => {
                let extent = Extent::centred(DVec2::ZERO, DVec2::splat(2.0 * WEB_MERCATOR_HALF_SIDE));
                Frame { projection: web, center, extent, is_customary: true }
            }
            (Some(extent), _) => Frame { projection, center, extent, is_customary: false },
            (None, area) => area
                .and_then(|area| Frame::around(projection.clone(), center, area.lattice()))
                .unwrap_or_else(|| Frame::whole(projection, center)),
        };
        let (Extent { min, max }, side) = (frame.extent, frame.extent.size().max_element());
        let extent = Extent { min: min.with_y(max.y - side), max: max.with_x(min.x + side) };
        Ok(Self { shares: View::new(Frame { extent, ..frame }, UVec2::ONE), tile_size, is_web_mercator })
    }

    /// Its projection, and the square in that projection's units.
    pub fn frame(&self) -> &Frame {
        self.shares.frame()
    }

    /// The side of a tile, in pixels.
    pub fn tile_size(&self) -> u32 {
        self.tile_size
    }

    /// Whether it is the grid that web maps assume.
    pub fn is_web_mercator(&self) -> bool {
        self.is_web_mercator
    }

    /// The view of a whole zoom level, of which tiles are windows. The zoom is at most [`Grid::deepest_zoom`].
    pub fn level(&self, zoom: u8) -> Arc<View> {
        Arc::new(View::new(self.frame().clone(), UVec2::splat(self.tile_size << zoom)))
    }

    /// The deepest zoom whose pixels can be counted and are a few millimetres wide or more.
    pub fn deepest_zoom(&self) -> u8 {
        const MOST_PIXELS_PER_RADIAN: f64 = 2e9;
        let widest = (MOST_PIXELS_PER_RADIAN / self.mapping().flattening.pixels_per_radian).log2() as u32;
        widest.min(WIDEST_LEVEL_BITS).saturating_sub(self.tile_size.ilog2()) as u8
    }

    pub(super) fn check(&self, zooms: Zooms) -> Result<Zooms> {
        let (limit, size) = (self.deepest_zoom(), self.tile_size);
        match zooms.shallowest <= zooms.deepest && zooms.deepest <= limit {
            true => Ok(zooms),
            false => {
                Err(Error::Usage(format!("tiles of {size} pixels have zooms 0-{limit} in this grid, not {zooms}")))
            }
        }
    }

    /// Between degrees and shares.
    pub(super) fn mapping(&self) -> &Mapping {
        self.shares.mapping()
    }

    /// The share that one pixel takes at a zoom.
    pub(super) fn pixel(&self, zoom: u8) -> f64 {
        1.0 / f64::from(self.tile_size << zoom)
    }

    /// The rectangles round the parts of a region to either side of the dateline.
    pub(super) fn extents_of(&self, region: Region) -> Vec<Extent> {
        // Keeps a side on the dateline to its own bank, and a side on the edge of a tile out of the next.
        const INSET: f64 = 1e-9;
        let [low, high] = self.within_limits(region).corners();
        let west = if wrapped(low.x) == 180.0 { -180.0 } else { wrapped(low.x) };
        let east = west + high.x - low.x;
        let halves = [Some([west, east.min(180.0)]), (east > 180.0).then_some([-180.0, east - 360.0])];
        let extent = |[west, east]: [f64; 2]| {
            let (west, south) = (west + INSET, low.y + INSET);
            let half = Region { west, south, east: (east - INSET).max(west), north: (high.y - INSET).max(south) };
            Extent::around(half.lattice().filter_map(|place| self.mapping().project(place)))
        };
        halves.into_iter().flatten().filter_map(extent).collect()
    }

    /// Samples of a region would stop short of where Web Mercator does.
    fn within_limits(&self, region: Region) -> Region {
        let limit = if self.is_web_mercator { PI.sinh().atan().to_degrees() } else { 90.0 };
        Region { south: region.south.max(-limit), north: region.north.min(limit), ..region }
    }

    pub(super) fn area(&self, bbox: Option<Region>) -> Result<Area> {
        let parts = bbox.map_or_else(|| vec![SQUARE], |bbox| self.extents_of(bbox));
        let parts: Vec<_> = parts.iter().filter_map(|part| intersection(part, &SQUARE)).collect();
        match parts.is_empty() {
            true => Err(Error::Usage("the bbox lies outside the grid; check it and the projection".into())),
            false => Ok(Area(parts)),
        }
    }
}

/// The rectangles whose tiles are wanted.
#[derive(Clone)]
pub(super) struct Area(Vec<Extent>);

impl Area {
    pub fn corners(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.0.iter().map(|part| [part.min, part.max])
    }

    pub fn touches(&self, tile: Tile) -> bool {
        self.0.iter().any(|part| intersection(part, &tile.extent()).is_some())
    }

    /// How much of a rectangle is wanted, in squares of side 1.
    pub fn overlap(&self, extent: &Extent) -> f64 {
        self.0.iter().filter_map(|part| intersection(part, extent)).map(|part| part.size().element_product()).sum()
    }

    /// The rectangle round some positions, less what is not wanted.
    pub fn bounding(&self, positions: impl Iterator<Item = DVec2>) -> Option<Extent> {
        let all = Extent::around(positions)?;
        Extent::around(self.0.iter().filter_map(|part| intersection(part, &all)).flat_map(|part| [part.min, part.max]))
    }
}

impl Tile {
    /// In shares.
    pub(super) fn extent(self) -> Extent {
        let (corner, side) = (self.position().as_dvec2(), 1.0 / f64::from(1_u32 << self.zoom));
        Extent { min: corner * side, max: (corner + 1.0) * side }
    }
}

pub(super) fn intersection(one: &Extent, other: &Extent) -> Option<Extent> {
    let (min, max) = (one.min.max(other.min), one.max.min(other.max));
    min.cmple(max).all().then_some(Extent { min, max })
}
