//! The plots that a scene can name, and what the engine must know of each.

use std::any::Any;
use std::sync::{Arc, PoisonError, RwLock};

use glam::UVec2;

use super::{Image, Plot, Records, kinds, shelf};
use crate::error::suggestion;
use crate::graphic::Brush;
use crate::scale::Classify;
use crate::source::{Features, Shape};
use crate::{Error, Result};

/// The greatest [`Kind::reach`].
pub(super) const WIDEST_REACH: f32 = 256.0;

/// Makes a plot to suit a layer's style.
pub(crate) type Maker = fn(&Look) -> Kind;

static REGISTERED: RwLock<Vec<(&str, Maker)>> = RwLock::new(Vec::new());

/// Lets scenes in this process name a plot. `make` suits it to a layer's style, which must not change what it takes.
pub fn register(name: &'static str, make: fn(&Look) -> Kind) {
    REGISTERED.write().unwrap_or_else(PoisonError::into_inner).insert(0, (name, make));
}

pub(crate) fn find(name: &str) -> Result<Maker> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    let all = || registered.iter().chain(kinds::BUILT_IN);
    all().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, make)| *make).ok_or_else(|| {
        let names: Vec<_> = all().map(|(name, _)| *name).collect();
        Error::Usage(format!("there is no plot `{name}`, only {}{}", names.join(", "), suggestion(name, names.clone())))
    })
}

/// A layer's style, in the pixels of the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Look {
    /// The colours and width that the layer gives, or the theme's for what the plot takes.
    pub brush: Brush,
    /// The layer's `radius`.
    pub radius: Option<f32>,
    /// What sizes are multiplied by, as for a dense screen. The two above already are.
    pub scale: f32,
}

impl Look {
    /// The layer's radius, or else a usual one, scaled.
    pub fn radius_or(&self, usual: f32) -> f32 {
        self.radius.unwrap_or(usual * self.scale)
    }

    pub(super) fn scaled(&self, scale: f32) -> Self {
        Self { brush: self.brush.scaled(scale), radius: self.radius.map(|radius| radius * scale), scale }
    }
}

/// What a plot is given of each feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Its points. A line or an area is one point, in its middle.
    Points,
    /// The same, each with the number in the layer's `value` field.
    Values,
    /// Its lines and outlines.
    Lines,
    /// Those, and its rings.
    Areas,
}

impl Takes {
    pub(crate) fn are_points(self) -> bool {
        matches!(self, Self::Points | Self::Values)
    }

    /// Whether some features are plainly meant for such a plot.
    pub(crate) fn suits(self, features: &Features) -> bool {
        let wanted = if self.are_points() { Shape::Points } else { Shape::Line };
        self == Self::Areas || features.parts.is_empty() || features.parts.iter().any(|part| part.shape == wanted)
    }
}

/// A plot, what it needs, and how its values are shown unless the scene says otherwise.
pub struct Kind {
    /// The plot, as [`Kind::new`] wraps it.
    pub plot: AnyPlot,
    /// By default, points.
    pub takes: Takes,
    /// How far from a record it draws, in pixels: up to 256. Canvases overlap by this much, so that there is no seam.
    pub reach: f32,
    /// The title of its legend, if it writes [`Image::Values`]. The name of any `value` field follows it.
    pub legend: Option<&'static str>,
    /// With a method, values are amounts, and go from faint to strong. Without, they are coloured as any field is.
    pub classify: Option<Classify>,
    /// Amounts below this fade away, and the lower colours let the map show through.
    pub fades_below: Option<f64>,
}

impl Kind {
    /// A plot of points that draws only in their own pixels.
    pub fn new(plot: impl Plot) -> Self {
        let plot = AnyPlot(Arc::new(plot));
        Self { plot, takes: Takes::Points, reach: 0.0, legend: None, classify: None, fades_below: None }
    }

    pub(super) fn smooths(&self) -> bool {
        self.plot.0.smooth(&Records::default()).is_some()
    }
}

/// A [`Plot`] of any type.
pub struct AnyPlot(pub(super) Arc<dyn Erased>);

impl AnyPlot {
    /// Itself, if all that it needs of the points is how many each pixel has.
    pub(super) fn counting(&self) -> Option<&kinds::Counting> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

/// Some plot's own canvas.
pub(super) type Canvas = Box<dyn Any + Send>;

pub(super) trait Erased: Any + Send + Sync {
    fn smooth(&self, records: &Records) -> Option<Records>;
    fn create_canvas(&self, size: UVec2) -> Result<Canvas>;
    fn plot(&self, canvas: &mut Canvas, records: &Records) -> Result<()>;
    fn merge(&self, canvas: &mut Canvas, other: Canvas) -> Result<()>;
    fn write(&self, canvas: Canvas) -> Result<Image>;
    fn encode(&self, canvas: Canvas) -> Result<Vec<u8>>;
    fn decode(&self, bytes: &[u8]) -> Result<Canvas>;
}

const ITS_OWN: &str = "a plot is given only the canvases that it made";

impl<P: Plot> Erased for P {
    fn smooth(&self, records: &Records) -> Option<Records> {
        Plot::smooth(self, records)
    }

    fn create_canvas(&self, size: UVec2) -> Result<Canvas> {
        Ok(Box::new(Plot::create_canvas(self, size)?))
    }

    fn plot(&self, canvas: &mut Canvas, records: &Records) -> Result<()> {
        Plot::plot(self, canvas.downcast_mut().expect(ITS_OWN), records)
    }

    fn merge(&self, canvas: &mut Canvas, other: Canvas) -> Result<()> {
        Plot::merge(self, canvas.downcast_mut().expect(ITS_OWN), *other.downcast().expect(ITS_OWN))
    }

    fn write(&self, canvas: Canvas) -> Result<Image> {
        Plot::write(self, *canvas.downcast().expect(ITS_OWN))
    }

    fn encode(&self, canvas: Canvas) -> Result<Vec<u8>> {
        shelf::encode(canvas.downcast_ref::<P::Canvas>().expect(ITS_OWN))
    }

    fn decode(&self, bytes: &[u8]) -> Result<Canvas> {
        Ok(Box::new(shelf::decode::<P::Canvas>(bytes)?))
    }
}
