//! Makes a node's coarse level afresh, for a filter or a ranking that the stored one took no account of.

use rayon::prelude::*;

use super::coarsen::coarsen;
use super::content::{Content, Piece, in_order};
use super::format::index::{Cell, Node};
use super::format::rows;
use super::loader::{Loader, Unit};
use super::specks::Rank;
use crate::Result;
use crate::job::Stop;

/// Nodes of this level and above are remade on the way, and kept for closer views. Finer ones, whose steps are under
/// 150 m, would cost as much again to make and merge little.
const FINEST_KEPT: u8 = 14;
/// Of the stored cells that one thread holds at a time.
const WEIGHT_AT_ONCE: u64 = 1 << 17;
/// Keeps sums of sizes above 0 and finite.
const SIZES: [f64; 2] = [1e-100, 1e100];

/// The field whose greatest values must not be thinned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ranking {
    pub field: usize,
    /// Whether symbols are in proportion to it, whatever its sign.
    pub is_size: bool,
}

impl Loader {
    pub fn remake(&self, node: &Node, ranking: Option<Ranking>, stop: &Stop) -> Result<Content> {
        let (remade, mut stored) = self.sources(node, ranking)?;
        let thin = |contents: Vec<&Content>| {
            let rank = |piece: &Piece| ranking.map_or(Rank::EQUAL, |ranking| self.rank(piece, ranking));
            coarsen(&in_order(contents), node.level, rank).content
        };
        stored.sort_unstable_by_key(|cell| cell.block.offset);
        let mut weight = 0;
        let batches = Vec::from_iter(stored.chunk_by(|last, _| {
            weight = weight % WEIGHT_AT_ONCE + last.weight;
            weight < WEIGHT_AT_ONCE
        }));
        let is_one_step = remade.is_empty() && batches.len() == 1;
        let batches = batches.into_par_iter().map(|cells| {
            stop.check()?;
            let read = self.read(cells.iter().copied())?;
            let is_ready = read.iter().all(|cell| cell.level == node.level);
            Ok(if is_ready { Content::of(node.level, in_order(&read)) } else { thin(read.iter().collect()) })
        });
        let (mut batches, remade) = (batches.collect::<Result<Vec<_>>>()?, self.load(&remade, stop)?);
        let only = batches.pop_if(|_| is_one_step);
        Ok(only.unwrap_or_else(|| thin(batches.iter().chain(remade.iter().map(AsRef::as_ref)).collect())))
    }

    /// The least that shows all that a node does: nodes that are remade in turn, and stored cells.
    fn sources<'a>(&self, node: &'a Node, ranking: Option<Ranking>) -> Result<(Vec<Unit<'a>>, Vec<&'a Cell>)> {
        let (mut generation, mut remade, mut stored) = (vec![node], Vec::new(), Vec::new());
        while !generation.is_empty() {
            for (verdict, own) in self.verdicts(&generation)?.into_iter().zip(std::mem::take(&mut generation)) {
                let will_do = !self.remakes(own, ranking) || (verdict == Some(true) && ranking.is_none());
                if verdict == Some(false) {
                    continue;
                } else if will_do && !own.cells.is_empty() {
                    stored.extend(&own.cells);
                    continue;
                }
                for child in self.pack.children(own)? {
                    match child.level >= FINEST_KEPT && self.remakes(child, ranking) {
                        true => remade.push(Unit::Remade(child, ranking)),
                        false => generation.push(child),
                    }
                }
            }
        }
        Ok((remade, stored))
    }

    /// For each node, whether all its records pass the filter or none does, if its digest says.
    fn verdicts(&self, nodes: &[&Node]) -> Result<Vec<Option<bool>>> {
        let Some(filter) = &self.filter else { return Ok(vec![None; nodes.len()]) };
        let mut digests = self.pack.digests(&Vec::from_iter(nodes.iter().filter_map(|node| node.digest)))?.into_iter();
        let verdict = |node: &&Node| {
            let digest = node.digest.and_then(|_| digests.next())?;
            let examples = rows::table(&self.pack.facts().fields, digest.examples.iter().map(Vec::as_slice));
            filter.verdict(&examples, &digest.known, &self.sample)
        };
        Ok(nodes.iter().map(verdict).collect())
    }

    fn rank(&self, piece: &Piece, Ranking { field, is_size }: Ranking) -> Rank {
        let value = rows::values(piece.row).find(|(own, _)| *own == field);
        match value.map(|(_, value)| self.sample.number(field, value)) {
            number if is_size => {
                let size = number.flatten().unwrap_or(0.0).abs().clamp(SIZES[0], SIZES[1]);
                Rank { priority: size, size }
            }
            // Any value is above none.
            number => Rank { priority: number.map_or(f64::NEG_INFINITY, |own| own.unwrap_or(f64::MIN)), ..Rank::EQUAL },
        }
    }
}
