//! Conversions of RGBA8 pixels that several encoders need.

/// Red, green, blue and straight alpha.
pub(super) type Pixel = [u8; 4];

/// Views bytes as pixels.
pub(super) fn pixels(rgba: &[u8]) -> &[Pixel] {
    rgba.as_chunks().0
}

/// Copies the colour channels of `rgba` into `rgb`, which has room for as many pixels.
pub(super) fn drop_alpha(rgba: &[u8], rgb: &mut [u8]) {
    // Four pixels at a time as whole words, which is several times faster than moving bytes.
    let (quads, rest) = rgba.as_chunks::<16>();
    let (packed, packed_rest) = rgb.as_chunks_mut::<12>();
    for (quad, packed) in quads.iter().zip(packed) {
        let [a, b, c, d] = bytemuck::cast::<_, [u32; 4]>(*quad).map(|word| u32::from_le(word) & 0xff_ffff);
        *packed = bytemuck::cast([a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8].map(u32::to_le));
    }
    for (pixel, packed) in pixels(rest).iter().zip(packed_rest.as_chunks_mut::<3>().0) {
        packed.copy_from_slice(&pixel[..3]);
    }
}

/// A channel scaled by alpha, rounded to nearest.
pub(super) fn premultiply(channel: u8, alpha: u8) -> u8 {
    ((u16::from(channel) * u16::from(alpha) + 127) / 255) as u8
}

/// The opaque pixel seen when `pixel` lies on white paper.
pub(super) fn on_white([red, green, blue, alpha]: Pixel) -> Pixel {
    let blend = |channel: u8| 255 - premultiply(255 - channel, alpha);
    [blend(red), blend(green), blend(blue), 255]
}

/// The opaque image seen when `rgba` lies on white paper.
pub(super) fn flatten(rgba: &[u8]) -> Vec<u8> {
    pixels(rgba).iter().map(|&pixel| on_white(pixel)).collect::<Vec<_>>().into_flattened()
}

/// Whether pixels look like a photograph, where neighbours often differ slightly, rather than like a drawing, where
/// they are equal or far apart.
pub(super) fn is_continuous_tone<'a>(rows: impl Iterator<Item = &'a [u8]>) -> bool {
    const SLIGHT: u8 = 12;
    let (mut slight_steps, mut steps) = (0, 0);
    for row in rows.step_by(8) {
        for pair in pixels(row).windows(2).step_by(3) {
            let step = (0..4).map(|channel| pair[0][channel].abs_diff(pair[1][channel])).fold(0, u8::max);
            slight_steps += usize::from((1..=SLIGHT).contains(&step));
            steps += 1;
        }
    }
    slight_steps * 10 > steps
}
