use glam::uvec2;

use super::*;
use crate::export::pixels::flatten;
use crate::export::testing::{map_like, mean_error, names_in, paint};

const SIZES: [UVec2; 5] = [uvec2(1, 1), uvec2(1, 70), uvec2(67, 1), uvec2(256, 256), uvec2(701, 333)];

fn encode(name: &str, size: UVec2, rgba: &[u8], options: &StillOptions, band_rows: usize) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut still = Still::create(&path, size, options).unwrap();
    for band in rgba.chunks(band_rows * size.x as usize * 4) {
        still.write_rows(band).unwrap();
        still.write_rows(&[]).unwrap();
    }
    still.finish().unwrap();
    assert_eq!(names_in(folder.path()), [name]);
    std::fs::read(path).unwrap()
}

fn decode(file: &[u8], size: UVec2) -> Vec<u8> {
    let mut copy = tempfile::NamedTempFile::new().unwrap();
    io::Write::write_all(&mut copy, file).unwrap();
    let (found_size, rgba) = crate::export::read_image(copy.path()).unwrap();
    assert_eq!(found_size, size);
    rgba
}

#[test]
fn lossless_formats_return_every_pixel() {
    for name in ["map.png", "MAP.WebP", "map.tif"] {
        for (size, opaque) in SIZES.into_iter().flat_map(|size| [(size, true), (size, false)]) {
            let rgba = map_like(size, opaque, 1);
            let file = encode(name, size, &rgba, &StillOptions { opaque, ..Default::default() }, 50);
            assert!(decode(&file, size) == rgba, "{name} {size} opaque: {opaque}");
        }
    }
}

#[test]
fn jpeg_shows_the_picture_on_white() {
    for (size, quality) in SIZES.into_iter().flat_map(|size| [(size, None), (size, Some(75))]) {
        let rgba = map_like(size, false, 2);
        let file = encode("map.jpg", size, &rgba, &StillOptions { quality, ..Default::default() }, 50);
        let error = mean_error(&decode(&file, size), &flatten(&rgba));
        assert!(error < 3.0, "{size} at {quality:?} is off by {error}");
    }
}

#[test]
fn a_quality_makes_webp_lossy_and_smaller() {
    let size = uvec2(301, 203);
    let rgba = map_like(size, false, 3);
    let lossy = encode("map.webp", size, &rgba, &StillOptions { quality: Some(80), ..Default::default() }, 50);
    assert!(lossy.len() < encode("map.webp", size, &rgba, &StillOptions::default(), 50).len());
    assert!(mean_error(&flatten(&decode(&lossy, size)), &flatten(&rgba)) < 3.0);
}

#[test]
fn lossy_formats_take_noise_at_any_quality_and_size() {
    let mut random = fastrand::Rng::with_seed(8);
    for (name, quality) in ["map.jpg", "map.webp"].into_iter().flat_map(|name| [1, 50, 100].map(|q| (name, Some(q)))) {
        for _ in 0..10 {
            let size = uvec2(random.u32(1..70), random.u32(1..70));
            let rgba = paint(size, |_, _| [0; 4].map(|_| if random.bool() { 255 } else { 0 }));
            let file = encode(name, size, &rgba, &StillOptions { quality, ..Default::default() }, 9);
            assert_eq!(decode(&file, size).len(), rgba.len());
        }
    }
}

#[test]
fn bytes_depend_on_neither_bands_nor_threads() {
    let size = uvec2(701, 533);
    let rgba = map_like(size, false, 4);
    for (extension, _) in Format::EXTENSIONS {
        let files = [(1, 533), (2, 1), (3, 93), (4, 300)].map(|(threads, band_rows)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| encode(&format!("map.{extension}"), size, &rgba, &StillOptions::default(), band_rows))
        });
        assert!(files.iter().all(|file| *file == files[0]), "{extension}");
    }
}

#[test]
fn wrong_calls_are_refused_and_leave_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str, size, quality| {
        Still::create(&folder.path().join(name), size, &StillOptions { quality, ..Default::default() })
    };
    let small = uvec2(2, 2);
    assert!(matches!(create("map.pngg", small, None), Err(Error::Usage(text)) if text.contains("`png`")));
    assert!(matches!(create("map", small, None), Err(Error::Usage(_))));
    assert!(matches!(create("map.png", uvec2(0, 2), None), Err(Error::Usage(_))));
    assert!(matches!(create("map.webp", uvec2(16_384, 2), None), Err(Error::Usage(text)) if text.contains("16382")));
    assert!(matches!(create("map.webp", small, Some(101)), Err(Error::Usage(_))));
    assert!(matches!(create("absent/map.png", small, None), Err(Error::File { .. })));

    let mut still = create("map.png", small, None).unwrap();
    assert!(still.write_rows(&[0; 7]).is_err());
    assert!(still.write_rows(&[0; 24]).is_err());
    still.write_rows(&[0; 8]).unwrap();
    assert!(still.finish().is_err());
    assert!(names_in(folder.path()).is_empty());
}

#[test]
fn each_overview_is_the_mean_of_the_level_above() {
    for (size, opaque) in [(uvec2(8201, 5), false), (uvec2(7, 8449), false), (uvec2(2, 8704), true)] {
        let mut random = fastrand::Rng::with_seed(9);
        let mut alpha = || if opaque { 255 } else { random.choice([0, 90, 255, 255, 255]).unwrap() };
        let rgba = paint(size, |x, y| [(x * 37 + y * 11) as u8, (x * y) as u8, y as u8, alpha()]);
        let options = StillOptions { opaque, ..Default::default() };
        let file = encode("map.tif", size, &rgba, &options, 100);
        assert!(file == encode("map.tif", size, &rgba, &options, 3000));
        let tiff = tiff_reader::TiffFile::from_bytes(file).unwrap();
        let level = |index: usize| {
            let (image, bytes) = (tiff.ifd(index).unwrap(), tiff.read_image_bytes(index).unwrap());
            let pixels = bytes.chunks(image.samples_per_pixel().into());
            let pixels = pixels.map(|pixel| [0, 1, 2, 3].map(|at| f64::from(*pixel.get(at).unwrap_or(&255))));
            (uvec2(image.width(), image.height()), Vec::from_iter(pixels))
        };
        assert_eq!(tiff.ifds().len(), 7);
        for index in 1..7 {
            let ((above, fine), (size, coarse)) = (level(index - 1), level(index));
            assert_eq!(size, (above + 1) / 2);
            for (at, pixel) in (0..).zip(coarse) {
                let square = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|step| {
                    let place = (2 * uvec2(at % size.x, at / size.x) + UVec2::from(step)).min(above - 1);
                    fine[(place.y * above.x + place.x) as usize]
                });
                let alpha: f64 = square.iter().map(|pixel| pixel[3]).sum();
                let colour = |at: usize| square.iter().map(|pixel| pixel[at] * pixel[3]).sum::<f64>() / alpha;
                assert!((pixel[3] - alpha / 4.0).abs() <= 0.5);
                assert!(
                    alpha == 0.0 || (0..3).all(|at| (pixel[at] - colour(at)).abs() <= 0.5),
                    "{square:?}: {pixel:?}"
                );
            }
        }
    }
}

#[test]
fn geotiff_says_where_it_lies() {
    let size = uvec2(40, 10);
    let proj = "+proj=ob_tran +o_proj=robin +o_lat_p=50 +lon_0=20 +R=6371008.8";
    let written = |proj: &str, epsg| {
        let georeference = Some(Georeference { proj: proj.into(), epsg, extent: [-80.0, 10.0, 120.0, 30.0] });
        encode("map.tif", size, &map_like(size, false, 6), &StillOptions { georeference, ..Default::default() }, 3)
    };
    for (proj, epsg) in [("+proj=merc", Some(3857)), ("+proj=longlat", Some(4326)), (proj, None)] {
        let file = geotiff_reader::GeoTiffFile::from_bytes(written(proj, epsg)).unwrap();
        assert_eq!(file.geo_bounds(), Some([-80.0, 10.0, 120.0, 30.0]));
        assert_eq!(file.epsg(), epsg.map(u32::from));
    }
    // ESRI's codes fit 16 bits, but GeoTIFF gives them no meaning.
    let text = String::from_utf8_lossy(&written(proj, Some(54_030))).into_owned();
    assert!(text.contains("ESRI PE String = PROJCS[") && text.contains(&format!(r#"EXTENSION["PROJ4","{proj}"]"#)));
}

#[test]
fn lossy_webp_keeps_its_colour_to_the_last_row_and_column() {
    for (size, opaque) in [([33, 21], true), ([40, 18], true), ([33, 21], false), ([1, 1], false)] {
        let (size, pixel) = (UVec2::from(size), [200, 40, 120, if opaque { 255 } else { 128 }]);
        let options = StillOptions { opaque, quality: Some(90), ..Default::default() };
        let file = encode("map.webp", size, &pixel.repeat(size.element_product() as usize), &options, 50);
        let read = image::load_from_memory(&file).unwrap().into_rgba8();
        assert_eq!(read.dimensions(), size.into());
        assert!(read.iter().zip(pixel.iter().cycle()).all(|(a, b)| a.abs_diff(*b) <= 8), "{size}: {read:?}");
    }
}
