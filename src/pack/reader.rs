//! Opens a pack, and reads its blocks.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::assemble::assemble;
use super::content::Content;
use super::extent::Extent;
use super::format::block::Block;
use super::format::bytes::Reader;
use super::format::cell;
use super::format::digest::Digest;
use super::format::header::{self, Contents, Facts};
use super::format::index::{self, Node};
use super::store::Store;
use crate::error::InFile;
use crate::source::Features;
use crate::{Error, Result};

/// Blocks that are no further apart than this are fetched together, up to a few megabytes at a time.
const WIDEST_GAP: u64 = 4 << 10;
const LONGEST_REQUEST: u64 = 2 << 20;

/// An open pack. To draw one, name it as an input of a [`Scene`](crate::Scene).
pub struct Pack {
    store: Store,
    contents: Contents,
    checksum: u64,
}

impl Pack {
    /// Reads the header and the top of the index of a file, or of an `http` or `https` address.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let store = Store::open(path.as_ref())?;
        let block = header::decode(&store.get(0..header::BYTES)?).in_file(&store.name)?;
        let contents = decoded(&store, block, &store.get(block.offset..block.end())?, "index", Contents::decode)?;
        Ok(Self { store, contents, checksum: block.checksum })
    }

    /// What it says of itself.
    pub fn facts(&self) -> &Facts {
        &self.contents.facts
    }

    /// A checksum that depends on every block of it.
    pub(crate) fn checksum(&self) -> u64 {
        self.checksum
    }

    /// How much of it has been read so far.
    pub fn bytes_read(&self) -> u64 {
        self.store.bytes_read()
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent::new(self.facts().bounds, &self.contents.extremities)
    }

    /// Some of its features, or all of a small pack's, each as a dot of its own kind.
    pub(crate) fn sample(&self) -> Result<Features> {
        Ok(assemble(&Vec::from_iter(&self.cells(&[self.contents.sample])?), &self.facts().fields).features)
    }

    pub(super) fn roots(&self) -> &[Node] {
        &self.contents.roots
    }

    pub(super) fn children<'a>(&self, node: &'a Node) -> Result<&'a [Node]> {
        if let (None, Some((page, depth))) = (node.children.get(), node.page) {
            let read = |bytes: &[u8]| index::read(&mut Reader(bytes), depth);
            _ = node.children.set(decoded(
                &self.store,
                page,
                &self.store.get(page.offset..page.end())?,
                "index",
                read,
            )?);
        }
        Ok(node.children.get().map_or(&[], Vec::as_slice))
    }

    /// In the order given.
    pub(super) fn cells(&self, blocks: &[Block]) -> Result<Vec<Content>> {
        self.blocks(blocks, "cell", cell::decode)
    }

    pub(super) fn digests(&self, blocks: &[Block]) -> Result<Vec<Digest>> {
        self.blocks(blocks, "index", Digest::decode)
    }

    fn blocks<T: Send>(&self, blocks: &[Block], what: &str, decode: fn(&[u8]) -> Option<T>) -> Result<Vec<T>> {
        let mut sorted = blocks.to_vec();
        sorted.sort_unstable_by_key(|block| block.offset);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for block in sorted {
            match ranges.last_mut() {
                Some(last)
                    if block.offset.saturating_sub(last.end) <= WIDEST_GAP
                        && block.end() - last.start <= LONGEST_REQUEST =>
                {
                    last.end = last.end.max(block.end())
                }
                _ => ranges.push(block.offset..block.end()),
            }
        }
        let fetched = self.store.get_all(&ranges)?;
        let one = |&block: &Block| {
            let nth = ranges.partition_point(|range| range.start <= block.offset) - 1;
            let onwards = fetched[nth].get((block.offset - ranges[nth].start) as usize..).unwrap_or_default();
            decoded(&self.store, block, onwards, what, decode)
        };
        blocks.par_iter().map(one).collect::<Vec<_>>().into_iter().collect()
    }
}

/// `onwards` begins with the block.
fn decoded<T>(
    store: &Store,
    block: Block,
    onwards: &[u8],
    what: &str,
    decode: impl Fn(&[u8]) -> Option<T>,
) -> Result<T> {
    let bytes = onwards.get(..block.length as usize).ok_or("the file is cut short").and_then(|own| block.open(own));
    bytes.and_then(|bytes| decode(&bytes).ok_or("it makes no sense")).map_err(|cause| {
        let remedy = "if the pack has been replaced, open it again; if not, copy or pack it again";
        Error::file(&store.name, format!("the {what} at byte {} is damaged: {cause}; {remedy}", block.offset))
    })
}
