//! Walks down the pyramid where it is not empty, and lists its tasks depth first.

use super::footprint::{Cover, Footprint};
use super::sheet::{MOST_DEPTH, Sheet};
use super::tasks::{COMBINE, DRAW, REDUCED, STORE, TILES, Task};
use super::{Pyramid, Tile};
use crate::Result;
use crate::job::{ParcelId, Plan, Planned};

/// The side of a sheet, in pixels.
const SHEET_SIDE: u32 = 2048;

/// What has been found beneath a tile.
#[derive(Default)]
struct Found {
    /// By depth.
    sheets: [Sheet; MOST_DEPTH as usize + 1],
    /// Where its ground will come from.
    ground: Option<ParcelId>,
}

struct Walk<'a> {
    pyramid: &'a Pyramid,
    plan: &'a mut dyn Plan<Task>,
    /// Of the ground and of the overlay.
    footprints: [Option<&'a Footprint>; 2],
    /// Of a whole sheet.
    depth: u8,
}

pub(super) fn list(pyramid: &Pyramid, plan: &mut dyn Plan<Task>) -> Result<()> {
    let footprints = [&pyramid.ground, &pyramid.overlay].map(|stratum| Some(&stratum.as_ref()?.footprint));
    let depth = ((SHEET_SIDE / pyramid.description.grid.tile_size()).ilog2() as u8).min(MOST_DEPTH);
    let covers = footprints.map(|footprint| footprint.map_or(Cover::Empty, Footprint::whole));
    Walk { pyramid, plan, footprints, depth }.visit(Tile::default(), &covers).map(drop)
}

impl Walk<'_> {
    fn visit(&mut self, tile: Tile, parent: &[Cover; 2]) -> Result<Found> {
        let (zooms, mut found) = (self.pyramid.description.zooms, Found::default());
        if !self.pyramid.area.touches(tile) {
            return Ok(found);
        }
        let covers = [0, 1].map(|at| self.footprints[at].map_or(Cover::Empty, |own| own.narrowed(&parent[at], tile)));
        if matches!(covers, [Cover::Empty, Cover::Empty]) {
            return Ok(found);
        }
        found.sheets = std::array::from_fn(|depth| Sheet { root: tile, depth: depth as u8, ..Sheet::default() });
        found.sheets[0].marked = matches!(covers[1], Cover::Marked(_)).into();
        found.sheets[0].filled = matches!(covers[1], Cover::Filled).into();
        if tile.zoom == zooms.deepest {
            found.sheets[0].ground = (!matches!(covers[0], Cover::Empty)).into();
        }

        let mut quarters = [None; 4];
        for (quarter, child) in tile.children().into_iter().enumerate().filter(|_| tile.zoom < zooms.deepest) {
            let Found { sheets, ground } = self.visit(child, &covers)?;
            quarters[quarter] = ground;
            found.sheets[0].ground |= sheets[0].ground;
            for (whole, part) in found.sheets[1..].iter_mut().zip(sheets) {
                let shift = quarter * whole.len() / 4;
                whole.marked |= part.marked << shift;
                whole.filled |= part.filled << shift;
                whole.ground |= part.ground << shift;
            }
        }
        if self.pyramid.ground.is_some() {
            found.ground = self.add_reduction(&found.sheets, quarters)?;
        } else {
            // The top of the pyramid is less than a sheet wide.
            for depth in if tile.zoom == 0 { 0 } else { self.depth }..=self.depth {
                self.add_drawing(&found.sheets[depth.into()..=depth.into()])?;
            }
        }
        Ok(found)
    }

    /// A sheet of the deepest zoom is drawn and reduced to one tile at a go. From there up, tiles are combined.
    fn add_reduction(&mut self, sheets: &[Sheet], quarters: [Option<ParcelId>; 4]) -> Result<Option<ParcelId>> {
        let (zooms, own) = (self.pyramid.description.zooms, sheets[0]);
        let depth = self.depth.min(zooms.deepest);
        let ground = match own.root.zoom.cmp(&(zooms.deepest - depth)) {
            std::cmp::Ordering::Greater => None,
            std::cmp::Ordering::Equal => self.add_drawing(&sheets[..=depth.into()])?,
            std::cmp::Ordering::Less if zooms.contains(own.zoom()) && own.wanted() != 0 => {
                let task = Task::Combine { sheet: own, quarters: quarters.map(|quarter| quarter.is_some()) };
                let needs = quarters.into_iter().flatten().collect();
                Some(self.add_stored(Planned { needs, ..Planned::new(COMBINE, task) }, vec![own])?)
            }
            std::cmp::Ordering::Less => None,
        };
        Ok(ground.filter(|_| own.ground != 0))
    }

    fn add_drawing(&mut self, sheets: &[Sheet]) -> Result<Option<ParcelId>> {
        let zooms = self.pyramid.description.zooms;
        let sheets = sheets.iter().rev().filter(|sheet| zooms.contains(sheet.zoom()) && sheet.wanted() != 0);
        let sheets: Vec<_> = sheets.copied().collect();
        if sheets.is_empty() {
            return Ok(None);
        }
        self.add_stored(Planned::new(DRAW, Task::Draw(sheets.clone())), sheets).map(Some)
    }

    /// Adds a task that makes the tiles of some sheets, and one that stores them.
    fn add_stored(&mut self, making: Planned<Task>, sheets: Vec<Sheet>) -> Result<ParcelId> {
        let work = sheets.iter().map(|sheet| sheet.wanted().count_ones()).sum();
        let making = self.plan.add(Planned { work, ..making })?;
        self.plan.add(Planned {
            work,
            needs: vec![making.parcel(TILES)],
            ..Planned::new(STORE, Task::Store(sheets))
        })?;
        Ok(making.parcel(REDUCED))
    }
}
