//! What one image shows.

use std::sync::Arc;

use glam::{DMat2, DVec2, UVec2};

use super::mapping::Placement;
use super::{Extent, Frame, Mapping, Projection, adaptive};
use crate::sphere::{Center, direction_of};

/// The pixels round a map: at the left and top, and at the right and bottom.
pub type Margins = [UVec2; 2];

/// A frame at a size in pixels, or a moment in a morph between two frames.
///
/// ```
/// use terrella::{Center, View};
/// let globe = View::zoomed(&"globe".parse()?, Center::new(20.0, 10.0), 1.0, [400, 400].into(), 0.0);
/// let place = globe.mapping().unproject([200.0, 200.0].into()).unwrap();
/// assert!(place.distance([20.0, 10.0].into()) < 1e-6);
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct View {
    size: UVec2,
    frame: Frame,
    /// The other frame of a morph, and its weight.
    other: Option<(Frame, f64)>,
    mapping: Mapping,
    margins: Margins,
    /// The larger view that this is a window on, and where in that its top left corner is.
    whole: Option<(Arc<Self>, UVec2)>,
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.frame, &self.other) == (other.size, &other.frame, &other.other)
    }
}

impl View {
    /// Stretches a frame's extent over an image.
    pub fn new(frame: Frame, size: UVec2) -> Self {
        Self {
            size,
            mapping: Mapping::still(placement(&frame, size)),
            frame,
            other: None,
            margins: Margins::default(),
            whole: None,
        }
    }

    /// The whole map at `zoom` 1, with `margin` of the image's shorter side free; beyond 1, it closes in on the centre.
    pub fn zoomed(projection: &Projection, center: Center, zoom: f64, size: UVec2, margin: f64) -> Self {
        let whole = Frame::whole(projection.clone(), center);
        let span = whole.extent.fitted(size, margin).size() / zoom;
        if projection.is_adaptive {
            return adaptive::view(center, zoom, span, size);
        }
        let centre = Mapping::in_metres(projection, center).project(center.place()).unwrap_or(whole.extent.middle());
        let focus = centre.lerp(whole.extent.middle(), zoom.max(1.0).powi(-2));
        Self::new(Frame { extent: Extent::centred(focus, span), ..whole }, size)
    }

    /// The view a share of the way, from 0 to 1, from this one to another.
    /// A view that is itself part way through a morph stands for the frame that it is nearer to.
    pub fn morphed(&self, to: &Self, share: f64) -> Self {
        match share {
            ..=0.0 => self.clone(),
            1.0.. => to.clone(),
            _ => Self::between(self.frame().clone(), to.frame().clone(), share, self.size),
        }
    }

    fn between(frame: Frame, other: Frame, share: f64, size: UVec2) -> Self {
        let mapping = Mapping::morph([placement(&frame, size), placement(&other, size)], share);
        Self { size, frame, other: Some((other, share)), mapping, margins: Margins::default(), whole: None }
    }

    /// The same view with the globe turned eastwards, the way the Earth turns, by some degrees.
    pub fn spun(&self, degrees: f64) -> Self {
        let spun = |frame: &Frame| Frame {
            center: Center { lon: frame.center.lon - degrees, ..frame.center },
            ..frame.clone()
        };
        self.remade(spun, self.size)
    }

    /// A part of this view, which may itself be too large to draw. Labels are placed for the whole, so they run on
    /// from one window to the next. In a morph, it is a part of the nearer frame.
    pub fn window(self: &Arc<Self>, corner: UVec2, size: UVec2) -> Self {
        let (frame, whole) = (self.frame(), self.frame().extent);
        let step = whole.size() / self.size.as_dvec2() * DVec2::new(1.0, -1.0);
        let [top_left, bottom_right] = [corner.as_dvec2(), corner.as_dvec2() + size.as_dvec2()]
            .map(|pixel| DVec2::new(whole.min.x, whole.max.y) + pixel * step);
        let extent = Extent { min: top_left.min(bottom_right), max: top_left.max(bottom_right) };
        Self { whole: Some((self.clone(), corner)), ..Self::new(Frame { extent, ..frame.clone() }, size) }
    }

    /// The same map on a larger image, whose margins are for a title and legends.
    pub fn padded(self, margins @ [start, end]: Margins) -> Self {
        if margins == Margins::default() {
            return self;
        }
        let grown = |frame: &Frame| {
            let step = frame.extent.size() / self.size.as_dvec2();
            let [min, max] = [start.with_y(end.y), end.with_y(start.y)].map(|sides| step * sides.as_dvec2());
            Frame { extent: Extent { min: frame.extent.min - min, max: frame.extent.max + max }, ..frame.clone() }
        };
        Self { margins, ..self.remade(grown, self.size + start + end) }
    }

    fn remade(&self, changed: impl Fn(&Frame) -> Frame, size: UVec2) -> Self {
        let view = match &self.other {
            Some((other, share)) => Self::between(changed(&self.frame), changed(other), *share, size),
            None => Self::new(changed(&self.frame), size),
        };
        Self { margins: self.margins, ..view }
    }

    /// The top left and bottom right corners of what is within its margins.
    pub fn inner(&self) -> [UVec2; 2] {
        [self.margins[0], self.size - self.margins[1]]
    }

    /// See [`Mapping::stretch_at`].
    pub(crate) fn middle_stretch(&self) -> Option<DMat2> {
        self.mapping.stretch_at(direction_of(self.mapping.unproject(0.5 * self.size.as_dvec2())?))
    }

    /// The view that this is a window on, or itself, and where in that its top left corner is.
    pub fn whole(&self) -> (&Self, UVec2) {
        self.whole.as_ref().map_or((self, UVec2::ZERO), |(whole, corner)| (whole, *corner))
    }

    /// Columns and rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Its frame; in a morph, the nearer one.
    pub fn frame(&self) -> &Frame {
        self.other.as_ref().filter(|(_, share)| *share > 0.5).map_or(&self.frame, |(other, _)| other)
    }

    /// Whether it is part way between two frames.
    pub fn is_morphing(&self) -> bool {
        self.other.is_some()
    }

    /// Between degrees and pixels, counted from the image's outer top left corner.
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }
}

fn placement(frame: &Frame, size: UVec2) -> Placement<'_> {
    let scale = size.as_dvec2() / frame.extent.size() * DVec2::new(1.0, -1.0);
    (frame, scale, -scale * DVec2::new(frame.extent.min.x, frame.extent.max.y))
}
