//! The files come from `tests/fixtures/raster/make.py`, whose patterns are computed again here.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec2, UVec2, dvec2, uvec2};

use super::{Options, Raster, Resample, Window, describe, level_size, open, reads, world_image};
use crate::source::tiles;

const CLEAR: [u8; 4] = [0; 4];

pub(super) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/raster").join(name)
}

fn opened(path: &Path, options: &Options) -> Arc<dyn Raster> {
    open(&[path], options).unwrap().remove(0)
}

fn plain(name: &str) -> Arc<dyn Raster> {
    opened(&fixture(name), &Options::default())
}

fn refusal(paths: &[&Path], options: &Options) -> String {
    open(paths, options).err().expect("it opened").to_string()
}

pub(super) fn whole(raster: &dyn Raster, level: u32) -> Vec<[u8; 4]> {
    raster.read(Window { level, origin: UVec2::ZERO, size: level_size(raster.size(), level) }).unwrap()
}

fn pattern(colour: impl Fn(u32, u32) -> [u8; 4]) -> Vec<[u8; 4]> {
    (0..24 * 44).map(|index| colour(index % 44, index / 44)).collect()
}

fn rgb(x: u32, y: u32) -> [u8; 4] {
    [x * 5 + 1, y * 10 + 1, (x + y) * 3 + 1, 255].map(|value| value as u8)
}

fn holed(x: u32, y: u32) -> [u8; 4] {
    if x < 17 { CLEAR } else { rgb(x, y) }
}

fn assert_placed(name: &str, raster: &dyn Raster) {
    assert_eq!(raster.bounds(), [-12.0, 40.0, 10.0, 52.0], "{name}");
    assert_eq!(raster.place_of(dvec2(2.0, 4.0)), Some(dvec2(-11.0, 50.0)), "{name}");
}

fn png(size: UVec2, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::RgbaImage::from_fn(size.x, size.y, |x, y| image::Rgba(pixel(x, y)));
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn bands_that_are_stored_apart_are_chosen_as_others_are() {
    let picture = Options { bands: Some([5, 3, 1]), range: Some([0.0, 255.0]), ..Options::default() };
    assert_eq!(whole(&*opened(&fixture("five-by-band.tif"), &picture), 0), pattern(rgb));
    let files = ["five-by-band.tif", "five-by-pixel.tif"].map(fixture);
    for band in [None, Some(2), Some(4)] {
        let [apart, together] = files.each_ref().map(|file| opened(file, &Options { band, ..Options::default() }));
        assert_eq!((whole(&*apart, 0), apart.ramp()), (whole(&*together, 0), together.ramp()));
    }
    let [apart, together] = files.map(|file| {
        let steps = super::open_stack(&file, &Options::default()).unwrap();
        Vec::from_iter(steps.iter().map(|(caption, step)| (caption.clone(), whole(&**step, 0))))
    });
    assert!(apart == together && apart.len() == 5 && apart[0].1 != apart[1].1);
}

#[test]
fn every_layout_gives_the_same_pixels_in_the_same_place() {
    let full = ["rgb-lzw.tif", "rgb-bigtiff.tif", "rgb-planes.tif", "rgb-16.tif", "rgb-point.tif", "rgb.png"];
    let with_holes = ["holed-alpha.tif", "holed-nodata.tif", "holed-mask.tif", "holed-planes.tif", "holed.webp"];
    for (names, expected) in [(&full[..], pattern(rgb)), (&with_holes, pattern(holed))] {
        for name in names {
            assert_eq!(whole(&*plain(name), 0), expected, "{name}");
            assert_placed(name, &*plain(name));
        }
    }
    for name in ["lossy.tif", "photo.jpg"] {
        let (found, expected) = (whole(&*plain(name), 0), pattern(rgb));
        let worst = found.as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max();
        // Halved chroma rings where a tile's padding begins.
        assert!(worst < Some(32), "{name}: {worst:?}");
        assert_placed(name, &*plain(name));
    }
}

#[test]
fn any_window_is_the_mean_of_its_pixels() {
    let mut random = fastrand::Rng::with_seed(4);
    for name in ["holed-alpha.tif", "holed-nodata.tif", "holed-mask.tif", "holed.webp"] {
        let raster = plain(name);
        for _ in 0..60 {
            let level = random.u32(0..8);
            let limit = level_size(raster.size(), level);
            let origin = uvec2(random.u32(0..limit.x), random.u32(0..limit.y));
            let size = uvec2(random.u32(1..=limit.x - origin.x), random.u32(1..=limit.y - origin.y));
            let mean = |index: u32| {
                let start = (origin + uvec2(index % size.x, index / size.x)) << level;
                let end = (start + (1 << level)).min(raster.size());
                let block: Vec<_> = (start.y..end.y).flat_map(|y| (start.x..end.x).map(move |x| holed(x, y))).collect();
                let sum = |channel: usize| block.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>();
                std::array::from_fn(|channel| (sum(channel) / block.len() as f64).round() as u8)
            };
            let (window, expected) = (Window { level, origin, size }, Vec::from_iter((0..size.x * size.y).map(mean)));
            assert_eq!(raster.read(window).unwrap(), expected, "{name}: {window:?}");
        }
    }
}

#[test]
fn measurements_get_a_ramp_over_their_range() {
    for name in ["data-sparse.tif", "data-lerc.tif", "data.nc"] {
        if name.ends_with(".nc") && !cfg!(feature = "netcdf") {
            assert!(refusal(&[&fixture(name)], &Options::default()).contains("--features netcdf"));
            continue;
        }
        let raster = plain(name);
        let ramp = &raster.ramp().unwrap().scale;
        assert_eq!((ramp.linear_range(), ramp.colours()[0]), (Some([17.0, 2343.0]), [0x44, 0x01, 0x54, 255]), "{name}");
        let colour = |value: u32| ramp.colours()[(f64::from(value - 17) * (254.0 / 2326.0)).round_ties_even() as usize];
        assert_eq!(whole(&*raster, 0), pattern(|x, y| if x < 17 { CLEAR } else { colour(x + 100 * y) }), "{name}");
        assert_placed(name, &*raster);
    }
}

#[test]
fn options_choose_bands_range_and_nodata() {
    let read = |options| whole(&*opened(&fixture("rgb-lzw.tif"), &options), 0);
    let reversed = |x, y| [rgb(x, y)[2], rgb(x, y)[1], rgb(x, y)[0], 255];
    assert_eq!(read(Options { bands: Some([3, 2, 1]), ..Options::default() }), pattern(reversed));
    assert_eq!(read(Options { nodata: Some(1.0), ..Options::default() })[..2], [CLEAR, rgb(1, 0)]);
    let ramp =
        Options { band: Some(1), range: Some([1.0, 6.0]), palette: Some("Greys-r".into()), ..Options::default() };
    assert_eq!(read(ramp)[..3], [[0, 0, 0, 255], [255; 4], [255; 4]]);

    let refused = |options| refusal(&[&fixture("rgb-lzw.tif")], &options);
    assert!(refused(Options { band: Some(4), ..Options::default() }).contains("1 to 3"));
    assert!(
        refused(Options { band: Some(1), palette: Some("virdis".into()), ..Options::default() })
            .contains("mean `viridis`")
    );
}

#[test]
fn a_mosaic_has_one_range() {
    let rasters = open(&[&fixture("data-lerc.tif"), &fixture("dateline.tif")], &Options::default()).unwrap();
    assert_eq!(rasters[0].ramp(), rasters[1].ramp());
    assert_eq!(rasters[0].ramp().unwrap().scale.linear_range(), Some([0.0, 2343.0]));
}

#[test]
fn a_mosaic_may_have_more_files_than_stay_open() {
    let path = fixture("rgb-bigtiff.tif");
    for raster in open(&[path.as_path(); 50], &Options::default()).unwrap() {
        assert_eq!(whole(&*raster, 0), pattern(rgb));
    }
}

#[test]
fn classes_are_never_blended_unless_asked() {
    let palette = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    let raster = plain("classes.tif");
    assert!(raster.is_categorical());
    assert_eq!(whole(&*raster, 0), pattern(|x, _| palette[x as usize % 3]));
    assert_eq!(whole(&*raster, 1)[..3], [palette[1], palette[0], palette[2]]);
    let blended =
        opened(&fixture("classes.tif"), &Options { resample: Some(Resample::Bilinear), ..Options::default() });
    assert_eq!(whole(&*blended, 1)[0], [128, 128, 0, 255]);
}

#[test]
fn coarse_levels_come_from_overviews() {
    let raster = plain("overviews.tif");
    assert_eq!(whole(&*raster, 0), pattern(rgb));
    assert_eq!(whole(&*raster, 1), [[7, 7, 7, 255]; 22 * 12]);
    assert_eq!(whole(&*raster, 3), [[7, 7, 7, 255]; 6 * 3]);
}

#[test]
fn south_up_rows_and_longitudes_beyond_180_land_in_the_same_place() {
    let (usual, turned) = (plain("data-lerc.tif"), plain("south-up.tif"));
    let colour = |raster: &dyn Raster| {
        let origin = raster.pixel_of(dvec2(5.2, 43.3)).unwrap().as_uvec2();
        raster.read(Window { level: 0, origin, size: UVec2::ONE }).unwrap()
    };
    assert_eq!((colour(&*turned), turned.bounds()), (colour(&*usual), usual.bounds()));
}

#[test]
fn projected_files_lie_where_proj_puts_them() {
    for line in fs::read_to_string(fixture("corners.tsv")).unwrap().lines() {
        let (name, numbers) = line.split_once('\t').unwrap();
        let numbers: Vec<f64> = numbers.split('\t').map(|number| number.parse().unwrap()).collect();
        let (raster, pixel, place) = (plain(name), DVec2::from_slice(&numbers), DVec2::from_slice(&numbers[2..]));
        assert!(raster.place_of(pixel).unwrap().abs_diff_eq(place, 2e-5), "{line}: {:?}", raster.place_of(pixel));
        assert!(raster.pixel_of(place).unwrap().abs_diff_eq(pixel, 1e-3), "{line}: {:?}", raster.pixel_of(place));
        assert!(raster.degrees_from_pixels().is_none());
    }
}

#[test]
fn bounds_cross_the_dateline_hold_a_pole_and_end_at_a_horizon() {
    for [west, _, east, _] in [plain("dateline.tif").bounds(), plain("mercator.tif").bounds()] {
        assert!(west > 170.0 && east < -140.0, "{west} to {east}");
    }
    assert_eq!(plain("polar.tif").bounds()[..3], [-180.0, -90.0, 180.0]);
    let disc = plain("disc.tif");
    assert_eq!(disc.bounds().map(f64::round), [-156.0, -81.0, 6.0, 81.0]);
    assert_eq!((disc.place_of(DVec2::ZERO), disc.pixel_of(dvec2(105.0, 10.0))), (None, None));
}

#[test]
fn only_a_lone_image_of_two_to_one_is_the_world() {
    let wide = world_image(Path::new("wide"), &png(uvec2(8, 4), |_, _| [200, 100, 0, 128])).unwrap();
    assert_eq!((wide.bounds(), whole(&*wide, 2)), ([-180.0, -90.0, 180.0, 90.0], vec![[100, 50, 0, 128]; 2]));

    let folder = tempfile::tempdir().unwrap();
    let [world, square] = ["world.png", "square.PNG"].map(|name| folder.path().join(name));
    fs::write(&world, png(uvec2(8, 4), rgb)).unwrap();
    fs::write(&square, png(uvec2(4, 4), rgb)).unwrap();
    assert!(refusal(&[&fixture("rgb.png"), &world], &Options::default()).contains("mosaic"));
    assert!(refusal(&[&square], &Options::default()).contains("2:1"));

    fs::write(folder.path().join("square.PGW"), "10\r\n0\r\n0\r\n-10\r\n500005\r\n-5\r\n").unwrap();
    assert!(refusal(&[&square], &Options::default()).contains("square.prj or give --crs"));
    fs::write(folder.path().join("square.prj"), "EPSG:32631").unwrap();
    assert!(opened(&square, &Options::default()).place_of(DVec2::ZERO).unwrap().abs_diff_eq(dvec2(3.0, 0.0), 1e-9));
}

#[test]
fn an_image_may_be_wider_than_any_texture() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("strip.png");
    fs::write(&path, png(uvec2(70_000, 2), |x, _| [(x >> 9) as u8, 0, 0, 255])).unwrap();
    fs::write(path.with_extension("wld"), "0.001 0 0 -0.001 0 0").unwrap();
    assert_eq!(whole(&*opened(&path, &Options::default()), 9), Vec::from_iter((0..137).map(|red| [red, 0, 0, 255])));
}

#[cfg(feature = "netcdf")]
#[test]
fn windows_of_a_wide_image_are_right_in_any_order() {
    let pixel = |x: u32, y: u32| [x as u8, (x >> 8) as u8, y as u8, 255];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.png");
    fs::write(&path, png(uvec2(17_000, 300), pixel)).unwrap();
    fs::write(path.with_extension("pgw"), "0.01\n0\n0\n-0.01\n0\n0\n").unwrap();
    let raster = opened(&path, &Options::default());
    for origin in [uvec2(16_700, 250), uvec2(0, 0), uvec2(8_000, 230), uvec2(5_400, 1)] {
        let expected: Vec<_> =
            (0..300 * 50).map(|index| pixel(origin.x + index % 300, origin.y + index / 300)).collect();
        assert!(raster.read(Window { level: 0, origin, size: uvec2(300, 50) }).unwrap() == expected, "{origin}");
    }
}

#[test]
fn netcdf_lists_its_choices_and_unpacks_the_chosen_slice() {
    let path = fixture("seasons.nc");
    let rain = |time: Option<&str>, band| Options {
        layer: Some("rain".into()),
        time: time.map(Into::into),
        band,
        ..Options::default()
    };
    let variables = refusal(&[&path], &Options::default());
    assert!(variables.contains("rain") && variables.contains("height"), "{variables}");
    assert!(refusal(&[&path], &rain(None, None)).contains("2001-01-01, 2001-02-01, 2001-02-01T12:00:00"));
    assert!(refusal(&[&path], &rain(Some("2001-02"), None)).contains("several"));
    assert_eq!(describe(&path, &rain(None, None)).unwrap().times.len(), 3);

    for options in [rain(Some("2001-02-01"), None), rain(None, Some(2))] {
        let raster = opened(&path, &options);
        let (ramp, pixels) = (&raster.ramp().unwrap().scale, whole(&*raster, 0));
        assert_eq!((raster.size(), ramp.linear_range()), (uvec2(4, 3), Some([124.0, 146.0])));
        assert_eq!([pixels[0], pixels[4], pixels[11]], [ramp.colours()[0], CLEAR, ramp.colours()[254]]);
        // Rows end at -90, -30, 10 and 30.
        assert_eq!(raster.pixel_of(dvec2(-45.0, 20.0)), Some(dvec2(3.5, 2.5)));
        assert_eq!(raster.place_of(dvec2(1.0, 1.5)), Some(dvec2(90.0, -10.0)));
    }
}

#[test]
fn tile_archives_are_one_image_with_overviews() {
    for name in ["colours.mbtiles", "colours.pmtiles"] {
        let raster = plain(name);
        let middle = raster.read(Window { level: 0, origin: UVec2::splat(7), size: UVec2::splat(2) }).unwrap();
        assert_eq!(middle, [[255, 0, 0, 255], CLEAR, [0, 255, 0, 255], [0, 0, 255, 255]], "{name}");
        assert_eq!(whole(&*raster, 2), [[255; 4]; 16], "{name}");
        assert!(raster.place_of(DVec2::ZERO).unwrap().abs_diff_eq(dvec2(-180.0, 85.051_128_78), 1e-6), "{name}");
    }
}

/// Reads a file as the program would.
fn read_fully(path: &Path) -> crate::Result<()> {
    if tiles::holds_vectors(path)? {
        return tiles::read_features(path, None).map(drop);
    }
    let description = describe(path, &Options::default())?;
    let band = description.variables.first().map(|_| description.bands);
    let raster = open(&[path], &Options { layer: description.variables.first().cloned(), band, ..Options::default() })?
        .remove(0);
    raster.read(Window { level: 0, origin: UVec2::ZERO, size: raster.size().min(UVec2::splat(64)) }).map(drop)
}

#[test]
fn damaged_files_are_errors_that_name_the_file() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(5));
    let mut originals: Vec<_> = fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    originals.sort();
    originals.iter().for_each(|path| _ = fs::copy(path, folder.path().join(path.file_name().unwrap())).unwrap());
    originals.retain(|path| reads(path));
    assert!(originals.len() > 25);

    for original in originals {
        let (bytes, path) = (fs::read(&original).unwrap(), folder.path().join(original.file_name().unwrap()));
        let outcome = |bytes: &[u8]| {
            fs::write(&path, bytes).unwrap();
            let error = read_fully(&path).err().map(|error| error.to_string());
            assert!(error.iter().all(|error| error.starts_with(path.to_str().unwrap())), "{error:?}");
            assert!(error.iter().all(|error| !error.contains("gave up")), "{error:?}");
            error
        };
        for length in [0, 9, bytes.len() / 2, bytes.len() * 9 / 10] {
            assert!(outcome(&bytes[..length]).is_some(), "{} passed with {length} bytes", path.display());
        }
        for _ in 0..60 {
            let mut damaged = bytes.clone();
            for _ in 0..random.usize(1..4) {
                let within = if random.bool() { bytes.len() } else { bytes.len().min(400) };
                let any = random.u8(..);
                damaged[random.usize(..within)] = random.choice([0, 1, 127, 255, any, any]).unwrap();
            }
            outcome(&damaged);
        }
    }
}
