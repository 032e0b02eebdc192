// Cylindrical equal-area. Snyder, Map Projections: A Working Manual (1987), chapter 10.

fn cea_constants(p: Parameters) -> vec4f {
    return vec4f(cos(p.lat_ts), 0.0, 0.0, 0.0);
}

fn cea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * k.x, sin(lat) / k.x);
}
