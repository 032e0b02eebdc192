//! A layer that is a pack. Its style is chosen from the pack's sample, and then put on whichever cells are in sight.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::data::{Origin, Source, Time, VectorData};
use super::dress::{Dress, Shown};
use super::{Map, Moment};
use crate::figure::{self, Labels, Site};
use crate::graphic::{Brush, Color};
use crate::locked::Locked;
use crate::pack::{Arrivals, Assembly, Extent, Feed, Pack, Ranking, Want};
use crate::projection::View;
use crate::query::{Filter, Sampled};
use crate::render::{Coat, Streamed};
use crate::scene::{Input, Reading};
use crate::source::vector::Vector;
use crate::source::{Features, Part, Shape, Value};
use crate::{Error, Result};

const FORMAT: &str = "Terrella pack";
const DEFAULT_MEGABYTES: f64 = 512.0;
/// If fewer rows of a sample than this pass a filter, they are too few to choose colours by.
const FEWEST_PASSING: usize = 30;

pub(super) struct Packed {
    pub feed: Arc<Feed<VectorData>>,
    /// About how many of its points are drawn, or of its features if it has none.
    pub count: usize,
    /// Of what is drawn if the map is framed by that, or else of the whole pack.
    pub extent: Option<Extent>,
}

/// What is known of the features in some cells, as in their [`Assembly`].
pub(super) struct Cells {
    records: Vec<u64>,
    hidden: FxHashMap<usize, u32>,
    main_parts: Vec<Part>,
    symbol_sites: OnceLock<Vec<Arc<Site>>>,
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
    Ok(Source::Pack(Arc::new(Vector::made(pack.sample()?, FORMAT)), Arc::new(pack)))
}

impl Selecting {
    /// For what needs every feature at once.
    pub fn refusal(option: &str) -> Error {
        Error::Usage(format!("--{option} cannot be used on a pack; use it on the files that the pack was made from"))
    }

    /// The layer's data, whose own features are those of the sample. If the map `is_framed` by what passes the filter,
    /// that has to be found.
    pub fn data(self, mut sample: Arc<Vector>, reading: &Reading, is_framed: bool) -> Result<VectorData> {
        let (facts, table) = (self.pack.facts(), sample.features.table.clone());
        let (filter, passing) = self.filter.unzip();
        let passes = |row: u32| passing.as_ref().is_none_or(|passing| passing[row as usize]);
        let is_counted = |part: &&Part| facts.points == 0 || part.shape == Shape::Points;
        let counted = || sample.features.parts.iter().filter(is_counted);
        let share =
            counted().filter(|part| passes(part.feature)).count().max(1) as f64 / counted().count().max(1) as f64;
        let mut count = (share * if facts.points > 0 { facts.points } else { facts.features } as f64).round() as usize;
        let passed = (0..table.len() as u32).filter(|&row| passes(row)).count();
        let is_enough = table.len() as u64 == facts.features || passed >= FEWEST_PASSING;

        let budget = (reading.pack_memory.unwrap_or(DEFAULT_MEGABYTES) * 1e6) as usize;
        let feed = Arc::new(Feed::new(self.pack.clone(), filter, Sampled::new(table), budget, of_cells));
        let (extent, found) = match is_framed && passing.is_some() {
            true => feed.passing()?.unzip(),
            false => (Some(self.pack.extent()), None),
        };
        match found {
            Some(Assembly { features, hidden, .. }) if !is_enough => {
                let hidden: usize = hidden.values().map(|count| *count as usize).sum();
                count = features.parts.iter().filter(is_counted).count() + hidden;
                sample = Arc::new(Vector::made(features, FORMAT));
            }
            _ if passing.is_some() && (is_enough || extent.is_none()) => {
                Arc::make_mut(&mut sample).features.parts.retain(|part| passes(part.feature))
            }
            _ => {}
        }
        let notes = Vec::from_iter(sample.features.parts.is_empty().then(|| "no feature passes --where".into()));
        let (region, packed) = (extent.as_ref().map(|extent| extent.region), Packed { feed, count, extent });
        let mut data = VectorData::of(Origin::Pack(packed), sample, None, Time::None, notes, false);
        data.region = region;
        Ok(data)
    }
}

fn of_cells(Assembly { features, records, hidden, main_parts }: Assembly, want: Want) -> VectorData {
    let origin = Origin::Cells(Cells { records, hidden, main_parts, symbol_sites: OnceLock::new() });
    VectorData::of(origin, Arc::new(Vector::made(features, FORMAT)), None, Time::None, Vec::new(), want.is_styled)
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

    fn cells(&self) -> Option<&Cells> {
        if let Origin::Cells(cells) = &self.origin { Some(cells) } else { None }
    }

    /// The colour of the point at the nth coordinate, together with those that lie hidden beneath it.
    pub(super) fn stacked(&self, fill: Color, nth: usize) -> Color {
        let Some(&hidden) = self.cells().and_then(|cells| cells.hidden.get(&nth)) else { return fill };
        fill.with_alpha((255.0 * (1.0 - (1.0 - fill.opacity()).powf(hidden as f32 + 1.0))).round() as u8)
    }

    pub(super) fn has_hidden_points(&self) -> bool {
        self.cells().is_some_and(|cells| !cells.hidden.is_empty())
    }

    /// Where symbols for its areas and lines stand. A feature's is in one place, whichever of its pieces are loaded.
    pub(super) fn symbol_sites(&self) -> &[Arc<Site>] {
        let Some(Cells { main_parts, symbol_sites, .. }) = self.cells() else { return self.sites() };
        symbol_sites.get_or_init(|| {
            let features = Features { parts: main_parts.clone(), ..self.vector.features.clone() };
            figure::sites(&Arc::new(Vector::made(features, FORMAT)), self.edges)
        })
    }

    /// A row's place among all the features of its input.
    pub(super) fn record(&self, row: usize) -> usize {
        self.cells().map_or(row, |cells| cells.records[row] as usize)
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
        let Dress { brushes, radius, coloring, widths, dash, .. } = &*self.dress;
        Want {
            reach: f64::from(self.scale * (radius + brushes[0].stroke_width.max(brushes[1].stroke_width)) + 2.0),
            ranking: self.ranking(),
            is_styled: coloring.is_some() || widths.is_some() || dash.is_some(),
        }
    }

    /// Which features must show where many merge: those with the largest symbols, or else the first to be labelled.
    fn ranking(&self) -> Option<Ranking> {
        let (Dress { radii, widths, lettering, .. }, table) = (&*self.dress, &self.dress.data.vector.features.table);
        if let Some(sizing) = radii.as_ref().or(widths.as_ref()) {
            return Some(Ranking { field: table.column(&sizing.name)?, is_size: true });
        }
        let lettering = lettering.as_ref()?;
        let given = lettering.priority.as_ref().and_then(|own| table.column(&own.name));
        let is_unnamed = |row: &usize| table.value(*row, lettering.column) == Value::Null;
        let if_rare = || (2 * (0..table.len()).filter(is_unnamed).count() > table.len()).then_some(lettering.column);
        let field = given.or_else(|| Some(self.dress.people(table)?.0)).or_else(if_rare)?;
        Some(Ranking { field, is_size: false })
    }

    /// The features of some rows of a view; or in a window, those that have come so far.
    pub fn in_sight(&self, view: &View, rows: Range<u32>) -> Result<Option<Arc<VectorData>>> {
        if self.is_hurried { Ok(self.feed.shown()) } else { self.feed.wait_for(view, rows, self.want()).map(Some) }
    }

    fn dressed(&self, cells: Arc<VectorData>) -> Arc<Dress> {
        let mut last = self.dress.last_cells.locked();
        last.take_if(|dress| !Arc::ptr_eq(&dress.data, &cells));
        last.get_or_insert_with(|| Arc::new(self.dress.on(cells, self.feed.sample()))).clone()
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
        if self.dress.has_symbols_on_shapes {
            let sites = cells.symbol_sites().iter().map(|site| crate::sphere::place_of(site.anchors()[0]).into());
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
