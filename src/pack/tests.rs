//! Properties of the format and of levels.

use super::assemble::assemble;
use super::bounds::Bounds;
use super::coarsen::coarsen;
use super::content::{Content, FINEST, Kind, Piece, Tag, snapped};
use super::format::block::BlockWriter;
use super::format::bytes::Reader;
use super::format::digest::Digest;
use super::format::header::Contents;
use super::format::index::{self, Cell, Node};
use super::format::{cell, rows};
use super::specks::Rank;
use crate::mesh::{Mesh, Outlines};
use crate::source::Value;
use crate::sphere::fixed::Position;
use crate::sphere::rings;

fn random_cell(random: &mut fastrand::Rng) -> Content {
    let (mut content, mut record) = (Content::new(FINEST), 0);
    for member in 0..random.u32(0..12) {
        record += random.u64(0..3) << random.u8(0..30);
        let (kind, mut row) = (Kind::ALL[random.usize(..Kind::ALL.len())], Vec::new());
        let values = [
            Value::Integer(record as i64 - 5),
            Value::Number(record as f64 / 4.1),
            Value::Text("é"),
            Value::Boolean(true),
        ];
        values.into_iter().enumerate().for_each(|(field, value)| rows::put(&mut row, 9 * field, value));
        assert!(rows::values(&row).map(|(_, value)| value).eq(values));
        let positions =
            Vec::from_iter((0..random.usize(1..9)).map(|_| [(); 2].map(|()| random.i64(-1 << 27..1 << 27) << FINEST)));
        let tag = Tag {
            part: member / 3,
            member,
            amount: random.u32(..3),
            is_minor: random.bool(),
            ..Tag::new(record, kind)
        };
        content.add(Piece { tag, positions: &positions, row: &row });
    }
    content
}

#[test]
fn cells_are_read_as_written_and_nonsense_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let content = random_cell(&mut random);
        let mut bytes = cell::encode(FINEST, &Vec::from_iter(content.pieces()));
        assert_eq!(cell::decode(&bytes), Some(content));
        for _ in 0..3 {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            drop((index::read(&mut Reader(&bytes), 0), Contents::decode(&bytes), Digest::decode(&bytes)));
            if let Some(content) = cell::decode(&bytes) {
                let features = assemble(
                    &[&content, &coarsen(&Vec::from_iter(content.pieces()), 20, |_| Rank::EQUAL).content],
                    &[],
                )
                .features;
                drop((Mesh::plain_from(&features, Outlines::Ready), Mesh::styled_from(&features, Outlines::Ready)));
            }
        }
    }
}

#[test]
fn a_position_comes_to_the_same_node_by_any_way() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let position = [(); 2].map(|()| random.i64(-1 << 30..=1 << 30));
        let (finer, coarser) = (random.u8(0..12), random.u8(12..22));
        let node = snapped(position, coarser);
        assert_eq!(snapped(snapped(position, finer), coarser), node);
        assert!((0..2).all(|axis| 3 * (node[axis] - position[axis]).abs() <= 2 << coarser));
    }
}

#[test]
fn neighbours_at_different_levels_share_their_border() {
    let mut random = fastrand::Rng::with_seed(3);
    let border: Vec<Position> = (0..=200).map(|step| [random.i64(-300..300) * 4, step * 400]).collect();
    let west = [border.clone(), vec![[-1 << 16, 80_000], [-1 << 16, 0]]].concat();
    let east = [border.into_iter().rev().collect(), vec![[1 << 16, 0], [1 << 16, 80_000]]].concat();
    let [west, east] = [(0, &west), (1, &east)].map(|(record, positions)| Piece {
        tag: Tag::new(record, Kind::Ring),
        positions,
        row: &[],
    });
    let features =
        assemble(&[&Content::of(FINEST, [west]), &coarsen(&[east], 10, |_| Rank::EQUAL).content], &[]).features;
    let ring = |nth: usize| {
        Vec::from_iter(
            features.coordinates[features.parts[nth].range.clone()]
                .iter()
                .map(|&at| crate::sphere::fixed::from_degrees(at.into())),
        )
    };
    let (area, top) = (rings::area(&ring(0)) + rings::area(&ring(1)), snapped([0, 80_000], 10)[1]);
    // But for the corner that the finer keeps to itself, they make up one rectangle.
    let corner = (80_000 - top) * ((1 << 16) + ring(1)[0][0]);
    assert_eq!(area, i128::from(2 * (2 << 16) * top + corner));
}

#[test]
fn an_index_too_large_for_a_page_is_read_whole() {
    fn tree(depth: u8, count: &mut u64) -> Node {
        *count += 1;
        let cells = vec![Cell { bounds: Bounds::default(), weight: *count, block: Default::default() }];
        Node {
            cells,
            children: Vec::from_iter((0..4).take_while(|_| depth > 0).map(|_| tree(depth - 1, count))).into(),
            ..Node::default()
        }
    }
    fn weights(nodes: &[Node], file: &[u8], found: &mut Vec<u64>) {
        for node in nodes {
            found.push(node.cells[0].weight);
            let page = node.page.map(|(page, depth)| {
                index::read(&mut Reader(&page.open(&file[page.offset as usize..page.end() as usize]).unwrap()), depth)
                    .unwrap()
            });
            weights(page.as_ref().or(node.children.get()).unwrap(), file, found);
        }
    }
    let (mut count, mut found, mut blocks) = (0, Vec::new(), BlockWriter::new(Vec::new(), 0).unwrap());
    let first = index::paged(&[tree(6, &mut count)], &mut blocks).unwrap();
    weights(&index::read(&mut Reader(&first), 0).unwrap(), &blocks.file, &mut found);
    assert!(!blocks.file.is_empty() && found.into_iter().eq(1..=count));
}

#[test]
fn a_heap_of_long_lines_is_sampled_evenly() {
    let lines: Vec<Vec<Position>> =
        (0..2600).map(|nth| (0..1000).map(|step| [step << 12, (nth + step % 2) << 12]).collect()).collect();
    let pieces = Vec::from_iter((0..).zip(&lines).map(|(record, positions)| Piece {
        tag: Tag::new(record, Kind::Line),
        positions,
        row: &[],
    }));
    let coarse = coarsen(&pieces, 10, |_| Rank::EQUAL);
    let early = coarse.content.pieces().filter(|piece| piece.tag.record < 1300).count();
    assert!(coarse.is_thinned && coarse.content.position_count() <= 1 << 21);
    assert!((0.45..0.55).contains(&(early as f64 / coarse.content.pieces().len() as f64)));
}
