//! Turns rows of pixels into rows of texels with a box filter. Alpha is premultiplied, so it weights the colours.

use std::ops::Range;

/// How many 8-bit values a 16-bit sum can hold.
const NARROW_LIMIT: u32 = 256;

/// Takes rows from the top down, and appends each row of texels when its last pixels arrive.
pub(super) struct Reducer<'a> {
    /// Texel `n` covers pixels `columns[n]..columns[n + 1]`, and likewise for rows. No range is empty.
    columns: &'a [u32],
    rows: &'a [u32],
    nearest: bool,
    /// The pixel row that is being added.
    y: u32,
    /// The texel row that it belongs to.
    row: usize,
    /// Sums down each column of pixels. Sixteen bits keep the inner loop in wide vector lanes.
    column_sums: Vec<[u16; 4]>,
    /// Sums of each texel, for blocks too large for `column_sums` alone.
    texel_sums: Vec<[u64; 4]>,
    widest: u32,
    /// How many texels from the left are that wide.
    regular: usize,
    texels: Vec<[u8; 4]>,
}

impl<'a> Reducer<'a> {
    pub fn new(columns: &'a [u32], rows: &'a [u32], nearest: bool) -> Self {
        let (width, height) = (columns.len() - 1, rows.len() - 1);
        let widest = blocks(columns).map(|block| block.len()).max().unwrap_or(1);
        Self {
            columns,
            rows,
            nearest,
            y: rows[0],
            row: 0,
            column_sums: vec![[0; 4]; span(columns).len()],
            texel_sums: vec![[0; 4]; width],
            widest: widest as u32,
            regular: blocks(columns).take_while(|block| block.len() == widest).count(),
            texels: Vec::with_capacity(width * height),
        }
    }

    /// Adds pixels of the current row, starting at column `x`. Pixels never added are transparent.
    pub fn add(&mut self, x: u32, pixels: &[[u8; 4]]) {
        let wanted = span(self.columns);
        let (start, end) = (x.max(wanted.start), (x + pixels.len() as u32).min(wanted.end));
        let (top, bottom) = (self.rows[self.row], self.rows[self.row + 1]);
        if start >= end || self.nearest && self.y != top.midpoint(bottom) {
            return;
        }
        let pixels = &pixels[(start - x) as usize..(end - x) as usize];
        let offset = (start - wanted.start) as usize;
        if self.is_copying() {
            self.texels.resize(self.row * wanted.len() + offset, [0; 4]);
            self.texels.extend_from_slice(pixels);
        } else {
            let sums = self.column_sums[offset..].as_flattened_mut();
            for (sum, value) in sums.iter_mut().zip(pixels.as_flattened()) {
                *sum += u16::from(*value);
            }
        }
    }

    /// Moves on to the next row of pixels.
    pub fn end_row(&mut self) {
        self.y += 1;
        let added = self.y - self.rows[self.row];
        if self.y < self.rows[self.row + 1] {
            if !self.nearest && added.is_multiple_of(NARROW_LIMIT) {
                self.widen();
            }
            return;
        }
        if self.is_copying() {
            self.texels.resize((self.row + 1) * self.texel_sums.len(), [0; 4]);
        } else if self.nearest {
            let centres = blocks(self.columns).map(|block| self.column_sums[block.start.midpoint(block.end)]);
            self.texels.extend(centres.map(|pixel| pixel.map(|value| value as u8)));
            self.column_sums.fill([0; 4]);
        } else if u64::from(self.widest) * u64::from(added) <= u64::from(NARROW_LIMIT) {
            self.emit_small(added);
        } else {
            self.widen();
            for (sums, block) in self.texel_sums.iter_mut().zip(blocks(self.columns)) {
                self.texels.push(mean(std::mem::take(sums), block.len() as u64 * u64::from(added)));
            }
        }
        self.row += 1;
    }

    pub fn finish(self) -> Vec<[u8; 4]> {
        self.texels
    }

    fn is_copying(&self) -> bool {
        self.widest == 1 && self.rows[self.row + 1] - self.rows[self.row] == 1
    }

    fn widen(&mut self) {
        for (sums, block) in self.texel_sums.iter_mut().zip(blocks(self.columns)) {
            for column in &self.column_sums[block] {
                *sums = std::array::from_fn(|channel| sums[channel] + u64::from(column[channel]));
            }
        }
        self.column_sums.fill([0; 4]);
    }

    fn emit_small(&mut self, height: u32) {
        let squares = if self.widest == height { self.regular } else { 0 };
        let sums = &self.column_sums[..squares * height as usize];
        let done = match height {
            2 => square_means::<2>(sums, &mut self.texels),
            4 => square_means::<4>(sums, &mut self.texels),
            8 => square_means::<8>(sums, &mut self.texels),
            _ => 0,
        };
        self.texels.extend(blocks(self.columns).skip(done).map(|block| {
            let count = block.len() as u64 * u64::from(height);
            mean(total(&self.column_sums[block]).map(u64::from), count)
        }));
        self.column_sums.fill([0; 4]);
    }
}

/// The pixels that a run of texels covers.
pub(super) fn span(edges: &[u32]) -> Range<u32> {
    edges[0]..edges[edges.len() - 1]
}

/// Each texel's columns, counted from the first texel's.
fn blocks(columns: &[u32]) -> impl Iterator<Item = Range<usize>> {
    columns.windows(2).map(|edges| (edges[0] - columns[0]) as usize..(edges[1] - columns[0]) as usize)
}

/// The usual case, where a constant side turns the division into a shift. Returns the number of texels.
fn square_means<const SIDE: usize>(sums: &[[u16; 4]], texels: &mut Vec<[u8; 4]>) -> usize {
    let (squares, _) = sums.as_chunks::<SIDE>();
    let count = (SIDE * SIDE) as u16;
    // Summing and dividing in separate loops lets the compiler use vector lanes for both.
    let mut totals = [[0; 4]; 256];
    for squares in squares.chunks(totals.len()) {
        for (sums, square) in totals.iter_mut().zip(squares) {
            *sums = total(square);
        }
        let start = texels.len();
        texels.resize(start + squares.len(), [0; 4]);
        for (value, sum) in texels[start..].as_flattened_mut().iter_mut().zip(totals.as_flattened()) {
            *value = ((sum + count / 2) / count) as u8;
        }
    }
    squares.len()
}

/// Adds the four channels as one word. No channel carries, as each total fits 16 bits.
fn total(sums: &[[u16; 4]]) -> [u16; 4] {
    bytemuck::cast(sums.iter().map(|&sum| bytemuck::cast::<_, u64>(sum)).sum::<u64>())
}

fn mean(sums: [u64; 4], count: u64) -> [u8; 4] {
    sums.map(|sum| ((sum + count / 2) / count) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_a_plain_mean_or_the_centre_for_any_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..300 {
            let side = [1, 2, 3, 4, 8, 16, 17, 300][case % 8];
            let (nearest, ragged) = (case % 5 == 0, case % 3 == 0);
            let mut edges = |count| {
                let mut edges = vec![random.u32(0..4)];
                for _ in 0..count {
                    edges.push(edges[edges.len() - 1] + if ragged { random.u32(1..=side) } else { side });
                }
                edges
            };
            let (columns, rows) = (edges(3), edges(2));
            let pixel = |x: u32, y: u32| [(x * 7 + y) as u8, (y * 13) as u8, (x ^ y) as u8, 255];
            let mut reducer = Reducer::new(&columns, &rows, nearest);
            for y in span(&rows) {
                let row: Vec<_> = (0..span(&columns).end + 2).map(|x| pixel(x, y)).collect();
                let cut = random.usize(0..row.len());
                reducer.add(0, &row[..cut]);
                reducer.add(cut as u32, &row[cut..]);
                reducer.end_row();
            }
            let expect = |across: &[u32], down: &[u32]| {
                if nearest {
                    return pixel(across[0].midpoint(across[1]), down[0].midpoint(down[1]));
                }
                let pixels: Vec<_> = span(down).flat_map(|y| span(across).map(move |x| pixel(x, y))).collect();
                let sum = |channel: usize| pixels.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>();
                std::array::from_fn(|channel| (sum(channel) / pixels.len() as f64).round() as u8)
            };
            let expected: Vec<_> =
                rows.windows(2).flat_map(|down| columns.windows(2).map(|across| expect(across, down))).collect();
            assert_eq!(reducer.finish(), expected, "columns {columns:?}, rows {rows:?}, nearest {nearest}");
        }
    }
}
