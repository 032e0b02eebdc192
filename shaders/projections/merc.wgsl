// Mercator. Snyder, Map Projections: A Working Manual (1987), chapter 7.

fn merc_constants(p: Parameters) -> vec4f {
    return vec4f(cos(p.lat_ts), 0.0, 0.0, 0.0);
}

fn merc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return k.x * vec2f(lon, -log(half_colatitude_tangent(lat)));
}
