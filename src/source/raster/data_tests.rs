//! Scales, stacks and contours.

use glam::UVec2;

use super::surface::Surface;
use super::tests::{fixture, whole};
use super::{Levels, Options, contour, open, open_stack};
use crate::source::{Features, Value};

fn lines(features: &Features) -> impl Iterator<Item = (f64, &[[f64; 2]])> {
    features.parts.iter().map(|part| {
        let level = features.table.value(part.feature as usize, 0).as_number().unwrap();
        (level, &features.coordinates[part.range.clone()])
    })
}

#[test]
fn pixels_take_the_colours_of_the_scale() {
    for method in ["continuous", "log", "quantile", "natural", "500,1000"] {
        let options = Options { classify: Some(method.parse().unwrap()), ..Options::default() };
        let raster = open(&[&fixture("data-lerc.tif")], &options).unwrap().remove(0);
        let scale = &raster.ramp().unwrap().scale;
        let colour = |at: u32| scale.of_number((at % 44 + at / 44 * 100).into()).filter(|_| at % 44 >= 17);
        assert_eq!(
            whole(&*raster, 0),
            Vec::from_iter((0..44 * 24).map(|at| colour(at).unwrap_or_default())),
            "{method}"
        );
    }
}

#[test]
fn bands_are_steps_with_one_scale_in_the_stated_units() {
    let steps = open_stack(&fixture("stack.tif"), &Options::default()).unwrap();
    assert_eq!(Vec::from_iter(steps.iter().map(|step| &step.0)), ["Spring & summer", "Band 2"]);
    let ramp = steps[0].1.ramp().unwrap();
    assert_eq!((ramp.scale.linear_range(), ramp.units.as_deref()), (Some([10.0, 53.0]), Some("mm")));
    for (band, value) in [(1, 31.5), (0, 10.0), (1, 31.5)] {
        assert_eq!(Some(whole(&*steps[band].1, 0)[0]), ramp.scale.of_number(value));
    }
    let contours = steps[1].1.contours(&Levels::At(vec![41.5])).unwrap();
    assert!(!contours.parts.is_empty() && contours.coordinates.iter().all(|[lon, _]| *lon == -1.75));
}

#[cfg(feature = "netcdf")]
#[test]
fn times_are_steps() {
    let steps =
        open_stack(&fixture("seasons.nc"), &Options { layer: Some("rain".into()), ..Options::default() }).unwrap();
    let captions = Vec::from_iter(steps.iter().map(|step| &step.0));
    assert_eq!(captions, ["2001-01-01 00:00", "2001-02-01 00:00", "2001-02-01 12:00"]);
    let ramp = steps[2].1.ramp().unwrap();
    assert_eq!((ramp.scale.linear_range(), ramp.title.as_deref()), (Some([100.0, 170.0]), Some("rain")));
    assert_eq!(Some(whole(&*steps[2].1, 0)[0]), ramp.scale.of_number(148.0));
}

#[test]
fn contours_of_a_plane_are_whole_lines_that_stop_at_nodata() {
    let raster = open(&[&fixture("data-sparse.tif")], &Options::default()).unwrap().remove(0);
    let contours = raster.contours(&"500".parse().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(lines(&contours).map(|line| line.0)), [500.0, 1000.0, 1500.0, 2000.0]);
    for (level, line) in lines(&contours) {
        assert_eq!(line.len(), 27);
        for [lon, lat] in line {
            let (x, y) = ((lon + 12.0) * 2.0 - 0.5, (52.0 - lat) * 2.0 - 0.5);
            assert!(x >= 17.0 && (x + 100.0 * y - level).abs() < 1e-9);
        }
    }
    assert_eq!(raster.contours(&Levels::Auto).unwrap().table.value(0, 0), Value::Number(200.0));
    assert!(raster.contours(&Levels::Every(1e-9)).unwrap_err().to_string().contains("wider interval"));
    let picture = open(&[&fixture("rgb-lzw.tif")], &Options::default()).unwrap().remove(0);
    assert!(picture.contours(&Levels::Auto).unwrap_err().to_string().contains("picture"));
    assert!(["auto", "2.5", "0,", "-1,4"].iter().all(|text| text.parse::<Levels>().unwrap().to_string() == *text));
}

#[test]
fn every_contour_of_a_global_grid_closes() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(24, 12).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    let world = super::world_image("world".as_ref(), bytes.get_ref()).unwrap();
    for _ in 0..40 {
        // The first and last rows are low, so no line can end there. Whole values make ties and saddles.
        let values = (0..24 * 12).map(|at| if (24..24 * 11).contains(&at) { random.u8(..5).into() } else { 0.0 });
        let centres = [24, 12].map(|count| (0..count).map(|at| f64::from(at) + 0.5).collect());
        let surface = Surface { values: values.collect(), centres };
        let contours = contour::trace(&*world, &surface, &Levels::Every(0.5)).unwrap();
        assert!(lines(&contours).all(|(_, line)| line.first() == line.last()));
        assert!(lines(&contours).any(|(_, line)| line.windows(2).any(|pair| (pair[0][0] - pair[1][0]).abs() > 300.0)));
    }
}

#[test]
fn a_large_raster_is_reduced_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slope.png");
    image::ImageBuffer::from_fn(5000, 7, |x, _| image::Luma([x as u16])).save(&path).unwrap();
    std::fs::write(path.with_extension("pgw"), "0.01 0 0 -0.01 0 0").unwrap();
    let raster = open(&[&path], &Options::default()).unwrap().remove(0);
    let contours = raster.contours(&Levels::At(vec![4998.0])).unwrap();
    assert_eq!((raster.size(), contours.coordinates.len()), (UVec2::new(5000, 7), 3));
    assert!(contours.coordinates.iter().all(|[lon, _]| (lon - 49.98).abs() < 1e-9), "{:?}", contours.coordinates);
}
