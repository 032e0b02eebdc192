// Premultiplied colours.

fn over(below: vec4f, above: vec4f) -> vec4f {
    return above + below * (1.0 - above.a);
}

// As bytes, with straight alpha if `straightens` is 1.
fn finished(colour: vec4f, straightens: u32) -> u32 {
    let factor = select(1.0, select(0.0, 1.0 / colour.a, colour.a > 0.5 / 255.0), straightens != 0u);
    let bytes = vec4u(saturate(vec4f(colour.rgb * factor, colour.a)) * 255.0 + 0.5);
    return bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | (bytes.a << 24u);
}
