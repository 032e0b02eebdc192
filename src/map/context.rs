//! The base map and the graticule that suit a scene.

use glam::DVec2;

use super::theme::Colors;
use super::{Data, Loaded, Map};
use crate::scene::{Base, Graticule};

/// Below this many degrees, the built-in coast is too coarse to tell land from sea.
const SMALLEST_WITH_BASE: f64 = 1.0;
/// Places far from any coast. Areas that hold most of them stand in for the land.
const INLAND: [[f64; 2]; 10] = [
    [-110.0, 57.0],
    [-101.0, 41.0],
    [-55.0, -10.0],
    [-65.0, -33.0],
    [4.0, 26.0],
    [23.0, -3.0],
    [44.0, 55.0],
    [106.0, 33.0],
    [78.0, 22.0],
    [134.0, -25.0],
];

impl Map {
    pub(super) fn colors(&self) -> &'static Colors {
        self.scene.setting.theme.unwrap_or_default().colors()
    }

    pub(super) fn is_bare(&self) -> bool {
        self.scene.setting.bare == Some(true)
    }

    /// The degrees across the region that is framed, unless that is the world or is not known yet.
    fn framed_span(&self) -> Option<f64> {
        let framing = &self.scene.framing;
        let region = framing.bbox.or(self.region.filter(|_| framing.follows_data()).map(super::framing::roomy));
        region.map(|region| region.size().max_element())
    }

    pub(super) fn is_close_up(&self) -> bool {
        self.framed_span().is_some_and(|span| span < SMALLEST_WITH_BASE)
    }

    /// The spacing of the meridians and parallels that are drawn, if any are.
    pub(super) fn graticule(&self) -> Option<f64> {
        match self.scene.setting.graticule {
            Some(Graticule::Every(step)) => Some(step),
            Some(Graticule::None) => None,
            None => self.default_graticule(),
        }
    }

    /// A close-up needs none.
    pub(super) fn default_graticule(&self) -> Option<f64> {
        let framing = &self.scene.framing;
        // Labels at the frame suit any close-up better than lines that are meant for the world.
        if self.scene.setting.graticule_labels == Some(true)
            && (framing.extent.is_some() || framing.zoom.is_some_and(|zoom| zoom > 2.0))
        {
            return None;
        }
        let span = self.framed_span().unwrap_or(360.0);
        [(150.0, 15.0), (50.0, 10.0), (15.0, 5.0)].into_iter().find(|(least, _)| span >= *least).map(|(_, step)| step)
    }

    pub(super) fn chosen_base(&self) -> Base {
        let covers_land = |loaded: &Loaded| match &loaded.data {
            Data::Raster(_) | Data::Plot(_) => is_world_image(loaded),
            // Drawing it will report a pack that cannot be read.
            Data::Vector(data) if let Some(packed) = data.packed() => {
                let is_bare = |place: &&[f64; 2]| !packed.feed.covers(DVec2::from(**place)).unwrap_or(false);
                data.mesh.has_areas && INLAND.iter().filter(is_bare).nth(2).is_none()
            }
            Data::Vector(data) => INLAND.iter().filter(|&&place| data.mesh.covers(DVec2::from(place))).count() >= 8,
        };
        let is_needed = || !self.is_bare() && !self.is_close_up() && !self.loaded.iter().any(covers_land);
        self.scene.setting.base.unwrap_or_else(|| if is_needed() { Base::Land } else { Base::None })
    }
}

/// A picture of the world covers the land; a grid of measurements may have gaps, as one of the sea does.
pub(super) fn is_world_image(loaded: &Loaded) -> bool {
    let is_picture = matches!(&loaded.data, Data::Raster(raster) if raster.ramp().is_none());
    is_picture && loaded.data.region().is_some_and(|region| region.size().cmpge(DVec2::new(359.0, 179.0)).all())
}
