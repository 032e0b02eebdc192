//! The reduce: gathers the pieces of some cells from every run, and builds all that lies beneath those cells.

use serde::{Deserialize, Serialize};

use super::divide::{Layout, Lot};
use super::runs;
use super::sample::Sample;
use super::tree::{self, Grown};
use super::work::{Name, Work, Written};
use crate::Result;
use crate::error::OnDisk;
use crate::pack::content::{Content, FINEST, Kind, Piece, Tag};
use crate::pack::extent::{Extremities, Span};
use crate::pack::format::block::{Block, BlockWriter};
use crate::pack::format::{cell, index, rows};
use crate::sphere::cube::CubeCell;
use crate::sphere::fixed::Position;

/// What a builder made. Its blocks are in its file of tops, and the cells that its nodes name in its file of cells.
#[derive(Default, Serialize, Deserialize)]
pub struct Built {
    pub tops: Vec<Top>,
    pub sample: Block,
    pub extremities: Vec<Position>,
    pub span: Span,
    pub points: u64,
    pub vertices: u64,
}

/// A [`Grown`] on disk.
#[derive(Serialize, Deserialize)]
pub struct Top {
    pub cell: CubeCell,
    pub node: Block,
    pub contents: Vec<Block>,
    pub digest: Block,
    pub is_thinned: bool,
    pub weight: u64,
}

pub fn build(work: &Work, nth: usize, lots: &[Lot]) -> Result<(Built, Written)> {
    let layout: Layout = work.decode(&work.read(Name::Layout, 0..u64::MAX)?)?;
    let dropped = work.read(Name::Dropped, 0..u64::MAX)?;
    let writer = |name| BlockWriter::new(work.draft(name)?, 0).on_disk(&work.0);
    let (mut cells, mut tops, mut built) = (writer(Name::Cells(nth))?, writer(Name::Tops(nth))?, Built::default());
    let mut sample = Sample::new(layout.sampled_share);
    let mut extremities = Extremities::new(layout.bounds);
    for lot in lots {
        let (keys, content) = gather(work, lot, &layout, &dropped)?;
        let mut pieces = Vec::from_iter(keys.into_iter().zip(content.pieces()));
        pieces.sort_by_key(|(key, _)| *key);
        for (_, piece) in &pieces {
            sample.add(piece);
            extremities.add_piece(piece);
            built.span.add(piece.bounds());
            built.points += u64::from(piece.tag.kind == Kind::Point);
            built.vertices += piece.positions.len() as u64;
        }
        let mut grow = |&cell: &CubeCell| {
            let grown = tree::grow(cell, &pieces[cell.among(&pieces, |(key, _)| *key)], &mut cells)?;
            let Some(Grown { node, contents, digest, is_thinned, weight }) = grown else { return Ok(()) };
            let mut blocks = Vec::new();
            for content in &contents {
                blocks.extend(tree::store(cell, content, &mut tops)?.iter().map(|cell| cell.block));
            }
            built.tops.push(Top {
                cell,
                node: tops.add(&index::whole(&[node])?)?,
                contents: blocks,
                digest: tops.add(&digest.encode())?,
                is_thinned,
                weight,
            });
            Ok::<_, std::io::Error>(())
        };
        lot.cells.iter().try_for_each(&mut grow).on_disk(&work.0)?;
    }
    built.sample = tops.add(&cell::encode(FINEST, &Vec::from_iter(sample.finish().pieces()))).on_disk(&work.0)?;
    built.extremities = extremities.finish();
    Ok((built, vec![cells.file.commit()?, tops.file.commit()?]))
}

/// A lot's pieces and their keys, with records and fields numbered as in the pack. `dropped` has a bit for each record.
fn gather(work: &Work, lot: &Lot, layout: &Layout, dropped: &[u8]) -> Result<(Vec<u64>, Content)> {
    let (mut keys, mut content, mut renumbered) = (Vec::new(), Content::new(FINEST), Vec::new());
    for (chunk, range) in &lot.ranges {
        let (first, fields) = layout.chunks.get(*chunk).ok_or_else(|| work.damaged())?;
        let keeps_numbers = fields.iter().copied().eq(0..fields.len());
        let read = runs::read(&work.read(Name::Runs(*chunk), range.clone())?, &lot.keys, |key, piece| {
            let record = first + piece.tag.record;
            if dropped.get(record as usize / 8).is_some_and(|byte| byte >> (record % 8) & 1 == 1) {
                return Some(());
            }
            renumbered.clear();
            for (field, value) in rows::values(piece.row).take_while(|_| !keeps_numbers) {
                rows::put(&mut renumbered, *fields.get(field)?, value);
            }
            let row = if keeps_numbers { piece.row } else { &renumbered };
            content.add(Piece { tag: Tag { record, ..piece.tag }, row, ..piece });
            keys.push(key);
            Some(())
        });
        read.ok_or_else(|| work.damaged())?;
    }
    Ok((keys, content))
}
