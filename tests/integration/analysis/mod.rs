//! `terrella count` and `terrella trend`, and the rasters that their tests are made of.

mod points;
mod regions;
mod stacks;
mod tiles;
mod trends;
mod zonal;

use serde_json::{Value, json};
use tiff_reader::TiffFile;

use crate::support::Folder;

const NODATA: f64 = -9999.0;

/// An uncompressed GeoTIFF, whose nodata is [`NODATA`].
#[derive(Clone)]
struct Tiff {
    size: [usize; 2],
    /// The west and north edges, and the side of a pixel.
    place: [f64; 3],
    epsg: u16,
    /// Their side; without it there are strips of one row.
    tiles: Option<usize>,
    is_planar: bool,
    /// Its samples are i16, and not f64.
    is_narrow: bool,
    descriptions: Vec<String>,
}

impl Tiff {
    fn new(size: [usize; 2], place: [f64; 3]) -> Self {
        Self { size, place, epsg: 4326, tiles: None, is_planar: false, is_narrow: false, descriptions: Vec::new() }
    }

    /// `value` is given a band, a column and a row.
    fn write(&self, folder: &Folder, name: &str, bands: usize, value: impl Fn(usize, usize, usize) -> f64) {
        let ([width, height], [west, north, pixel]) = (self.size, self.place);
        let [across, down] = self.tiles.map_or([width, 1], |side| [side; 2]);
        let planes = if self.is_planar {
            Vec::from_iter((0..bands).map(|band| band..band + 1))
        } else {
            Vec::from([0..bands; 1])
        };
        let (mut file, mut offsets) = (b"II\x2a\0\0\0\0\0".to_vec(), Vec::new());
        for plane in &planes {
            for (top, left) in
                (0..height).step_by(down).flat_map(|top| (0..width).step_by(across).map(move |left| (top, left)))
            {
                offsets.push(file.len() as u32);
                for (x, y) in (0..across * down).map(|at| (left + at % across, top + at / across)) {
                    let sample = |band| if x < width && y < height { value(band, x, y) } else { 0.0 };
                    plane.clone().map(sample).for_each(|sample| match self.is_narrow {
                        true => file.extend_from_slice(&(sample as i16).to_le_bytes()),
                        false => file.extend_from_slice(&sample.to_le_bytes()),
                    });
                }
            }
        }
        let shorts = |values: &[u16]| (3_u16, values.len(), bytemuck::cast_slice::<_, u8>(values).to_vec());
        let longs = |values: &[u32]| (4, values.len(), bytemuck::cast_slice(values).to_vec());
        let doubles = |values: &[f64]| (12, values.len(), bytemuck::cast_slice(values).to_vec());
        let text = |text: String| (2, text.len() + 1, format!("{text}\0").into_bytes());
        let (bytes, format) = if self.is_narrow { (2, 2) } else { (8, 3) };
        let lengths = longs(&vec![(usize::from(bytes) * across * down * planes[0].len()) as u32; offsets.len()]);
        let (model, key) = if self.epsg == 4326 { (2, 2048) } else { (1, 3072) };
        let item =
            |(band, text)| format!(r#"<Item name="DESCRIPTION" sample="{band}" role="description">{text}</Item>"#);
        let items = String::from_iter(self.descriptions.iter().enumerate().map(item));
        let mut fields = vec![
            (256_u16, longs(&[width as u32])),
            (257, longs(&[height as u32])),
            (258, shorts(&vec![8 * bytes; bands])),
            (262, shorts(&[1])),
            (277, shorts(&[bands as u16])),
            (284, shorts(&[1 + u16::from(self.is_planar)])),
            (339, shorts(&vec![format; bands])),
            (33550, doubles(&[pixel, pixel, 0.0])),
            (33922, doubles(&[0.0, 0.0, 0.0, west, north, 0.0])),
            (34735, shorts(&[1, 1, 0, 2, 1024, 0, 1, model, key, 0, 1, self.epsg])),
            (42112, text(format!("<GDALMetadata>{items}</GDALMetadata>"))),
            (42113, text(NODATA.to_string())),
        ];
        fields.extend((bands > 1).then(|| (338, shorts(&vec![0; bands - 1]))));
        match self.tiles.map(|side| longs(&[side as u32])) {
            Some(side) => fields.extend([(322, side.clone()), (323, side), (324, longs(&offsets)), (325, lengths)]),
            None => fields.extend([(273, longs(&offsets)), (278, longs(&[1])), (279, lengths)]),
        }
        fields.sort();
        let mut directory = (fields.len() as u16).to_le_bytes().to_vec();
        for (tag, (kind, count, mut bytes)) in fields {
            if bytes.len() > 4 {
                let start = (file.len() as u32).to_le_bytes().to_vec();
                file.extend(std::mem::replace(&mut bytes, start));
                file.resize(file.len().next_multiple_of(2), 0);
            }
            bytes.resize(4, 0);
            directory
                .extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(count as u32).to_le_bytes(), &bytes].concat());
        }
        let start = (file.len() as u32).to_le_bytes();
        file[4..8].copy_from_slice(&start);
        folder.write(name, [file, directory, vec![0; 4]].concat());
    }
}

/// Each band of an output, row by row, as another library reads it.
fn bands(folder: &Folder, name: &str) -> Vec<Vec<f32>> {
    let file = TiffFile::open(folder.path(name)).unwrap();
    let count = file.ifd(0).unwrap().raster_layout().unwrap().samples_per_pixel;
    (0..count).map(|band| file.read_band::<f32>(0, band).unwrap().into_iter().collect()).collect()
}

/// Features, each with a `name`.
fn named(features: impl IntoIterator<Item = (impl serde::Serialize, Value)>) -> String {
    let feature = |(name, shape)| json!({ "type": "Feature", "properties": { "name": name }, "geometry": shape });
    json!({ "type": "FeatureCollection", "features": Vec::from_iter(features.into_iter().map(feature)) }).to_string()
}

fn points(places: impl IntoIterator<Item = [f64; 2]>) -> String {
    format!("lon,lat\n{}", String::from_iter(places.into_iter().map(|[lon, lat]| format!("{lon},{lat}\n"))))
}

/// The lines that a command prints.
fn printed(folder: &Folder, arguments: &str) -> Vec<String> {
    String::from_utf8(folder.ok(arguments)).unwrap().lines().map(String::from).collect()
}
