// Premultiplied colours, and how the canvas stores them.

// The bits of an encoding.
const STRAIGHT: u32 = 1u;
const BLUE_FIRST: u32 = 2u;

fn over(below: vec4f, above: vec4f) -> vec4f {
    return above + below * (1.0 - above.a);
}

fn encoded(colour: vec4f, encoding: u32) -> u32 {
    let factor = select(1.0, select(0.0, 1.0 / colour.a, colour.a > 0.5 / 255.0), (encoding & STRAIGHT) != 0u);
    let ordered = select(colour.rgb, colour.bgr, (encoding & BLUE_FIRST) != 0u);
    let bytes = vec4u(saturate(vec4f(ordered * factor, colour.a)) * 255.0 + 0.5);
    return bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | (bytes.a << 24u);
}

fn decoded(bytes: u32, encoding: u32) -> vec4f {
    let stored = unpack4x8unorm(bytes);
    let ordered = select(stored.rgb, stored.bgr, (encoding & BLUE_FIRST) != 0u);
    return vec4f(ordered * select(1.0, stored.a, (encoding & STRAIGHT) != 0u), stored.a);
}
