//! A layer that is a pack. Its style is chosen from the pack's sample, and then put on whichever cells are in sight.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::data::{Origin, Source, Time, VectorData, made};
use super::dress::{Dress, Shown};
use super::{Map, Moment};
use crate::figure::Labels;
use crate::graphic::{Brush, Color};
use crate::pack::{Arrivals, Assembly, Feed, Pack, Want};
use crate::projection::View;
use crate::query::Filter;
use crate::render::{Coat, Streamed};
use crate::scene::{Input, Reading};
use crate::source::Shape;
use crate::source::vector::Vector;
use crate::{Error, Result};

const FORMAT: &str = "Terrella pack";
const DEFAULT_MEGABYTES: f64 = 512.0;
/// If fewer rows of a sample than this pass a filter, they are too few to choose colours by.
const FEWEST_PASSING: usize = 30;

pub(super) struct Packed {
    pub feed: Arc<Feed<VectorData>>,
    /// About how many of its points are drawn, or of its features if it has none.
    pub count: usize,
}

/// A pack, and which of its features are to be drawn.
pub(super) struct Selecting {
    pub pack: Arc<Pack>,
    pub filter: Option<(Filter, Vec<bool>)>,
}

pub(super) fn open(input: &Input, path: &Path) -> Result<Source> {
    if let Input::File { layer: Some(layer), .. } = input {
        return Err(Error::Usage(format!("a pack has no layers to choose from; remove `#{layer}`")));
    }
    let pack = Pack::open(path)?;
    Ok(Source::Pack(Arc::new(made(pack.sample()?, FORMAT)), Arc::new(pack)))
}

impl Selecting {
    /// For what needs every feature at once.
    pub fn refusal(option: &str) -> Error {
        Error::Usage(format!("--{option} cannot be used on a pack; use it on the files that the pack was made from"))
    }

    /// The layer's data, whose own features are those of the sample.
    pub fn data(self, mut sample: Arc<Vector>, reading: &Reading) -> VectorData {
        let (facts, region, table) = (self.pack.facts(), self.pack.region(), sample.features.table.clone());
        let (filter, passing) = self.filter.unzip();
        let passes = |row: u32| passing.as_ref().is_none_or(|passing| passing[row as usize]);
        let counted = || sample.features.parts.iter().filter(|part| facts.points == 0 || part.shape == Shape::Points);
        let share =
            counted().filter(|part| passes(part.feature)).count().max(1) as f64 / counted().count().max(1) as f64;
        let count = (share * if facts.points > 0 { facts.points } else { facts.features } as f64).round() as usize;

        let (passed, is_whole) =
            ((0..table.len() as u32).filter(|&row| passes(row)).count(), table.len() as u64 == facts.features);
        if passed < table.len() && (is_whole || passed >= FEWEST_PASSING) {
            Arc::make_mut(&mut sample).features.parts.retain(|part| passes(part.feature));
        }
        let notes = Vec::from_iter((is_whole && passed == 0).then(|| "no feature passes --where".into()));
        let budget = (reading.pack_memory.unwrap_or(DEFAULT_MEGABYTES) * 1e6) as usize;
        let feed = Arc::new(Feed::new(self.pack, filter, table, budget, of_cells));
        let mut data = VectorData::of(Origin::Pack(Packed { feed, count }), sample, None, Time::None, notes, false);
        data.region = Some(region);
        data
    }
}

fn of_cells(Assembly { features, records, hidden }: Assembly, want: Want) -> VectorData {
    let origin =
        Origin::Cells { records, hidden: if hidden.iter().all(|count| *count == 0) { Vec::new() } else { hidden } };
    VectorData::of(origin, Arc::new(made(features, FORMAT)), None, Time::None, Vec::new(), want.is_styled)
}

impl VectorData {
    /// The pack that it is a sample of, if it is.
    pub fn pack(&self) -> Option<&Pack> {
        self.packed().map(|packed| packed.feed.pack())
    }

    /// How many vertices it has, also if they are in a pack.
    pub fn vertices(&self) -> u64 {
        self.pack().map_or(self.vector.features.coordinates.len() as u64, |pack| pack.facts().vertices)
    }

    pub(super) fn packed(&self) -> Option<&Packed> {
        if let Origin::Pack(packed) = &self.origin { Some(packed) } else { None }
    }

    /// The colour of a point together with those that lie hidden beneath it.
    pub(super) fn stacked(&self, fill: Color, row: u32) -> Color {
        let Origin::Cells { hidden, .. } = &self.origin else { return fill };
        let count = hidden.get(row as usize).map_or(1.0, |hidden| *hidden as f32 + 1.0);
        fill.with_alpha((255.0 * (1.0 - (1.0 - fill.opacity()).powf(count))).round() as u8)
    }

    pub(super) fn has_hidden_points(&self) -> bool {
        matches!(&self.origin, Origin::Cells { hidden, .. } if !hidden.is_empty())
    }

    /// A row's place among all the features of its input.
    pub(super) fn record(&self, row: usize) -> usize {
        if let Origin::Cells { records, .. } = &self.origin { records[row] as usize } else { row }
    }
}

/// A pack as it is drawn at one moment.
#[derive(Clone)]
pub(super) struct PackCoat {
    dress: Arc<Dress>,
    feed: Arc<Feed<VectorData>>,
    scale: f32,
    is_hurried: bool,
}

/// The dress of the cells that were last drawn.
pub(super) type LastCells = Mutex<Option<Arc<Dress>>>;

impl PackCoat {
    fn want(&self) -> Want {
        let Dress { brushes, radius, coloring, radii, widths, lettering, dash, data, .. } = &*self.dress;
        let priority = lettering.as_ref().and_then(|own| own.priority.as_ref());
        let sizing = radii.as_ref().or(widths.as_ref()).or(priority);
        Want {
            reach: f64::from(self.scale * (radius + brushes[0].stroke_width.max(brushes[1].stroke_width)) + 2.0),
            greatest: sizing.and_then(|own| data.vector.features.table.column(&own.name)),
            is_styled: coloring.is_some() || widths.is_some() || dash.is_some(),
        }
    }

    /// The features of some rows of a view; or in a window, those that have come so far.
    pub fn in_sight(&self, view: &View, rows: Range<u32>) -> Result<Option<Arc<VectorData>>> {
        if self.is_hurried { Ok(self.feed.shown()) } else { self.feed.wait_for(view, rows, self.want()).map(Some) }
    }

    fn dressed(&self, cells: Arc<VectorData>) -> Arc<Dress> {
        let mut last = self.dress.last_cells.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|dress| !Arc::ptr_eq(&dress.data, &cells));
        last.get_or_insert_with(|| Arc::new(self.dress.on(cells))).clone()
    }

    /// What a figure takes from it. Its labels are found once the view is known.
    pub fn shown(&self) -> Arc<Shown> {
        let own = self.clone();
        // The coat itself reports a pack that cannot be read.
        let labels = move |view: &View| {
            let cells = own.in_sight(view, 0..view.size().y).ok()??;
            own.dressed(cells).shown(Some(0)).labels.clone()
        };
        Arc::new(Shown::of_labels(self.dress.lettering.as_ref().map(|_| Labels::for_each_view(labels))))
    }
}

impl Streamed for PackCoat {
    fn coats(&self, view: &View, rows: Range<u32>) -> Result<Vec<Coat>> {
        let dress = self.in_sight(view, rows)?.map(|cells| self.dressed(cells));
        Ok(dress.map(|dress| dress.coats(&dress.shown(Some(0)), self.scale)).unwrap_or_default())
    }

    fn outline(&self, view: &View, enlargement: f64) -> Result<(Vec<Coat>, f64)> {
        if self.dress.lettering.is_some() {
            return Err(Error::Usage(
                "tiles of a pack cannot have labels, which are placed for a whole zoom at once".into(),
            ));
        }
        let (cells, stray) = self.feed.outline(view, enlargement, Want { is_styled: false, ..self.want() })?;
        let [edges, points] = self.dress.brushes.map(|brush| brush.scaled(self.scale));
        let fill = if self.dress.colors_areas() { Color::hex(u32::MAX) } else { edges.fill };
        let mut coats = vec![
            Coat::Edges(cells.mesh.clone(), Brush { fill, stroke: Color::hex(u32::MAX), ..edges }),
            Coat::Markers(cells.mesh.clone(), points, self.dress.radius * self.scale),
        ];
        if self.dress.radii.is_some() {
            // Sized symbols stand on areas and lines too.
            let sites = cells.sites().iter().map(|site| crate::sphere::place_of(site.anchors()[0]).into());
            let symbols = crate::render::Symbols::new(sites.map(|place| (place, points.fill, self.dress.radius)));
            coats.push(Coat::Symbols(Arc::new(symbols), points, self.scale));
        }
        Ok((coats, stray))
    }
}

impl Map {
    /// For a layer that is a pack.
    pub(super) fn pack_coat(&self, index: usize, moment: &Moment) -> Option<PackCoat> {
        let dress = self.dresses[index].clone()?;
        let feed = dress.data.packed()?.feed.clone();
        Some(PackCoat { dress, feed, scale: self.scale_at(moment), is_hurried: moment.is_hurried })
    }

    /// Has the cells of packs that a view needs loaded in the background, coarse ones first. A drawing that
    /// [is hurried](Moment::is_hurried) shows those that have come. Call it for each frame, and again while it is busy.
    pub fn fetch(&self, view: &View, moment: &Moment) -> Arrivals {
        let coats = self.shown().filter_map(|(index, _)| self.pack_coat(index, moment));
        coats.map(|coat| coat.feed.ask_for(view, coat.want())).fold(Arrivals::default(), |mut all, own| {
            all.errors.extend(own.errors);
            Arrivals { revision: all.revision + own.revision, is_busy: all.is_busy || own.is_busy, ..all }
        })
    }

    /// The features of a pack that a view shows: those that a window has, or else all.
    pub(super) fn cells_to_pick(&self, index: usize, view: &View) -> Option<Arc<VectorData>> {
        let coat = self.pack_coat(index, &Moment::default())?;
        coat.feed.shown().or_else(|| coat.in_sight(view, 0..view.size().y).ok()?)
    }
}
