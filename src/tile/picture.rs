//! The pixels of one tile, with straight alpha.

pub(super) type Pixel = [u8; 4];

const CLEAR: Pixel = [0; 4];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Picture {
    Flat(Pixel),
    /// Row by row. They are not all the same.
    Pixels(Vec<Pixel>),
}

impl Picture {
    pub const EMPTY: Self = Self::Flat(CLEAR);

    pub fn new(pixels: Vec<Pixel>) -> Self {
        match pixels.split_first() {
            None => Self::EMPTY,
            Some((first, rest)) if *rest == pixels[..rest.len()] => Self::Flat(*first),
            Some(_) => Self::Pixels(pixels),
        }
    }

    /// Reads what [`Picture::bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.as_chunks().0.to_vec())
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Flat(pixel) => pixel,
            Self::Pixels(pixels) => pixels.as_flattened(),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Flat([.., 0]))
    }

    pub fn pixel(&self, index: usize) -> Pixel {
        match self {
            Self::Flat(pixel) => *pixel,
            Self::Pixels(pixels) => pixels[index],
        }
    }

    /// Lays this on another.
    pub fn over(self, beneath: &Self) -> Self {
        match (self, beneath) {
            (above, _) if beneath.is_empty() => above,
            (above, _) if above.is_empty() => beneath.clone(),
            (Self::Flat(above), Self::Flat(beneath)) => Self::Flat(over(above, *beneath)),
            (Self::Flat(above), Self::Pixels(beneath)) => {
                Self::new(beneath.iter().map(|&pixel| over(above, pixel)).collect())
            }
            (Self::Pixels(mut pixels), _) => {
                pixels.iter_mut().enumerate().for_each(|(index, pixel)| *pixel = over(*pixel, beneath.pixel(index)));
                Self::new(pixels)
            }
        }
    }

    /// The parent of four tiles in reading order. Classes are not blended: the commonest of each four pixels stays.
    pub fn parent(quarters: &[Self], side: usize, has_classes: bool) -> Self {
        if matches!(quarters[0], Self::Flat(_)) && quarters.iter().all(|quarter| *quarter == quarters[0]) {
            return quarters[0].clone();
        }
        let (mut pixels, half) = (Vec::with_capacity(side * side), side / 2);
        for (y, column) in (0..side).flat_map(|y| [(y, 0), (y, 1)]) {
            match &quarters[y / half * 2 + column] {
                Self::Flat(pixel) => pixels.resize(pixels.len() + half, *pixel),
                Self::Pixels(child) => {
                    let (upper, lower) = child[y % half * 2 * side..][..2 * side].split_at(side);
                    let fours =
                        upper.as_chunks().0.iter().zip(lower.as_chunks().0).map(|(&[a, b], &[c, d])| [a, b, c, d]);
                    if has_classes { pixels.extend(fours.map(commonest)) } else { pixels.extend(fours.map(mean)) }
                }
            }
        }
        Self::new(pixels)
    }
}

fn over(above: Pixel, beneath: Pixel) -> Pixel {
    match above[3] {
        0 => beneath,
        u8::MAX => above,
        alpha => weighted([(above, u32::from(alpha) * 255), (beneath, u32::from(beneath[3]) * u32::from(!alpha))], 255),
    }
}

/// Colours are weighted by alpha, so that what is clear leaves no halo.
fn mean(four: [Pixel; 4]) -> Pixel {
    let words = four.map(u32::from_le_bytes);
    if words.iter().fold(u32::MAX, |all, word| all & word) >> 24 != 0xff {
        return weighted(four.map(|pixel| (pixel, pixel[3].into())), 4);
    }
    // Two channels at a time. Halves round to even, or each zoom would be brighter than the last.
    let mean = |shift: u32| {
        let sum: u32 = words.iter().map(|word| word >> shift & 0x00ff_00ff).sum();
        ((sum + 0x0001_0001 + (sum >> 2 & 0x0001_0001)) >> 2 & 0x00ff_00ff) << shift
    };
    (mean(0) | mean(8)).to_le_bytes()
}

/// The mean colour, with the weights' sum over `divisor` as its alpha.
fn weighted<const N: usize>(pixels: [(Pixel, u32); N], divisor: u32) -> Pixel {
    let total: u32 = pixels.iter().map(|(_, weight)| weight).sum();
    let channel = |channel: usize| {
        let sum: u32 = pixels.iter().map(|(pixel, weight)| u32::from(pixel[channel]) * weight).sum();
        ((sum + total / 2) / total) as u8
    };
    match (total + divisor / 2) / divisor {
        0 => CLEAR,
        alpha => [channel(0), channel(1), channel(2), alpha as u8],
    }
}

/// A tie goes to a pixel that shows, and then to the first.
fn commonest(four: [Pixel; 4]) -> Pixel {
    let rank = |pixel: &&Pixel| (four.iter().filter(|other| other == pixel).count(), pixel[3]);
    four.iter().rev().max_by_key(rank).copied().unwrap_or(CLEAR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_is_the_mean_of_premultiplied_pixels() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut drift = 0.0;
        for _ in 0..20_000 {
            let is_opaque = random.bool();
            let mut pixel = || {
                [
                    random.u8(..),
                    random.u8(..),
                    random.u8(..),
                    if is_opaque || random.bool() { 255 } else { random.u8(..9) },
                ]
            };
            let four = [(); 4].map(|()| pixel());
            let alpha: f64 = four.iter().map(|pixel| f64::from(pixel[3])).sum();
            let red = four.iter().map(|pixel| f64::from(pixel[0]) * f64::from(pixel[3])).sum::<f64>() / alpha;
            let found = mean(four).map(f64::from);
            assert!(
                (found[3] - alpha / 4.0).abs() <= 0.5 && (found[3] == 0.0 || (found[0] - red).abs() <= 0.5),
                "{four:?}"
            );
            drift += if is_opaque { found[0] - red } else { 0.0 };
        }
        assert!(drift.abs() < 200.0, "{drift}");
    }

    #[test]
    fn quarters_keep_their_places_and_classes_their_colours() {
        let [red, blue] = [[255, 0, 0, 255], [0, 0, 255, 255]];
        let quarters =
            [Picture::Flat(red), Picture::EMPTY, Picture::new(vec![red, blue, blue, CLEAR]), Picture::Flat(blue)];
        assert_eq!(Picture::parent(&quarters, 2, true), Picture::Pixels(vec![red, CLEAR, blue, blue]));
        assert_eq!(Picture::parent(&quarters, 2, false).pixel(2), [85, 0, 170, 191]);
    }

    #[test]
    fn half_clear_colours_add_up() {
        assert_eq!(over([255, 0, 0, 128], [0, 0, 255, 255]), [128, 0, 127, 255]);
        assert_eq!(over([255, 0, 0, 128], [0, 0, 255, 128]), [170, 0, 85, 192]);
        assert_eq!(over([9, 8, 7, 1], CLEAR), [9, 8, 7, 1]);
    }
}
