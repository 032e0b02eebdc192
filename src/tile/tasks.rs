//! The tasks of a pyramid, and how each is done. Their stored form is part of the ledger's format.

use serde::{Deserialize, Serialize};

use super::batch::{self, Encoder};
use super::draw::Painter;
use super::picture::Picture;
use super::sheet::{self, Sheet};
use super::store::{Store, Tally};
use super::{Pyramid, Tile, plan};
use crate::job::{Job, Output, Plan, Stage};
use crate::render::Coat;
use crate::{Error, Renderer, Result};

pub(super) const DRAW: usize = 0;
pub(super) const COMBINE: usize = 1;
pub(super) const STORE: usize = 2;
/// The parcels of drawing and of combining: encoded tiles, and the ground's pixels on the shallowest of them.
pub(super) const TILES: u32 = 0;
pub(super) const REDUCED: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    /// The ground is drawn for the first sheet, and halved for each one after.
    Draw(Vec<Sheet>),
    /// A sheet of one tile, and which of its children have ground.
    Combine {
        sheet: Sheet,
        quarters: [bool; 4],
    },
    Store(Vec<Sheet>),
}

pub(super) struct Tiling<'a> {
    pyramid: &'a Pyramid,
    /// A worker has none, unless it can reach the submitter's.
    store: Option<&'a dyn Store>,
    painter: Painter<'a>,
    encoder: Encoder<'a>,
    has_classes: bool,
}

impl<'a> Tiling<'a> {
    pub fn new(pyramid: &'a Pyramid, renderer: &'a mut Renderer, store: Option<&'a dyn Store>) -> Self {
        let has_classes = |coat: &Coat| matches!(coat, Coat::Rasters(mosaic, _) if mosaic.iter().any(|raster| raster.is_categorical()));
        Self {
            pyramid,
            store,
            painter: Painter::new(renderer, &pyramid.description.grid, pyramid.description.zooms.deepest),
            encoder: Encoder::new(pyramid),
            has_classes: pyramid.ground.iter().flat_map(|ground| &ground.drawing.coats).any(has_classes),
        }
    }

    fn store(&self) -> Result<&dyn Store> {
        self.store.ok_or_else(|| Error::System("these tiles can be stored only by the job's submitter".into()))
    }

    /// Encodes sheets, given the ground of the first or of its children.
    fn make(&self, sheets: &[Sheet], mut ground: Vec<Picture>) -> Result<Output<Tally>> {
        let (side, mut tiles) = (self.pyramid.description.grid.tile_size() as usize, Vec::new());
        for sheet in sheets {
            while ground.len() > sheet.len() {
                ground = ground.chunks(4).map(|quarters| Picture::parent(quarters, side, self.has_classes)).collect();
            }
            let overlay = match &self.pyramid.overlay {
                Some(overlay) => self.painter.overlay(&overlay.drawing, sheet)?,
                None => vec![Picture::EMPTY; sheet.len()],
            };
            for (index, above) in overlay.into_iter().enumerate() {
                let beneath = ground.get(index).unwrap_or(&Picture::EMPTY);
                let picture = if above.is_empty() { beneath } else { &above.over(beneath) };
                self.encoder.pack(sheet.tile(index), picture, &mut tiles)?;
            }
        }
        let reduced = if let [only] = &ground[..] { only.bytes().to_vec() } else { Vec::new() };
        Ok(Output::parcels(vec![tiles, reduced]))
    }
}

impl Job for Tiling<'_> {
    type Task = Task;
    type Receipt = Tally;
    const STAGES: &'static [Stage] = &[
        Stage { is_fleeting: true, ..Stage::new("draw", "tiles") },
        Stage::new("combine", "tiles"),
        Stage::new("store", "tiles"),
    ];

    fn plan(&self, plan: &mut dyn Plan<Task>) -> Result<()> {
        plan::list(self.pyramid, plan)
    }

    fn run(&self, task: &Task, parcels: &[&[u8]]) -> Result<Output<Tally>> {
        match task {
            Task::Draw(sheets) => {
                let draw = |(ground, sheet): (&super::Stratum, &Sheet)| {
                    self.painter.tiles(&ground.drawing, sheet, sheet.ground)
                };
                let ground = self.pyramid.ground.as_ref().zip(sheets.first()).map(draw).transpose()?;
                self.make(sheets, ground.unwrap_or_default())
            }
            Task::Combine { sheet, quarters } => {
                let mut parcels = parcels.iter().map(|parcel| Picture::from_bytes(parcel));
                let ground = quarters.map(|has_ground| has_ground.then(|| parcels.next()).flatten());
                self.make(&[*sheet], ground.into_iter().map(|picture| picture.unwrap_or(Picture::EMPTY)).collect())
            }
            Task::Store(_) => {
                let tiles = parcels.first().and_then(|parcel| batch::unpack(parcel));
                let tiles =
                    tiles.ok_or_else(|| Error::System("the ledger is damaged; delete it and use --force".into()))?;
                self.store()?.put(&tiles)?;
                Ok(Output::receipt(tiles.iter().map(|(_, file)| Tally::of_file(file.len() as u64)).sum()))
            }
        }
    }

    fn describe(&self, task: &Task) -> String {
        let (stage, sheets) = match task {
            Task::Draw(sheets) => (DRAW, &sheets[..]),
            Task::Combine { sheet, .. } => (COMBINE, std::slice::from_ref(sheet)),
            Task::Store(sheets) => (STORE, &sheets[..]),
        };
        let (verb, sheet) = (Self::STAGES[stage].name, sheets.first().copied().unwrap_or_default());
        let address = |Tile { zoom, x, y }| format!("{zoom}/{x}/{y}");
        match [0, sheet.len() - 1].map(|index| address(sheet.tile(index))) {
            [first, last] if first == last => format!("{verb} {first}"),
            [first, last] => format!("{verb} {first} to {last}"),
        }
    }

    fn is_local(&self, stage: usize) -> bool {
        stage == STORE && !self.waits(stage)
    }

    fn waits(&self, stage: usize) -> bool {
        stage == STORE && self.store.is_some_and(Store::is_in_bucket)
    }

    fn is_intact(&self, task: &Task, receipt: &Tally) -> Result<bool> {
        let Task::Store(sheets) = task else { return Ok(true) };
        let tiles = sheets.iter().flat_map(|sheet| sheet::indices(sheet.wanted()).map(|index| sheet.tile(index)));
        Ok(self.store()?.tally(&tiles.collect::<Vec<Tile>>())? == *receipt)
    }
}
