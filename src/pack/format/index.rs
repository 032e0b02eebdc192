//! The tree of cells, in pages that are read as they are needed.

use std::io::{self, Write};
use std::sync::OnceLock;

use super::block::{Block, BlockWriter};
use super::bytes::{Put, Reader};
use super::cell::is_on_earth;
use crate::pack::bounds::Bounds;

const PAGE_NODES: usize = 1024;
const DEEPEST: u8 = 40;
const THINNED: u8 = 1;
const PAGED: u8 = 2;
const DIGESTED: u8 = 4;

/// A part of the cube map. Its cells show all that its children do, at a coarser level.
#[derive(Debug, Default)]
pub struct Node {
    /// Of its own cells and all those beneath it.
    pub bounds: Bounds,
    pub level: u8,
    /// Whether some features in its cells stand for others.
    pub is_thinned: bool,
    /// None, if its children are hardly more to draw.
    pub cells: Vec<Cell>,
    /// Of all the records beneath it.
    pub digest: Option<Block>,
    /// They are set from the start unless they are on another page.
    pub children: OnceLock<Vec<Node>>,
    /// With the depth of its nodes.
    pub page: Option<(Block, u8)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub bounds: Bounds,
    /// The sum of its pieces' weights.
    pub weight: u64,
    pub block: Block,
}

impl Node {
    pub fn is_leaf(&self) -> bool {
        self.page.is_none() && self.known_children().is_empty()
    }

    fn known_children(&self) -> &[Self] {
        self.children.get().map_or(&[], Vec::as_slice)
    }

    /// Follows its blocks to a file in which they begin further on.
    pub fn shift(&mut self, bytes: u64) {
        self.cells.iter_mut().for_each(|cell| cell.block.offset += bytes);
        self.digest.iter_mut().for_each(|digest| digest.offset += bytes);
        self.children.get_mut().into_iter().flatten().for_each(|child| child.shift(bytes));
    }

    pub fn cell_count(&self) -> u64 {
        self.cells.len() as u64 + self.known_children().iter().map(Self::cell_count).sum::<u64>()
    }
}

/// Some nodes, with as many generations as fit a page. The rest are written as pages of their own.
pub fn paged(nodes: &[Node], blocks: &mut BlockWriter<impl Write>) -> io::Result<Vec<u8>> {
    let (mut generation, mut count, mut generations) = (Vec::from_iter(nodes), nodes.len(), 0);
    while !generation.is_empty() && count <= PAGE_NODES {
        generation = generation.into_iter().flat_map(Node::known_children).collect();
        (count, generations) = (count + generation.len(), generations + 1);
    }
    let mut bytes = Vec::new();
    put(&mut bytes, nodes, generations, &mut |children| {
        let page = paged(children, blocks)?;
        blocks.add(&page)
    })?;
    Ok(bytes)
}

/// Some nodes and all beneath them.
pub fn whole(nodes: &[Node]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    put(&mut bytes, nodes, usize::MAX, &mut |_| Ok(Block::default())).map(|()| bytes)
}

type NewPage<'a> = &'a mut dyn FnMut(&[Node]) -> io::Result<Block>;

fn put(bytes: &mut Vec<u8>, nodes: &[Node], generations: usize, new_page: NewPage) -> io::Result<()> {
    bytes.put(nodes.len() as u64);
    for node in nodes {
        let is_paged = generations <= 1 && !node.is_leaf();
        let flags = [(node.is_thinned, THINNED), (is_paged, PAGED), (node.digest.is_some(), DIGESTED)];
        bytes.extend([node.level, flags.into_iter().map(|(is_set, flag)| u8::from(is_set) * flag).sum()]);
        put_bounds(bytes, node.bounds);
        bytes.put(node.cells.len() as u64);
        for cell in &node.cells {
            put_bounds(bytes, cell.bounds);
            bytes.put(cell.weight);
            cell.block.put(bytes);
        }
        node.digest.into_iter().for_each(|digest| digest.put(bytes));
        match is_paged {
            true => new_page(node.known_children())?.put(bytes),
            false => put(bytes, node.known_children(), generations.saturating_sub(1), new_page)?,
        }
    }
    Ok(())
}

pub fn read(reader: &mut Reader, depth: u8) -> Option<Vec<Node>> {
    let count: u8 = reader.number().filter(|count| *count == 0 || depth < DEEPEST)?;
    let node = |_| {
        let [level, flags] = reader.array().filter(|&[level, flags]| level < 32 && flags < 2 * DIGESTED)?;
        let (bounds, cells): (_, u32) = (read_bounds(reader)?, reader.number()?);
        let cell = |_| {
            let (bounds, weight): (_, u32) = (read_bounds(reader)?, reader.number()?);
            Some(Cell { bounds, weight: weight.into(), block: Block::read(reader)? })
        };
        let cells = (0..cells).map(cell).collect::<Option<_>>()?;
        let digest = if flags & DIGESTED == 0 { None } else { Some(Block::read(reader)?) };
        let node = Node { bounds, level, is_thinned: flags & THINNED != 0, cells, digest, ..Node::default() };
        Some(match flags & PAGED {
            0 => Node { children: read(reader, depth + 1)?.into(), ..node },
            _ => Node { page: Some((Block::read(reader)?, depth + 1)), ..node },
        })
    };
    (0..count).map(node).collect()
}

fn put_bounds(bytes: &mut Vec<u8>, Bounds { low, high }: Bounds) {
    bytes.put_step([0; 2], low, 0);
    bytes.put_step(low, high, 0);
}

fn read_bounds(reader: &mut Reader) -> Option<Bounds> {
    let low = reader.step([0; 2], 0).filter(is_on_earth)?;
    let high = reader.step(low, 0).filter(|high| is_on_earth(high) && high[0] >= low[0] && high[1] >= low[1])?;
    Some(Bounds { low, high })
}
