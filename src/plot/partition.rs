//! The first stage: sends records to their blocks, plots those of the busy ones, and spills the rest in order.

use glam::IVec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Records;
use super::blocks::{Block, Layout, Tier};
use super::kind::{Canvas, Erased};
use super::places::Places;
use super::project::Projector;
use super::shelf::{Bundle, Encoded, Shelf, Stored};
use crate::Result;
use crate::scene::Partition;

/// Records that a task holds before it spills them.
const MOST_HELD_BYTES: usize = 48 << 20;
/// What holding anything at all for a block takes.
const BLOCK_BYTES: usize = 300;
/// The canvases that a task keeps to its end.
const MOST_CANVAS_PIXELS: usize = 6 << 20;
/// Positions that are routed between looks at what is held.
const POSITIONS_A_ROUND: usize = 1 << 17;
const PAGE_BYTES: usize = 64 << 10;
/// A small spill is still cut into this many pages, so that many tasks can share it.
const FEWEST_PAGES: usize = 256;

/// What one task has of one block.
#[derive(Serialize, Deserialize)]
pub(super) enum Share {
    Records(Records),
    /// One for each pane.
    Canvases(Vec<Encoded>),
}

/// Some of a spill: the shares of rising blocks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Page {
    pub first: Block,
    pub last: Block,
    pub shares: usize,
    pub stored: Stored,
}

#[derive(Default)]
struct Held {
    records: Records,
    canvases: Vec<Canvas>,
}

pub(super) struct Partitioner<'a> {
    plot: &'a dyn Erased,
    layout: &'a Layout,
    tiers: Vec<Tier>,
    strategy: Option<Partition>,
    shelf: &'a Shelf,
    held: FxHashMap<Block, Held>,
    canvas_pixels: usize,
    routed: usize,
    pixels: Vec<IVec2>,
    trays: Box<[(Block, Records); Block::TRAYS]>,
    spills: Vec<Vec<Page>>,
}

impl<'a> Partitioner<'a> {
    pub fn new(plot: &'a dyn Erased, layout: &'a Layout, strategy: Option<Partition>, shelf: &'a Shelf) -> Self {
        let trays = Box::new(std::array::from_fn(|_| Default::default()));
        let (held, canvas_pixels, routed, pixels, spills) = Default::default();
        Self {
            plot,
            layout,
            tiers: layout.tiers(),
            strategy,
            shelf,
            held,
            canvas_pixels,
            routed,
            pixels,
            trays,
            spills,
        }
    }

    pub fn add(&mut self, places: &Places, projector: &Projector) -> Result<()> {
        let mut pixels = std::mem::take(&mut self.pixels);
        projector.points(places, &mut pixels)?;
        for (round, pixels) in pixels.chunks(POSITIONS_A_ROUND).enumerate() {
            let values = places.values.get(round * POSITIONS_A_ROUND..).unwrap_or_default();
            for tier in 0..self.tiers.len() {
                self.add_points(self.tiers[tier], pixels, values);
                self.count(pixels.len())?;
            }
        }
        self.pixels = pixels;
        projector.paths(places, &mut |path, is_ring| {
            (0..self.tiers.len()).try_for_each(|tier| {
                { self.tiers[tier] }.route_path(&path, is_ring, &mut |block, part| {
                    let positions = part.size_hint().0;
                    self.held.entry(block).or_default().records.paths(is_ring).push(part);
                    self.count(positions)
                })
            })
        })
    }

    fn add_points(&mut self, tier: Tier, pixels: &[IVec2], values: &[f64]) {
        // Looking up each point's block would take longer than all else, so they are first sorted into trays.
        let mut empty = |(block, tray): &mut (Block, Records)| {
            let records = &mut self.held.entry(*block).or_default().records;
            records.points.append(&mut tray.points);
            records.values.append(&mut tray.values);
        };
        for (index, &pixel) in pixels.iter().enumerate() {
            tier.route_point(pixel, |block, point| {
                let tray = &mut self.trays[block.tray()];
                if tray.0 != block {
                    if !tray.1.points.is_empty() {
                        empty(tray);
                    }
                    tray.0 = block;
                }
                tray.1.points.push(point);
                if let Some(&value) = values.get(index) {
                    tray.1.values.push(value);
                }
            });
        }
        self.trays.iter_mut().filter(|(_, tray)| !tray.points.is_empty()).for_each(empty);
    }

    /// The pages of each of its spills.
    pub fn finish(mut self) -> Result<Vec<Vec<Page>>> {
        self.plot_busy_blocks()?;
        self.spill(true)?;
        Ok(self.spills)
    }

    fn count(&mut self, positions: usize) -> Result<()> {
        self.routed += positions;
        if self.routed < POSITIONS_A_ROUND {
            return Ok(());
        }
        self.routed = 0;
        if self.plot_busy_blocks()? > MOST_HELD_BYTES { self.spill(false) } else { Ok(()) }
    }

    /// Gives canvases to the blocks whose records would cost more to hand on, and returns the bytes still held.
    fn plot_busy_blocks(&mut self) -> Result<usize> {
        let mut bytes = 0;
        for (&block, held) in &mut self.held {
            if held.canvases.is_empty() && self.strategy != Some(Partition::Space) {
                let pixels = self.layout.panes(block).map(|pane| pane.size().element_product() as usize).sum();
                let is_busy = self.strategy == Some(Partition::Input) || held.records.bytes() > pixels;
                if is_busy && self.canvas_pixels + pixels <= MOST_CANVAS_PIXELS {
                    self.canvas_pixels += pixels;
                    held.create_canvases(self.plot, self.layout, block)?;
                }
            }
            held.plot(self.plot, self.layout, block)?;
            bytes += BLOCK_BYTES + held.records.bytes();
        }
        Ok(bytes)
    }

    /// Canvases stay until the end.
    fn spill(&mut self, is_the_end: bool) -> Result<()> {
        let mut leaving: Vec<_> = self.held.extract_if(|_, held| is_the_end || held.canvases.is_empty()).collect();
        leaving.sort_unstable_by_key(|(block, _)| *block);
        let most_shares = leaving.len().div_ceil(FEWEST_PAGES);
        let (mut bundle, mut pages, mut page, mut bytes) = (Bundle::new(self.shelf), Vec::new(), Vec::new(), 0);
        let mut leaving = leaving.into_iter().peekable();
        while let Some((block, mut held)) = leaving.next() {
            if held.canvases.is_empty() && self.strategy == Some(Partition::Input) {
                held.create_canvases(self.plot, self.layout, block)?;
                held.plot(self.plot, self.layout, block)?;
            }
            bytes += held.bytes();
            let canvases = held
                .canvases
                .into_iter()
                .map(|canvas| self.plot.encode(canvas).map(Encoded))
                .collect::<Result<Vec<_>>>()?;
            page.push((
                block,
                if canvases.is_empty() { Share::Records(held.records) } else { Share::Canvases(canvases) },
            ));
            // A large share begins a page, so that it is not read before its turn.
            if page.len() >= most_shares || leaving.peek().is_none_or(|(_, next)| bytes + next.bytes() > PAGE_BYTES) {
                pages.push((page[0].0, block, page.len()));
                bundle.add(&std::mem::take(&mut page))?;
                bytes = 0;
            }
        }
        let pages = pages.into_iter().zip(bundle.finish()?);
        self.spills.push(pages.map(|((first, last, shares), stored)| Page { first, last, shares, stored }).collect());
        Ok(())
    }
}

impl Held {
    /// Canvases are taken to fill a page.
    fn bytes(&self) -> usize {
        self.records.bytes() + self.canvases.len() * PAGE_BYTES
    }

    fn create_canvases(&mut self, plot: &dyn Erased, layout: &Layout, block: Block) -> Result<()> {
        self.canvases = layout.panes(block).map(|pane| plot.create_canvas(pane.size())).collect::<Result<_>>()?;
        Ok(())
    }

    /// Moves its records to its canvases, if it has both.
    fn plot(&mut self, plot: &dyn Erased, layout: &Layout, block: Block) -> Result<()> {
        if self.canvases.is_empty() || self.records.bytes() == 0 {
            return Ok(());
        }
        for (pane, canvas) in layout.panes(block).zip(&mut self.canvases) {
            plot.plot(canvas, &pane.records(&self.records))?;
        }
        self.records = Records::default();
        Ok(())
    }
}
