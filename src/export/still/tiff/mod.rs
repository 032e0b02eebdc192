//! Tiled, deflated GeoTIFF with overviews. Tiles come first, those of each overview as soon as it has a row of them.
//! The directories come last, when the file's size shows whether it must be a BigTIFF.

mod directory;
pub(crate) mod floats;
mod geokeys;
mod overview;

use std::io::{self, Write};

use glam::UVec2;
use rayon::prelude::*;

use super::{Encoder, Georeference, Output, StillOptions};
use crate::export::deflate::{Content, Piece, ZlibStream};
use crate::export::pixels::{drop_alpha, is_continuous_tone};
use directory::{Field, HEADER_ROOM, Variant};

const TILE_SIDE: usize = 256;

pub(super) struct Tiff {
    /// The image, and then its overviews.
    levels: Vec<Level>,
    opaque: bool,
    dpi: Option<f64>,
    georeference: Option<Georeference>,
    file_length: u64,
}

#[derive(Default)]
struct Level {
    size: UVec2,
    tile_offsets: Vec<u64>,
    tile_lengths: Vec<u32>,
    /// Rows of an overview that do not yet make a strip.
    held: Vec<u8>,
}

impl Level {
    fn is_whole(&self) -> bool {
        self.tile_offsets.len() == self.size.map(|side| side.div_ceil(TILE_SIDE as u32)).element_product() as usize
    }
}

impl Tiff {
    pub fn start(size: UVec2, options: &StillOptions, output: &mut Output) -> io::Result<Self> {
        output.write_all(&[0; HEADER_ROOM])?;
        Ok(Self {
            levels: overview::sizes(size).map(|size| Level { size, ..Level::default() }).collect(),
            opaque: options.opaque,
            dpi: options.dpi,
            georeference: options.georeference.clone(),
            file_length: HEADER_ROOM as u64,
        })
    }

    fn channels(&self) -> usize {
        if self.opaque { 3 } else { 4 }
    }

    fn compress_tile(
        &self,
        strip: &[u8],
        strip_width: usize,
        column: usize,
        differences: &mut Vec<u8>,
    ) -> io::Result<Vec<u8>> {
        let (channels, left) = (self.channels(), column * TILE_SIDE);
        let width = TILE_SIDE.min(strip_width - left);
        let rows = strip.chunks_exact(strip_width * 4).map(|row| &row[left * 4..][..width * 4]);
        // A tile is whole even where it overhangs the image.
        differences.clear();
        differences.resize(TILE_SIDE * TILE_SIDE * channels, 0);
        let mut rgb = [0; TILE_SIDE * 3];
        for (mut row, line) in rows.clone().zip(differences.chunks_exact_mut(TILE_SIDE * channels)) {
            if self.opaque {
                drop_alpha(row, &mut rgb[..width * 3]);
                row = &rgb[..width * 3];
            }
            line[..channels].copy_from_slice(&row[..channels]);
            for ((difference, value), before) in line[channels..].iter_mut().zip(&row[channels..]).zip(row) {
                *difference = value.wrapping_sub(*before);
            }
        }
        let content = if is_continuous_tone(rows) { Content::Residuals } else { Content::Repeats };
        Ok(ZlibStream::join(&[Piece::compress(differences, content)?]))
    }

    /// Writes a row of one level's tiles, and those of the next level that it completes.
    fn write_strip(&mut self, index: usize, strip: &[u8], output: &mut Output) -> io::Result<()> {
        let width = self.levels[index].size.x as usize;
        let tiles: Vec<_> = (0..width.div_ceil(TILE_SIDE))
            .into_par_iter()
            .map_init(Vec::new, |scratch, column| self.compress_tile(strip, width, column, scratch))
            .collect::<io::Result<_>>()?;
        let level = &mut self.levels[index];
        for tile in tiles {
            output.write_all(&tile)?;
            level.tile_offsets.push(self.file_length);
            level.tile_lengths.push(tile.len() as u32);
            self.file_length += tile.len() as u64;
        }
        let is_last = level.is_whole();
        let Some(next) = self.levels.get_mut(index + 1) else { return Ok(()) };
        overview::append_halved(strip, width, &mut next.held);
        if is_last || next.held.len() == TILE_SIDE * next.size.x as usize * 4 {
            let mut held = std::mem::take(&mut next.held);
            self.write_strip(index + 1, &held, output)?;
            held.clear();
            self.levels[index + 1].held = held;
        }
        Ok(())
    }

    fn directories(&self, variant: Variant) -> Vec<Vec<Field>> {
        (0..self.levels.len()).map(|index| self.fields(index, variant)).collect()
    }

    /// In the order of their tags, as TIFF requires.
    fn fields(&self, index: usize, variant: Variant) -> Vec<Field> {
        let (level, is_overview) = (&self.levels[index], index > 0);
        let mut fields = vec![
            Field::longs(256, &[level.size.x]),                // ImageWidth
            Field::longs(257, &[level.size.y]),                // ImageLength
            Field::shorts(258, &[8; 4][..self.channels()]),    // BitsPerSample
            Field::shorts(259, &[8]),                          // Compression: deflate
            Field::shorts(262, &[2]),                          // PhotometricInterpretation: RGB
            Field::shorts(277, &[self.channels() as u16]),     // SamplesPerPixel
            Field::shorts(284, &[1]),                          // PlanarConfiguration: interleaved
            Field::shorts(317, &[2]),                          // Predictor: horizontal differences
            Field::shorts(322, &[TILE_SIDE as u16]),           // TileWidth
            Field::shorts(323, &[TILE_SIDE as u16]),           // TileLength
            Field::offsets(324, &level.tile_offsets, variant), // TileOffsets
            Field::longs(325, &level.tile_lengths),            // TileByteCounts
        ];
        if let Some(dpi) = self.dpi.filter(|_| !is_overview) {
            // XResolution and YResolution, to the inch unless a unit is given.
            fields.splice(6..6, [282, 283].map(|tag| Field::rational(tag, [(100.0 * dpi).round() as u32, 100])));
        }
        if !self.opaque {
            fields.push(Field::shorts(338, &[2])); // ExtraSamples: straight alpha
        }
        if is_overview {
            fields.insert(0, Field::longs(254, &[1])); // NewSubfileType: reduced resolution
        } else {
            fields.extend(self.georeference.iter().flat_map(|place| geokeys::fields(place, level.size)));
        }
        fields
    }

    fn write_directories(&self, variant: Variant, output: &mut Output) -> io::Result<()> {
        variant.end_file(&self.directories(variant), self.file_length, output)
    }
}

impl Encoder for Tiff {
    fn strip_rows(&self) -> usize {
        TILE_SIDE
    }

    fn write(&mut self, strips: &[&[u8]], output: &mut Output) -> io::Result<()> {
        strips.iter().try_for_each(|strip| self.write_strip(0, strip, output))
    }

    fn finish(&mut self, output: &mut Output) -> io::Result<()> {
        self.write_directories(Variant::for_file(self.file_length, &self.directories(Variant::Big)), output)
    }
}

#[cfg(test)]
mod tests {
    use glam::uvec2;
    use tiff_reader::TiffFile;

    use super::*;
    use crate::export::testing::map_like;

    #[test]
    fn both_variants_hold_the_same_pixels() {
        for (variant, size) in [Variant::Classic, Variant::Big].into_iter().flat_map(|variant| {
            [uvec2(3, 3), uvec2(300, 9), uvec2(600, 300), uvec2(8200, 3)].map(|size| (variant, size))
        }) {
            let rgba = map_like(size, false, 5);
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut output = Output::new(file.reopen().unwrap());
            let mut tiff = Tiff::start(size, &StillOptions::default(), &mut output).unwrap();
            tiff.write(&Vec::from_iter(rgba.chunks(TILE_SIDE * size.x as usize * 4)), &mut output).unwrap();
            tiff.write_directories(variant, &mut output).unwrap();
            output.flush().unwrap();
            let read = TiffFile::open(file.path()).unwrap();
            assert_eq!(read.is_bigtiff(), variant == Variant::Big);
            assert!(read.read_image_bytes(0).unwrap() == rgba);
            assert_eq!(read.ifds().len(), if size.x > 8192 { 7 } else { 1 });
        }
    }

    #[test]
    fn a_directory_that_would_pass_four_gibibytes_makes_a_bigtiff() {
        let fields = [vec![Field::longs(325, &[0; 500])], vec![Field::longs(325, &[0; 500])]];
        assert_eq!(Variant::for_file((1 << 32) - 5000, &fields), Variant::Classic);
        assert_eq!(Variant::for_file((1 << 32) - 3000, &fields), Variant::Big);
    }
}
