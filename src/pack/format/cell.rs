//! A cell's pieces, with each kind of number in a column of its own so that they compress well.

use super::bytes::{Put, Reader};
use crate::pack::content::{Content, Kind, Piece, Tag};
use crate::sphere::fixed::{Position, QUARTER_TURN, TURN};

const COARSEST: u8 = 30;
/// Of one cell. It has no more pieces than that.
const MOST_POSITIONS: usize = 1 << 22;
const MOST_LONGITUDE: i64 = 1 << 48;
const LONGEST_EDGE: i64 = 8 * TURN;
const KIND_BITS: u8 = 3;
const MINOR: u8 = 1 << 6;

/// `pieces` are in order.
pub fn encode(level: u8, pieces: &[Piece]) -> Vec<u8> {
    let mut columns: [Vec<u8>; 6] = Default::default();
    let [records, tags, counts, starts, steps, rows] = &mut columns;
    let (mut record, mut start) = (None, [0; 2]);
    for &Piece { tag, positions, row } in pieces {
        records.put(tag.record - record.unwrap_or(0));
        if record.replace(tag.record) != Some(tag.record) {
            rows.put_bytes(row);
        }
        put_tag(tags, tag);
        counts.put(positions.len() as u64);
        starts.put_step(std::mem::replace(&mut start, positions[0]), positions[0], level);
        positions.windows(2).for_each(|edge| steps.put_step(edge[0], edge[1], level));
    }
    let mut bytes = vec![level];
    columns.iter().for_each(|column| bytes.put_bytes(column));
    bytes
}

pub fn decode(bytes: &[u8]) -> Option<Content> {
    let mut reader = Reader(bytes);
    let level = reader.byte().filter(|level| *level <= COARSEST)?;
    let mut column = || reader.bytes().map(Reader);
    let [mut records, mut tags, mut counts] = [column()?, column()?, column()?];
    let [mut starts, mut steps, mut rows] = [column()?, column()?, column()?];
    let (mut content, mut positions) = (Content::new(level), Vec::new());
    let [pieces, edges] = [counts.numbers_left(), steps.numbers_left() / 2].map(|count| count.min(MOST_POSITIONS));
    content.reserve(pieces, pieces + edges, rows.0.len());
    let (mut last, mut start): (Option<(u64, &[u8])>, _) = (None, [0; 2]);
    while !records.is_empty() {
        let (record, row) = *last.insert(match (last, records.number()?) {
            (Some(same), 0) => same,
            (last, step) => (last.map_or(0, |(record, _)| record).checked_add(step)?, rows.bytes()?),
        });
        let count = counts.number().filter(|count| (1..=MOST_POSITIONS - content.position_count()).contains(count))?;
        start = starts.step(start, level).filter(is_on_earth)?;
        positions.clear();
        positions.push(start);
        for index in 1..count {
            let from = positions[index - 1];
            positions
                .push(steps.step(from, level).filter(|to| is_on_earth(to) && (to[0] - from[0]).abs() <= LONGEST_EDGE)?);
        }
        content.add(Piece { tag: read_tag(&mut tags, record)?, positions: &positions, row });
    }
    Some(content)
}

/// All but its record. The first byte has the kind, and a bit for each number that is not 0.
pub fn put_tag(bytes: &mut Vec<u8>, tag: Tag) {
    let numbers = [tag.part, tag.member, tag.amount];
    let present: u8 = (KIND_BITS..).zip(numbers).map(|(bit, number)| u8::from(number != 0) << bit).sum();
    bytes.push(tag.kind as u8 | present | (u8::from(tag.is_minor) * MINOR));
    numbers.into_iter().filter(|number| *number != 0).for_each(|number| bytes.put(number.into()));
}

pub fn read_tag(reader: &mut Reader, record: u64) -> Option<Tag> {
    let first = reader.byte().filter(|first| *first < 2 * MINOR)?;
    let kind = *Kind::ALL.get(usize::from(first % (1 << KIND_BITS)))?;
    let mut number = |nth: u8| if first >> (KIND_BITS + nth) & 1 == 1 { reader.number() } else { Some(0) };
    Some(Tag { record, kind, part: number(0)?, member: number(1)?, amount: number(2)?, is_minor: first & MINOR != 0 })
}

pub fn is_on_earth(&[lon, lat]: &Position) -> bool {
    (-MOST_LONGITUDE..=MOST_LONGITUDE).contains(&lon) && (-QUARTER_TURN..=QUARTER_TURN).contains(&lat)
}
