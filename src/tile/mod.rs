//! Pyramids of web map tiles, made as a [`job`](crate::job) that can be stopped and resumed.
//!
//! Blocks of tiles are *drawn*, four tiles of imagery are *combined* into their parent, and encoded tiles are *stored*.
//!
//! ```
//! use terrella::tile::{Options, Pyramid, Writing};
//! use terrella::{AdapterChoice, Gpu, Map, Renderer, Scene};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let map = Map::load(&Scene::of(["builtin:countries"])?)?;
//! let pyramid = Pyramid::new(&map, &Options { zoom: Some("0-1".parse()?), ..Options::default() })?;
//! let mut renderer = Renderer::new(&Gpu::new(&AdapterChoice::from_env())?);
//! let outcome = pyramid.save(&mut renderer, folder.path().join("world.pmtiles"), &Writing::default(), |_| {})?;
//! assert_eq!(outcome.into_result()?.tiles, 5);
//! # Ok::<(), terrella::Error>(())
//! ```

mod batch;
mod description;
mod draw;
mod footprint;
mod grid;
mod identity;
mod options;
mod picture;
mod plan;
mod preview;
mod recipe;
mod sheet;
pub mod store;
mod tasks;
mod write;
mod zooms;

use std::sync::Arc;

use glam::UVec2;

pub use description::Description;
pub use grid::Grid;
pub use options::{Format, Options, Scheme, Zooms};
pub(crate) use recipe::Recipe;
pub use write::{Outcome, Writing};

use self::footprint::Footprint;
use self::grid::Area;
use crate::job::Identity;
use crate::plot::Scope;
use crate::render::{Coat, Color, Drawing};
pub use crate::source::tiles::Tile;
use crate::{Error, Map, Result, View};

/// The whole world down to zoom 15 is within it.
const MOST_TILES: f64 = 2e9;

impl Tile {
    /// Its row in a scheme.
    pub fn row(self, scheme: Scheme) -> u32 {
        match scheme {
            Scheme::Xyz => self.y,
            Scheme::Tms => (1 << self.zoom) - 1 - self.y,
        }
    }

    fn position(self) -> UVec2 {
        UVec2::new(self.x, self.y)
    }

    /// The tile some zooms deeper that lies `offset` from this one's top left corner.
    fn descendant(self, depth: u8, offset: UVec2) -> Self {
        Self { zoom: self.zoom + depth, x: (self.x << depth) + offset.x, y: (self.y << depth) + offset.y }
    }

    /// In reading order.
    fn children(self) -> [Self; 4] {
        std::array::from_fn(|quarter| self.descendant(1, sheet::offset(quarter)))
    }
}

/// A map divided into tiles, ready to be written.
pub struct Pyramid {
    map: Map,
    description: Description,
    identity: Identity,
    quality: Option<u8>,
    /// Beneath every tile that is not empty.
    background: Color,
    area: Area,
    /// The rasters at the bottom, which are drawn at the deepest zoom and reduced from there.
    ground: Option<Stratum>,
    /// All above them, which is drawn afresh at each zoom.
    overlay: Option<Stratum>,
}

/// Coats that are drawn together, and where they can show.
struct Stratum {
    drawing: Drawing,
    footprint: Footprint,
}

impl Pyramid {
    /// The pyramid of a map's inputs alone, as if its scene were bare.
    ///
    /// The scene's projection, centre and extent give the [`Grid`], and its `bbox` limits the tiles.
    pub fn new(map: &Map, options: &Options) -> Result<Self> {
        options.check()?;
        let mut scene = map.scene().clone();
        scene.setting.bare = Some(true);
        (scene.framing.print_size, scene.framing.dpi) = (None, None);
        let map = if scene == *map.scene() { map.clone() } else { map.updated(&scene)? };
        let is_dense = scene.framing.scale.is_some_and(|scale| scale >= 2.0);
        let grid = Grid::new(&scene.framing, options.tile_size.unwrap_or(if is_dense { 512 } else { 256 }))?;
        let area = grid.area(scene.framing.bbox)?;
        let focus = zooms::Focus::of(&map, &grid);
        let zooms = options.zoom.map_or_else(|| Ok(zooms::suiting(&map, &grid, &focus)), |zooms| grid.check(zooms))?;

        let (background, [ground, overlay]) = Stratum::all(&map, &grid, zooms)?;
        let footprints = || ground.iter().chain(&overlay).map(|stratum| &stratum.footprint);
        let count = footprints().map(|footprint| footprint.least_tiles(&area)).fold(0.0, f64::max);
        if count > MOST_TILES {
            return Err(Error::Usage(format!(
                "zoom {} would have over {count:.0e} tiles, and the limit is {MOST_TILES:.0e}; lower --zoom or give --bbox",
                zooms.deepest
            )));
        }
        let extent = area.bounding(footprints().flat_map(Footprint::corners)).ok_or_else(|| {
            Error::Usage("nothing of the inputs lies in the tiles asked for; check --bbox and --projection".into())
        })?;
        let description = Description::new(&map, grid, zooms, options, (extent, &focus));
        let identity = identity::of(&scene, &description, options.quality)?;
        Ok(Self { map, description, identity, quality: options.quality, background, area, ground, overlay })
    }

    /// The view of the deepest zoom, and what plots must make of it.
    fn scope(&self) -> (Arc<View>, Scope) {
        let Description { grid, zooms: Zooms { shallowest, deepest }, .. } = &self.description;
        let (view, levels) = (grid.level(*deepest), u32::from(deepest - shallowest) + 1);
        let mut wanted = Vec::from_iter(
            self.area.corners().map(|corners| corners.map(|at| (at * view.size().as_dvec2()).as_uvec2().into())),
        );
        wanted.sort_unstable();
        (view, Scope { levels, wanted, tile_size: grid.tile_size() })
    }

    /// The same pyramid of its map once that is plotted, which shows where the plots leave tiles empty.
    fn of_plotted(&self, map: Map) -> Result<Self> {
        let (background, [ground, overlay]) = Stratum::all(&map, &self.description.grid, self.description.zooms)?;
        let (description, identity, area) = (self.description.clone(), self.identity.clone(), self.area.clone());
        Ok(Self { map, description, identity, quality: self.quality, background, area, ground, overlay })
    }

    /// Its grid, zooms, format and bounds.
    pub fn description(&self) -> &Description {
        &self.description
    }
}

impl Stratum {
    /// A map's background, and its ground and overlay.
    fn all(map: &Map, grid: &Grid, zooms: Zooms) -> Result<(Color, [Option<Self>; 2])> {
        let Drawing { background, coats } = map.drawing();
        let stratum = |coats: Vec<Coat>| {
            let footprint = Footprint::loading(&coats, grid, zooms.deepest);
            footprint.map(|footprint| Self { footprint, drawing: Drawing { background: Color::NONE, coats } })
        };
        let [ground, overlay] = strata(coats).map(|coats| (!coats.is_empty()).then(|| stratum(coats)).transpose());
        Ok((background, [ground?, overlay?]))
    }
}

/// Divides the coats that show into the ground and the overlay.
fn strata(mut coats: Vec<Coat>) -> [Vec<Coat>; 2] {
    coats.retain(|coat| !matches!(coat, Coat::Sphere(brush) if !brush.fill.shows() && !brush.stroke.shows()));
    let is_raster = |coat: &Coat| matches!(coat, Coat::Rasters(..));
    let can_shrink = |coat: &&Coat| is_raster(coat) || matches!(coat, Coat::Sphere(brush) if !brush.stroke.shows());
    let lowest = coats.iter().take_while(can_shrink).count();
    let overlay = coats.split_off(if coats[..lowest].iter().any(is_raster) { lowest } else { 0 });
    [coats, overlay]
}
