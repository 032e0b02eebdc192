//! Joins what the builders made into one file, with the coarsest levels and the index.

use super::build::{Built, Top};
use super::divide::Layout;
use super::rejects::{HEADING, Rejects};
use super::sample::Sample;
use super::summary::Summary;
use super::tree::{self, Grown};
use super::work::{Draft, Name, Work, Written};
use crate::Result;
use crate::error::{InFile, OnDisk};
use crate::pack::content::FINEST;
use crate::pack::extent::{Extremities, Span};
use crate::pack::format::block::BlockWriter;
use crate::pack::format::bytes::Reader;
use crate::pack::format::cell;
use crate::pack::format::digest::Digest;
use crate::pack::format::header::{self, Contents, Facts};
use crate::pack::format::index::{self, Node};
use crate::sphere::cube::CubeCell;

/// A top, with its builder and where that one's cells begin in the pack.
type Placed<'a> = (&'a Top, usize, u64);

/// `rejects` are the parts of the rejects file, in order.
pub fn finish(work: &Work, built: &[Built], rejects: impl Iterator<Item = Name>) -> Result<(Summary, Written)> {
    let Layout { summary, fields, bounds, sampled_share, .. } = work.decode(&work.read(Name::Layout, 0..u64::MAX)?)?;
    let mut file = work.draft(Name::Pack)?;
    file.append(&[0; header::BYTES as usize])?;
    let (mut sample, mut extremities) = (Sample::new(sampled_share), Extremities::new(bounds));
    let mut tops = Vec::new();
    for (builder, own) in built.iter().enumerate() {
        tops.extend(own.tops.iter().map(|top| (top, builder, file.length)));
        work.copy(Name::Cells(builder), &mut file)?;
        work.read_block(Name::Tops(builder), own.sample, cell::decode)?.pieces().for_each(|piece| sample.add(&piece));
        own.extremities.iter().for_each(|&position| extremities.add(position));
    }

    let length = file.length;
    let (mut blocks, mut roots) = (BlockWriter::new(file, length).on_disk(&work.0)?, Vec::new());
    for face in CubeCell::faces() {
        roots.extend(crown(work, face, &tops, &mut blocks)?.map(|grown| grown.node));
    }
    let facts = Facts {
        features: summary.records.packed,
        points: built.iter().map(|own| own.points).sum(),
        vertices: built.iter().map(|own| own.vertices).sum(),
        cells: roots.iter().map(Node::cell_count).sum(),
        bounds: Span::of_all(built.iter().map(|own| &own.span)),
        fields,
    };
    let index = index::paged(&roots, &mut blocks).on_disk(&work.0)?;
    let sample = blocks.add(&cell::encode(FINEST, &Vec::from_iter(sample.finish().pieces()))).on_disk(&work.0)?;
    let contents = Contents { facts, sample, extremities: extremities.finish(), roots };
    let last = blocks.add(&contents.encode(&index).in_file(&work.0)?).on_disk(&work.0)?;
    blocks.file.overwrite_start(&header::encode(last))?;

    let mut all_rejects = Rejects::new(work.draft(Name::AllRejects)?);
    all_rejects.add(HEADING)?;
    let mut all_rejects = all_rejects.into_draft()?;
    rejects.into_iter().try_for_each(|part| work.copy(part, &mut all_rejects))?;
    let summary = Summary { cells: contents.facts.cells, bytes: last.end(), ..summary };
    Ok((summary, vec![blocks.file.commit()?, all_rejects.commit()?]))
}

/// The node of a cell that holds any number of the tops, which are in the order of their keys.
fn crown(work: &Work, cell: CubeCell, tops: &[Placed], blocks: &mut BlockWriter<Draft>) -> Result<Option<Grown>> {
    match &tops[cell.among(tops, |(top, ..)| top.cell.keys().start)] {
        [] => Ok(None),
        &[(top, builder, start)] if top.cell == cell => {
            let name = Name::Tops(builder);
            let mut node = work.read_block(name, top.node, |bytes| index::read(&mut Reader(bytes), 0)?.pop())?;
            node.shift(start);
            let contents = top.contents.iter().map(|&block| work.read_block(name, block, cell::decode));
            let contents = contents.collect::<Result<_>>()?;
            let digest = work.read_block(name, top.digest, Digest::decode)?;
            Ok(Some(Grown { node, contents, digest, is_thinned: top.is_thinned, weight: top.weight }))
        }
        tops => {
            let children = cell.quarters().into_iter().filter_map(|own| crown(work, own, tops, blocks).transpose());
            tree::join(cell, children.collect::<Result<_>>()?, blocks).on_disk(&work.0)
        }
    }
}
