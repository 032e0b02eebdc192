// Equidistant cylindrical. Snyder, Map Projections: A Working Manual (1987), chapter 12.

fn eqc_constants(p: Parameters) -> vec4f {
    return vec4f(cos(p.lat_ts), p.lat_0, 0.0, 0.0);
}

fn eqc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * k.x, lat - k.y);
}
