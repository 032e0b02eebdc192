//! Comparing two images within a tolerance, for regression tests.

use std::path::Path;

use glam::UVec2;
use rayon::prelude::*;

use super::pixels::{Pixel, on_white, pixels, premultiply};
use super::{Still, StillOptions, read_image};
use crate::error::{Error, Result};

/// How far two images may differ and still match. The default allows nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerance {
    /// The largest difference in any channel, out of 255, at which two pixels count as equal.
    pub channel: u8,
    /// How many pixels may differ by more.
    pub pixels: u64,
}

/// How two images differ.
#[derive(Clone)]
pub struct Comparison {
    /// Whether the images are alike within the tolerance.
    pub matches: bool,
    /// The size of both images, and of [`picture`](Self::picture).
    pub size: UVec2,
    /// Pixels that differ by more than [`Tolerance::channel`].
    pub differing_pixels: u64,
    /// Pixels that differ, but by no more than [`Tolerance::channel`].
    pub tolerated_pixels: u64,
    /// The largest difference in any channel of any pixel.
    pub largest_difference: u8,
    /// RGBA8: the first image in pale grey, with differing pixels red and tolerated ones yellow.
    pub picture: Vec<u8>,
}

impl Comparison {
    /// The number of pixels in each image.
    pub fn total_pixels(&self) -> u64 {
        u64::from(self.size.x) * u64::from(self.size.y)
    }

    /// Writes the picture of the difference, in the format that the extension of `path` names.
    pub fn save_picture(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut still = Still::create(path.as_ref(), self.size, &StillOptions { opaque: true, ..Default::default() })?;
        still.write_rows(&self.picture)?;
        still.finish()
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (differing, total, largest) = (self.differing_pixels, self.total_pixels(), self.largest_difference);
        write!(formatter, "{differing} of {total} pixels differ; the largest difference is {largest} of 255")
    }
}

/// Leaves the picture out, so that a failed assertion stays readable.
impl std::fmt::Debug for Comparison {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Comparison({self})")
    }
}

/// Compares two images of `size`, each RGBA8 with straight alpha.
///
/// Colours are premultiplied first, so a difference counts only as much as it shows.
pub fn compare(first: &[u8], second: &[u8], size: UVec2, tolerance: Tolerance) -> Result<Comparison> {
    const DIFFERING: Pixel = [230, 0, 30, 255];
    const TOLERATED: Pixel = [255, 215, 80, 255];
    let needed = u128::from(size.x) * u128::from(size.y) * 4;
    if let Some(given) = [first.len(), second.len()].into_iter().find(|&given| given as u128 != needed) {
        return Err(Error::Usage(format!("an image of {}x{} has {needed} bytes, not {given}", size.x, size.y)));
    }
    let differences: Vec<u8> = pixels(first).par_iter().zip(pixels(second)).map(|(&a, &b)| difference(a, b)).collect();
    let count_above = |limit: u8| differences.iter().filter(|&&difference| difference > limit).count() as u64;
    let differing_pixels = count_above(tolerance.channel);
    let marked = pixels(first).par_iter().zip(&differences).map(|(&pixel, &difference)| match difference {
        0 => pale(pixel),
        _ if difference <= tolerance.channel => TOLERATED,
        _ => DIFFERING,
    });
    Ok(Comparison {
        matches: differing_pixels <= tolerance.pixels,
        size,
        differing_pixels,
        tolerated_pixels: count_above(0) - differing_pixels,
        largest_difference: differences.iter().copied().max().unwrap_or(0),
        picture: marked.collect::<Vec<_>>().into_flattened(),
    })
}

/// Compares two image files as [`compare`] does. Images of different sizes are an error.
pub fn compare_files(first: impl AsRef<Path>, second: impl AsRef<Path>, tolerance: Tolerance) -> Result<Comparison> {
    let (first, second) = (first.as_ref(), second.as_ref());
    let (first_image, second_image) = rayon::join(|| read_image(first), || read_image(second));
    let ((size, first_rgba), (second_size, second_rgba)) = (first_image?, second_image?);
    if size != second_size {
        let [wanted, found] = [size, second_size].map(|size| format!("{}x{}", size.x, size.y));
        let cause = format!("it is {found} but {} is {wanted}; make both the same size", first.display());
        return Err(Error::file(second, cause));
    }
    compare(&first_rgba, &second_rgba, size, tolerance)
}

fn difference(a: Pixel, b: Pixel) -> u8 {
    let colours = (0..3).map(|channel| premultiply(a[channel], a[3]).abs_diff(premultiply(b[channel], b[3])));
    colours.fold(a[3].abs_diff(b[3]), u8::max)
}

fn pale(pixel: Pixel) -> Pixel {
    let [red, green, blue, _] = on_white(pixel).map(u16::from);
    let grey = 192 + ((2 * red + 5 * green + blue) / 32) as u8;
    [grey, grey, grey, 255]
}

#[cfg(test)]
mod tests {
    use glam::uvec2;

    use super::*;

    const FIRST: [Pixel; 4] = [[9, 9, 9, 255], [255, 0, 0, 0], [100, 0, 0, 255], [0, 0, 0, 255]];
    const SECOND: [Pixel; 4] = [[9, 9, 9, 255], [0, 255, 0, 0], [102, 0, 0, 255], [0, 0, 0, 200]];

    fn compared(channel: u8, pixels: u64) -> Comparison {
        compare(FIRST.as_flattened(), SECOND.as_flattened(), uvec2(2, 2), Tolerance { channel, pixels }).unwrap()
    }

    #[test]
    fn hidden_colour_does_not_count_and_alpha_does() {
        let comparison = compared(2, 0);
        assert_eq!((comparison.differing_pixels, comparison.tolerated_pixels), (1, 1));
        assert_eq!(comparison.largest_difference, 55);
        let is_grey = Vec::from_iter(pixels(&comparison.picture).iter().map(|pixel| pixel[0] == pixel[2]));
        assert_eq!(is_grey, [true, true, false, false]);
    }

    #[test]
    fn both_limits_are_inclusive() {
        let verdicts = [(2, 0), (2, 1), (1, 1), (55, 0), (54, 0)].map(|(a, b)| compared(a, b).matches);
        assert_eq!(verdicts, [false, true, false, true, false]);
    }

    #[test]
    fn files_are_compared_across_formats_but_not_across_sizes() {
        let folder = tempfile::tempdir().unwrap();
        let [png, tiff, wide, text] = ["a.png", "b.tif", "c.png", "d.png"].map(|name| folder.path().join(name));
        let comparison = compared(0, 0);
        comparison.save_picture(&png).unwrap();
        comparison.save_picture(&tiff).unwrap();
        Comparison { size: uvec2(4, 1), ..comparison }.save_picture(&wide).unwrap();
        std::fs::write(&text, "not a picture").unwrap();
        let exact = Tolerance::default();
        assert!(compare_files(&png, &tiff, exact).unwrap().matches);
        assert!(compare_files(&png, &wide, exact).unwrap_err().to_string().contains("4x1"));
        assert!(matches!(compare_files(&png, &text, exact), Err(Error::File { path, .. }) if path == text));
        assert!(compare(&[0; 4], &[0; 8], uvec2(1, 1), exact).is_err());
    }
}
