//! GeoTIFF of 32-bit measurements, band by band, whose tiles are compressed apart and arrive in any order.

use std::io::{self, Read, Write};
use std::path::Path;

use glam::{DAffine2, UVec2};
use quick_xml::escape::escape;

use super::directory::{Field, HEADER_ROOM, Variant};
use super::geokeys;
use crate::Result;
use crate::error::InFile;
use crate::export::deflate::{Content, Piece, ZlibStream};
use crate::projection::crs::Crs;
use crate::source::raster::GeoKeys;
use crate::storage::WholeFile;

/// The shape, meaning and place of a file's pixels.
pub(crate) struct FloatLayout<'a> {
    pub size: UVec2,
    /// Each side is a multiple of 16.
    pub tile: UVec2,
    /// The name of each band, and its units.
    pub bands: &'a [(String, Option<String>)],
    pub transform: DAffine2,
    /// With the keys that name it, if they are at hand.
    pub system: (&'a Crs, Option<&'a GeoKeys>),
}

/// A file being written. It appears on [`finish`](Self::finish), and NaN is its nodata.
pub(crate) struct FloatTiff<'a> {
    layout: FloatLayout<'a>,
    output: WholeFile,
    offsets: Vec<u64>,
    lengths: Vec<u32>,
    file_length: u64,
}

impl<'a> FloatTiff<'a> {
    /// Compresses one band of a tile, given those of its rows that lie in the image.
    pub fn compress<'r>(tile: UVec2, rows: impl Iterator<Item = &'r [f32]>) -> io::Result<Vec<u8>> {
        let width = tile.x as usize;
        let (mut differences, mut bytes) = (vec![0; 4 * width * tile.y as usize], vec![0_u8; 4 * width]);
        // The floating-point predictor: each row as all its first bytes, all its second and so on, in differences.
        for (row, line) in rows.zip(differences.chunks_exact_mut(4 * width)) {
            for (shift, plane) in [24, 16, 8, 0].into_iter().zip(bytes.chunks_exact_mut(width)) {
                plane.iter_mut().zip(row).for_each(|(byte, value)| *byte = (value.to_bits() >> shift) as u8);
            }
            line[0] = bytes[0];
            for ((difference, byte), before) in line[1..].iter_mut().zip(&bytes[1..]).zip(&bytes) {
                *difference = byte.wrapping_sub(*before);
            }
        }
        Ok(ZlibStream::join(&[Piece::compress(&differences, Content::Residuals)?]))
    }

    pub fn create(path: &Path, layout: FloatLayout<'a>) -> Result<Self> {
        let mut output = WholeFile::create(path)?;
        output.file().write_all(&[0; HEADER_ROOM]).in_file(path)?;
        let count = layout.tiles().iter().product::<usize>() * layout.bands.len();
        Ok(Self { layout, output, offsets: vec![0; count], lengths: vec![0; count], file_length: HEADER_ROOM as u64 })
    }

    /// Adds compressed tiles that follow one another in `bytes`, each given by its band, its first pixel and its length.
    pub fn append(&mut self, tiles: impl Iterator<Item = (usize, UVec2, u32)>, mut bytes: impl Read) -> Result<()> {
        let ([columns, rows], start) = (self.layout.tiles(), self.file_length);
        for (band, origin, length) in tiles {
            let [column, row] = (origin / self.layout.tile).to_array().map(|at| at as usize);
            let index = (band * rows + row) * columns + column;
            (self.offsets[index], self.lengths[index]) = (self.file_length, length);
            self.file_length += u64::from(length);
        }
        match io::copy(&mut bytes, self.output.file()).in_file(self.output.destination())? {
            copied if copied == self.file_length - start => Ok(()),
            _ => Err("a part of it was changed meanwhile; run the command again").in_file(self.output.destination()),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let variant = Variant::for_file(self.file_length, &[self.fields(Variant::Big)]);
        let fields = self.fields(variant);
        variant.end_file(&[fields], self.file_length, self.output.file()).in_file(self.output.destination())?;
        self.output.commit()
    }

    /// In the order of their tags.
    fn fields(&self, variant: Variant) -> Vec<Field> {
        let FloatLayout { size, tile, bands, transform, system } = self.layout;
        let each = |value: u16| vec![value; bands.len()];
        let mut fields = vec![
            Field::longs(256, &[size.x]),                // ImageWidth
            Field::longs(257, &[size.y]),                // ImageLength
            Field::shorts(258, &each(32)),               // BitsPerSample
            Field::shorts(259, &[8]),                    // Compression: deflate
            Field::shorts(262, &[1]),                    // PhotometricInterpretation: grey
            Field::shorts(277, &[bands.len() as u16]),   // SamplesPerPixel
            Field::shorts(284, &[2]),                    // PlanarConfiguration: band by band
            Field::shorts(317, &[3]),                    // Predictor: floating point
            Field::longs(322, &[tile.x]),                // TileWidth
            Field::longs(323, &[tile.y]),                // TileLength
            Field::offsets(324, &self.offsets, variant), // TileOffsets
            Field::longs(325, &self.lengths),            // TileByteCounts
        ];
        fields.extend((bands.len() > 1).then(|| Field::shorts(338, &each(0)[1..]))); // ExtraSamples: unspecified
        fields.push(Field::shorts(339, &each(3))); // SampleFormat: floating point
        fields.extend(geokeys::of_grid(transform, system));
        fields.extend([Field::ascii(42112, &gdal_metadata(bands)), Field::ascii(42113, "nan")]);
        fields
    }
}

impl FloatLayout<'_> {
    /// Columns and rows of them.
    fn tiles(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.size[axis].div_ceil(self.tile[axis]) as usize)
    }
}

fn gdal_metadata(bands: &[(String, Option<String>)]) -> String {
    let items = bands.iter().enumerate().flat_map(|(band, (name, units))| {
        let texts = [("description", Some(name)), ("unittype", units.as_ref())];
        texts.into_iter().filter_map(move |(role, text)| {
            // GDAL unescapes the text once more than XML needs.
            let text = escape(escape(text?.replace(char::is_control, " ")));
            Some(format!(r#"<Item name="{}" sample="{band}" role="{role}">{text}</Item>"#, role.to_uppercase()))
        })
    });
    format!("<GDALMetadata>{}</GDALMetadata>", items.collect::<String>())
}
