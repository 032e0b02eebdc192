// Equidistant conic. Snyder, Map Projections: A Working Manual (1987), chapter 16, rearranged to pass smoothly into a
// cylinder.

fn eqdc_constants(p: Parameters) -> vec4f {
    let cone = sin(0.5 * (p.lat_1 + p.lat_2)) * sinc(0.5 * (p.lat_2 - p.lat_1));
    return vec4f(cone, cos(p.lat_1) + cone * p.lat_1, p.lat_0, 0.0);
}

fn eqdc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return along_arc(lon * (k.y - k.x * lat), lon * k.x) + vec2f(0.0, lat - k.z);
}
