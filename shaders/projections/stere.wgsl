// Stereographic. Snyder, Map Projections: A Working Manual (1987), chapter 21.

fn stere_constants(p: Parameters) -> vec4f {
    let is_polar = abs(p.lat_0) > HALF_PI - 1e-10;
    return vec4f(select(2.0, 1.0 + sin(abs(p.lat_ts)), is_polar), 0.0, 0.0, 0.0);
}

fn stere(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(lon, k.x * half_colatitude_tangent(lat));
}
