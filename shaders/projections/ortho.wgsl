// Orthographic. Snyder, Map Projections: A Working Manual (1987), chapter 20.

fn ortho(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(lon, cos(lat));
}
