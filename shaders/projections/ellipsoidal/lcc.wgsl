// Lambert conformal conic on an ellipsoid. Snyder, Map Projections: A Working Manual (1987), chapter 15.

fn ellipsoidal_lcc_constants(p: Parameters) -> vec4f {
    let first = parallel_radius(p.lat_1, p.es);
    let apart = isometric_latitude(p.lat_2, p.es) - isometric_latitude(p.lat_1, p.es);
    let secant = log(first / parallel_radius(p.lat_2, p.es)) / apart;
    let cone = select(secant, sin(p.lat_1), abs(p.lat_1 - p.lat_2) < 1e-8);
    let scale = first / (cone * ellipsoidal_lcc_radius(p.lat_1, cone, p.es));
    return vec4f(cone, scale, scale * ellipsoidal_lcc_radius(p.lat_0, cone, p.es), p.es);
}

fn ellipsoidal_lcc_radius(lat: f32, cone: f32, es: f32) -> f32 {
    return lcc_radius(lat, cone) * exp(cone * sin(lat) * conformal_lag(sin(lat), es));
}

fn ellipsoidal_lcc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(k.x * lon, k.y * ellipsoidal_lcc_radius(lat, k.x, k.w)) + vec2f(0.0, k.z);
}
