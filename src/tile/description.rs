//! What readers are told about a pyramid.

use std::path::Path;

use glam::DVec2;
use serde_json::{Value, json};

use super::grid::SQUARE;
use super::zooms::Focus;
use super::{Format, Grid, Options, Scheme, Zooms};
use crate::projection::Extent;
use crate::sphere::Region;
use crate::{Map, Result};

const WORLD: Region = Region { west: -180.0, south: -90.0, east: 180.0, north: 90.0 };

/// A pyramid's shape, encoding and place.
#[derive(Clone, Debug)]
pub struct Description {
    /// The scene's title, or its first input's name without the folder or extension.
    pub name: String,
    /// The scene's credit, as HTML.
    pub attribution: Option<String>,
    /// What the tiles divide.
    pub grid: Grid,
    /// Those that are written.
    pub zooms: Zooms,
    /// Of every tile.
    pub format: Format,
    /// Of a folder.
    pub scheme: Scheme,
    /// What the tiles cover. As TileJSON requires, it spans all longitudes rather than cross the dateline.
    pub bounds: Region,
    /// The longitude and latitude at which to open a map.
    pub center: DVec2,
    /// Where to look first, in shares of the grid.
    pub(super) focus: Extent,
    /// TileJSON's `vector_layers`, unless the tiles are images.
    pub(super) layers: Option<Value>,
}

impl Description {
    pub(super) fn new(map: &Map, grid: Grid, zooms: Zooms, options: &Options, shares: (Extent, &Focus)) -> Self {
        let (extent, Focus(focus)) = shares;
        let place_at =
            |share: DVec2| grid.mapping().unproject(share.clamp(DVec2::splat(1e-11), DVec2::splat(1.0 - 1e-11)));
        let bounds = match (place_at(extent.min), place_at(extent.max)) {
            (Some(first), Some(last)) if grid.is_web_mercator() => {
                Region { west: first.x, south: last.y, east: last.x, north: first.y }
            }
            _ => map.scene().framing.bbox.or(map.region()).unwrap_or(WORLD),
        };
        let bounds = if bounds.west > bounds.east { Region { west: -180.0, east: 180.0, ..bounds } } else { bounds };
        let center = place_at(focus.middle().clamp(extent.min, extent.max)).unwrap_or(bounds.middle()).map(rounded);
        let stem = |path: &std::path::Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = map.scene().layers.first().map(|layer| match layer.input.path() {
            Some(_) if let Some(url) = layer.input.url() => stem(url.path().as_ref()),
            Some(path) => stem(path),
            None => layer.input.to_string(),
        });
        let (setting, &Options { format, scheme, .. }) = (&map.scene().setting, options);
        let name = setting.title.clone().or(name).unwrap_or_default();
        let attribution =
            setting.credit.as_deref().map(|credit| quick_xml::escape::partial_escape(credit).into_owned());
        Self { name, attribution, grid, zooms, format, scheme, bounds, center, focus: *focus, layers: None }
    }

    /// Of vector tiles in Web Mercator, named after their output.
    pub(crate) fn of_vectors(output: &Path, zooms: Zooms, bounds: Option<Region>, layers: Value) -> Result<Self> {
        let bounds = bounds.unwrap_or(WORLD);
        Ok(Self {
            name: output.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            attribution: None,
            grid: Grid::new(&Default::default(), 256)?,
            zooms,
            format: Format::Mvt,
            scheme: Scheme::Xyz,
            bounds,
            center: bounds.middle().map(rounded),
            focus: SQUARE,
            layers: Some(layers),
        })
    }

    /// West, south, east and north, to the centimetre.
    pub fn rounded_bounds(&self) -> [f64; 4] {
        let Region { west, south, east, north } = self.bounds;
        [west, south, east, north].map(rounded)
    }

    /// TileJSON 3.0 for a folder, with the tiles' address relative to it. A grid other than Web Mercator adds `crs`
    /// and `extent`.
    pub fn tile_json(&self) -> Value {
        let mut tile_json = json!({
            "tilejson": "3.0.0",
            "name": self.name,
            "tiles": [format!("{{z}}/{{x}}/{{y}}.{}", self.format.extension())],
            "format": self.format.extension(),
            "scheme": self.scheme,
            "tileSize": self.grid.tile_size(),
            "minzoom": self.zooms.shallowest,
            "maxzoom": self.zooms.deepest,
            "bounds": self.rounded_bounds(),
            "center": [self.center.x, self.center.y, self.zooms.shallowest],
        });
        if let Some(attribution) = &self.attribution {
            tile_json["attribution"] = attribution.as_str().into();
        }
        if let Some(layers) = &self.layers {
            tile_json["vector_layers"] = layers.clone();
            tile_json.as_object_mut().map(|fields| fields.remove("tileSize"));
        }
        if !self.grid.is_web_mercator() {
            let frame = self.grid.frame();
            tile_json["crs"] = frame.epsg().map_or_else(|| frame.proj_string(), |code| format!("EPSG:{code}")).into();
            tile_json["extent"] =
                json!([frame.extent.min.x, frame.extent.min.y, frame.extent.max.x, frame.extent.max.y]);
        }
        tile_json
    }
}

fn rounded(degrees: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (degrees * 1e7).round() / 1e7 + 0.0
}
