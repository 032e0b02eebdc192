//! Pictures and probes for the encoders' tests.

use std::path::Path;

use glam::UVec2;

/// The names in a folder, hidden ones too, in order.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.collect();
    names.sort();
    names
}

/// A picture with `pixel(x, y)` at each place.
pub fn paint(size: UVec2, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Vec<u8> {
    (0..size.x * size.y).flat_map(|index| pixel(index % size.x, index / size.x)).collect()
}

/// Flat patches above a grainy gradient, so that both ways of compressing are used.
pub fn map_like(size: UVec2, opaque: bool, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    paint(size, |x, y| {
        let alpha = if opaque { 255 } else { [255, 128, 0][(x / 40 % 3) as usize] };
        let mut ramp = |along: u32, length: u32| (along * 240 / length) as u8 + random.u8(..4);
        match (y < size.y / 2, (x / 32 + y / 32) % 2) {
            (true, 0) => [166, 206, 227, alpha],
            (true, _) => [232, 220, 181, alpha],
            (false, _) => [ramp(x, size.x), ramp(y, size.y), ramp(x + y, size.x + size.y), alpha],
        }
    })
}

/// The mean absolute difference between the bytes of two pictures of one size.
pub fn mean_error(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}
