//! The second stage: merges or plots all that the spills have of a range of blocks, and writes their images.

use serde::{Deserialize, Serialize};

use super::Records;
use super::blocks::{Block, Layout, Pane};
use super::kind::{Canvas, Erased};
use super::partition::{Page, Share};
use super::plates::Engraver;
use super::shelf::Shelf;
use crate::Result;
use crate::job::Stop;

/// Records are smoothed and plotted this many positions at a time, however they were spilled.
const LOT: usize = 1 << 20;
/// Finishing a block takes at least as long as reading so many bytes.
const SHARE_BYTES: u64 = 4096;
const MOST_TASK_BYTES: u64 = 64 << 20;

/// The blocks from one until before another, and the pages of each spill that may hold them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Range {
    pub first: Block,
    end: Option<Block>,
    spills: Vec<Vec<Page>>,
}

/// Ranges of about equal work: so many, unless they would be large.
pub(super) fn ranges(spills: &[Vec<Page>], about: usize) -> Vec<Range> {
    let work = |page: &Page| page.stored.bytes() + SHARE_BYTES * page.shares as u64;
    let mut pages: Vec<_> = spills.iter().flatten().collect();
    pages.sort_by_key(|page| page.first);
    let most = (pages.iter().copied().map(work).sum::<u64>() / about as u64).min(MOST_TASK_BYTES);
    let (mut firsts, mut held) = (Vec::new(), u64::MAX);
    for alike in pages.chunk_by(|a, b| a.first == b.first) {
        if held >= most {
            firsts.push(alike[0].first);
            held = 0;
        }
        held += alike.iter().copied().map(work).sum::<u64>();
    }
    let range = |(index, &first): (usize, &Block)| {
        let end = firsts.get(index + 1).copied();
        let within = |pages: &Vec<Page>| {
            let pages = pages[pages.partition_point(|page| page.last < first)..].iter();
            Vec::from_iter(pages.take_while(|page| end.is_none_or(|end| page.first < end)).cloned())
        };
        Range { first, end, spills: spills.iter().map(within).filter(|pages| !pages.is_empty()).collect() }
    };
    firsts.iter().enumerate().map(range).collect()
}

/// Reads a spill a page at a time.
struct Cursor<'a> {
    pages: &'a [Page],
    /// The next is last.
    shares: Vec<(Block, Share)>,
}

impl Cursor<'_> {
    fn block(&self) -> Option<Block> {
        self.shares.last().map(|(block, _)| *block).or(self.pages.first().map(|page| page.first))
    }

    fn take(&mut self, shelf: &Shelf) -> Result<Option<Share>> {
        if self.shares.is_empty()
            && let Some(page) = self.pages.split_off_first()
        {
            self.shares = shelf.get(&page.stored)?;
            self.shares.reverse();
        }
        Ok(self.shares.pop().map(|(_, share)| share))
    }
}

pub(super) fn gather(
    plot: &dyn Erased,
    layout: &Layout,
    range: &Range,
    engraver: &mut Engraver,
    stop: &Stop,
) -> Result<()> {
    let mut cursors: Vec<_> = range.spills.iter().map(|pages| Cursor { pages, shares: Vec::new() }).collect();
    let next = |cursors: &[Cursor]| cursors.iter().filter_map(Cursor::block).min();
    while let Some(block) = next(&cursors).filter(|&block| range.end.is_none_or(|end| block < end)) {
        stop.check()?;
        let mut easel =
            Easel { plot, panes: layout.panes(block).collect(), canvases: Vec::new(), waiting: Records::default() };
        for cursor in cursors.iter_mut().filter(|cursor| cursor.block() == Some(block)) {
            let share = cursor.take(engraver.shelf())?;
            share.filter(|_| block >= range.first).map_or(Ok(()), |share| easel.add(share))?;
        }
        for (pane, canvas) in easel.finish(layout.reach)? {
            engraver.add(&pane, plot.write(canvas)?)?;
        }
    }
    Ok(())
}

/// One block while its shares come in.
struct Easel<'a> {
    plot: &'a dyn Erased,
    panes: Vec<Pane>,
    /// One for each pane, or none yet.
    canvases: Vec<Canvas>,
    waiting: Records,
}

impl Easel<'_> {
    fn add(&mut self, share: Share) -> Result<()> {
        match share {
            Share::Records(records) => {
                self.waiting.append(records);
                while let Some(lot) = self.waiting.take_first(LOT) {
                    self.plot(&lot)?;
                }
            }
            Share::Canvases(encoded) => {
                for (index, bytes) in encoded.into_iter().enumerate() {
                    match (self.plot.decode(&bytes.0)?, self.canvases.get_mut(index)) {
                        (other, Some(canvas)) => self.plot.merge(canvas, other)?,
                        (first, None) => self.canvases.push(first),
                    }
                }
            }
        }
        Ok(())
    }

    fn plot(&mut self, records: &Records) -> Result<()> {
        for (index, pane) in self.panes.iter().enumerate() {
            if index == self.canvases.len() {
                self.canvases.push(self.plot.create_canvas(pane.size())?);
            }
            let records = pane.records(records);
            self.plot.plot(&mut self.canvases[index], self.plot.smooth(&records).as_ref().unwrap_or(&records))?;
        }
        Ok(())
    }

    fn finish(mut self, reach: i32) -> Result<impl Iterator<Item = (Pane, Canvas)> + use<>> {
        let last = std::mem::take(&mut self.waiting);
        if self.canvases.is_empty() && last.lines.is_empty() && last.rings.is_empty() {
            self.panes = self.panes.iter().filter_map(|pane| pane.around(&last.points, reach)).collect();
        }
        if last.bytes() > 0 {
            self.plot(&last)?;
        }
        Ok(self.panes.into_iter().zip(self.canvases))
    }
}
