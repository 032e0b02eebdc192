//! Chooses the view that a scene means.

use glam::{DVec2, UVec2};

use super::{Data, Map};
use crate::export::SCREEN_DPI;
use crate::projection::{Extent, Frame, Margins, Projection, View};
use crate::render::LONGEST_SIDE;
use crate::scene::{Fit, Framing, PrintSize, Size};
use crate::sphere::Region;
use crate::{Error, Result};

/// The share of an image's shorter side that is left free round a whole map.
pub const MARGIN: f64 = 0.025;
const DATA_MARGIN: f64 = 0.05;
/// The longer side of a still, in pixels, unless the scene gives a size.
pub const STILL_SIDE: u32 = 2048;
/// A frame chosen for the data is no thinner than this, so that one road does not make a sliver of an image.
const THINNEST: f64 = 0.25;
const PRINT_DPI: f64 = 300.0;

impl Framing {
    pub(super) fn check(&self) -> Result<()> {
        if self.frames_given() > 1 {
            return Err(Error::Usage("give only one of bbox, fit, extent and zoom".into()));
        }
        if self.size.is_some() && self.print_size.is_some() {
            return Err(Error::Usage("give either size or print-size".into()));
        }
        self.zoom.map_or(Ok(()), check_zoom)
    }

    /// Whether the frame depends on where the data lies.
    pub(super) fn follows_data(&self) -> bool {
        self.fit == Some(Fit::Data) || (self.frames_given() == 0 && self.center.is_none())
    }

    /// The pixels to an inch, if the map is meant for paper.
    pub fn resolution(&self) -> Option<f64> {
        self.unscaled_dpi().map(|dpi| dpi * self.scale.unwrap_or(1.0))
    }

    fn unscaled_dpi(&self) -> Option<f64> {
        self.dpi.or(self.print_size.map(|_| PRINT_DPI))
    }

    /// What strokes, markers and text are multiplied by.
    pub fn ink_scale(&self) -> f64 {
        self.resolution().map_or(self.scale.unwrap_or(1.0), |dpi| dpi / SCREEN_DPI)
    }

    /// How wide the map is on paper, in the pixels that strokes are given in.
    pub(super) fn printed_width(&self) -> Option<f64> {
        self.print_size.map(|size| size.width / 25.4 * SCREEN_DPI)
    }

    fn given_size(&self) -> Option<Size> {
        let pixels = |millimetres: f64| (millimetres / 25.4 * self.unscaled_dpi().unwrap_or(PRINT_DPI)).round() as u32;
        self.size.or(self
            .print_size
            .map(|PrintSize { width, height }| Size { width: pixels(width), height: height.map(pixels) }))
    }

    /// The same at exactly this many pixels.
    pub(crate) fn at_pixels(&self, size: UVec2) -> Self {
        Self { size: Some(Size { width: size.x, height: Some(size.y) }), print_size: None, scale: None, ..self.clone() }
    }

    /// The size for a map whose width is `aspect` times its height, with a margin.
    pub(super) fn pixels(&self, aspect: f64, margin: f64, default_side: u32) -> Result<UVec2> {
        let shape = DVec2::new(aspect, 1.0) + 2.0 * margin * aspect.min(1.0) / (1.0 - 2.0 * margin);
        let size = match self.given_size() {
            Some(Size { width, height: Some(height) }) => UVec2::new(width, height).as_dvec2(),
            Some(Size { width, height: None }) => shape * f64::from(width) / shape.x,
            None => shape * f64::from(default_side) / shape.max_element(),
        };
        let size = (size.round() * self.scale.unwrap_or(1.0)).round().max(DVec2::ONE);
        match size.max_element() <= f64::from(LONGEST_SIDE) {
            true => Ok(size.as_uvec2()),
            false => Err(Error::Usage(format!(
                "the image would be {}x{}; a side may be up to {LONGEST_SIDE} pixels",
                size.x, size.y
            ))),
        }
    }
}

pub(super) fn check_zoom(zoom: f64) -> Result<()> {
    match (0.01..=1e7).contains(&zoom) {
        true => Ok(()),
        false => Err(Error::Usage(format!("zoom must be from 0.01 to 10000000, not {zoom}"))),
    }
}

/// A single place gets some country round it.
pub(super) fn roomy(region: Region) -> Region {
    if region.size().max_element() > 1e-6 {
        return region;
    }
    let (south, north) = ((region.south - 3.0).max(-90.0), (region.north + 3.0).min(90.0));
    Region { west: region.west - 5.0, south, east: region.west + 5.0, north }
}

impl Map {
    /// The view that the scene means.
    pub fn view(&self) -> Result<View> {
        let framing = &self.scene.framing;
        let view = self.view_with(framing, STILL_SIDE)?;
        let (inner, margins) = self.page(view.size());
        Ok(if inner == view.size() {
            view
        } else {
            self.view_with(&framing.at_pixels(inner), STILL_SIDE)?.padded(margins)
        })
    }

    /// Shares out an image between the map and the margins that its title and legends need. Unless the scene gives a
    /// height, the image grows by them. Where it gives the image's edges, or leaves too little room, there are none.
    pub(super) fn page(&self, size: UVec2) -> (UVec2, Margins) {
        let (framing, figure) = (&self.scene.framing, self.layout());
        let has_height = framing.given_size().is_some_and(|size| size.height.is_some());
        // Lettering suits the whole image, which may in turn grow with it.
        let (inner, margins) = (0..3).fold((size, Margins::default()), |(inner, [start, end]), _| {
            let margins @ [start, end] = figure.margins(inner + start + end);
            let inner = size.saturating_sub(start + end);
            let in_proportion = (f64::from(size.y) * f64::from(inner.x) / f64::from(size.x)).round() as u32;
            (if has_height { inner } else { inner.with_y(in_proportion) }, margins)
        });
        let has_room = (2 * inner).cmpgt(size).all() && framing.extent.is_none();
        if has_room { (inner, margins) } else { (size, Margins::default()) }
    }

    /// The view of this map's data that another framing means, with no margins for a title or legends. With no size
    /// in it, the longer side is `default_side`.
    pub fn view_with(&self, framing: &Framing, default_side: u32) -> Result<View> {
        framing.check()?;
        let (projection, center) = (framing.projection.clone().unwrap_or_default(), framing.center.unwrap_or_default());
        let unless_bare = |margin| if self.is_bare() { 0.0 } else { margin };
        let pixels = |extent: &Extent, margin| framing.pixels(extent.size().x / extent.size().y, margin, default_side);
        if let Some(extent) = framing.extent {
            return Ok(View::new(Frame { projection, center, extent, is_customary: false }, pixels(&extent, 0.0)?));
        }
        let data = match framing.fit {
            Some(Fit::Data) => Some(self.region.or_else(|| self.loaded.iter().find_map(|loaded| loaded.data.region()))),
            None if framing.frames_given() == 0 && framing.center.is_none() => {
                self.region.filter(|region| !region.spans_the_world()).map(Some)
            }
            _ => None,
        };
        let area_of_use = projection.area_of_use().filter(|_| framing.frames_given() == 0 && framing.center.is_none());
        let Some(region) = framing.bbox.or(data.flatten().map(roomy)).or(area_of_use) else {
            let margin = unless_bare(MARGIN);
            let size = pixels(&Frame::whole(projection.clone(), center).extent, margin)?;
            return Ok(View::zoomed(&projection, center, framing.zoom.unwrap_or(1.0), size, margin));
        };

        let (projection, suited) = Projection::suiting(framing.projection.as_ref(), &region);
        let is_data = framing.bbox.is_none() && data.flatten() == Some(region);
        let places = if is_data { self.extremities(&region) } else { region.lattice().collect() };
        let mut frame = Frame::around(projection, framing.center.unwrap_or(suited), places)
            .filter(|frame| frame.extent.size().max_element() > 0.0)
            .ok_or_else(|| {
                Error::Usage(
                    "all that is to be framed is hidden in this projection; change the centre, or use --fit world"
                        .into(),
                )
            })?;
        let size = frame.extent.size();
        let thinnest = if framing.bbox.is_some() { 1e-4 } else { THINNEST };
        frame.extent = Extent::centred(frame.extent.middle(), size.max(DVec2::splat(size.max_element() * thinnest)));
        let margin = if framing.bbox.is_some() { 0.0 } else { unless_bare(DATA_MARGIN) };
        let size = pixels(&frame.extent, margin)?;
        Ok(View::new(Frame { extent: frame.extent.fitted(size, margin), ..frame }, size))
    }

    /// Places that reach as far as the data does.
    fn extremities(&self, region: &Region) -> Vec<DVec2> {
        let mut places = Vec::new();
        for loaded in self.loaded.iter().filter(|loaded| loaded.read.input.path().is_some() || self.region.is_none()) {
            match &loaded.data {
                Data::Vector(data) if let Some(packed) = data.packed() => {
                    places.extend(packed.extent.iter().flat_map(|extent| &extent.places))
                }
                Data::Vector(data) => {
                    places.extend(data.mesh.extremities(region.size().min_element().to_radians() * 1e-4))
                }
                Data::Plot(feed) if !loaded.read.joins_mosaic => {
                    places.extend(feed.extremities().into_iter().flatten())
                }
                Data::Plot(_) => {}
                Data::Raster(raster) => {
                    let nodes = (0..33 * 33).map(|node| UVec2::new(node % 33, node / 33).as_dvec2() / 32.0);
                    places.extend(nodes.filter_map(|node| raster.place_of(node * raster.size().as_dvec2())));
                }
            }
        }
        places
    }
}
