//! Made-up data: two years of monthly images of the forest where Peru, Brazil and Bolivia meet, with clouds and
//! spreading clearings, and the fires at their edges.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use terrella::glam::DVec2;
use terrella::image::{GrayAlphaImage, LumaA};

const SIZE: [u32; 2] = [400, 300];
const CORNER: DVec2 = DVec2::new(-71.6, -9.6);
const PIXEL: DVec2 = DVec2::new(0.01, -0.01);
const MONTHS: u32 = 24;

/// Writes the fires and the images, and gives their paths.
pub fn write(folder: &Path) -> Result<(PathBuf, Vec<PathBuf>), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut anywhere = || DVec2::new(random.f64(), random.f64()) * DVec2::from(SIZE.map(f64::from));
    // Each begins in one month and grows from then on.
    let clearings = Vec::from_iter((0..40).map(|index| (anywhere(), 8 + index % 12)));
    let clouds = Vec::from_iter((0..3 * MONTHS).map(|_| anywhere()));
    let radius = |start: u32, month: u32| 5.0 * f64::from((month + 1).saturating_sub(start)).sqrt();

    let (mut images, mut fires) = (Vec::new(), String::from("latitude,longitude,acq_date,confidence\n"));
    for (month, clouds) in (0..MONTHS).zip(clouds.chunks(3)) {
        let date = format!("{}-{:02}-15", 2023 + month / 12, month % 12 + 1);
        let image = GrayAlphaImage::from_fn(SIZE[0], SIZE[1], |x, y| {
            let pixel = DVec2::new(x.into(), y.into());
            let is_cleared = clearings.iter().any(|(middle, start)| pixel.distance(*middle) < radius(*start, month));
            let is_cloudy = clouds.iter().any(|cloud| pixel.distance(*cloud) < 40.0);
            LumaA([if is_cleared { 80 } else { 190 } + random.u8(..30), if is_cloudy { 0 } else { 255 }])
        });
        let (path, first) = (folder.join(format!("ndvi-{date}.png")), CORNER + PIXEL / 2.0);
        image.save(&path)?;
        fs::write(path.with_extension("pgw"), format!("{}\n0\n0\n{}\n{}\n{}\n", PIXEL.x, PIXEL.y, first.x, first.y))?;
        images.push(path);
        for (middle, start) in clearings.iter().filter(|(_, start)| *start <= month).flat_map(|clearing| [clearing; 4])
        {
            let offset = DVec2::from_angle(random.f64() * std::f64::consts::TAU) * 0.9 * radius(*start, month);
            let place = CORNER + (*middle + offset) * PIXEL;
            fires += &format!("{:.4},{:.4},{date},{}\n", place.y, place.x, random.u8(30..=100));
        }
    }
    fs::write(folder.join("fires.csv"), fires)?;
    Ok((folder.join("fires.csv"), images))
}
