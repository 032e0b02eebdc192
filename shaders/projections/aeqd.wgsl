// Azimuthal equidistant. Snyder, Map Projections: A Working Manual (1987), chapter 25.

fn aeqd(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(lon, HALF_PI - lat);
}
