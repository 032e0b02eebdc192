// Cylindrical equal-area on an ellipsoid. Snyder, Map Projections: A Working Manual (1987), chapter 10.

fn ellipsoidal_cea_constants(p: Parameters) -> vec4f {
    return vec4f(parallel_radius(p.lat_ts, p.es), p.es, 0.0, 0.0);
}

fn ellipsoidal_cea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * k.x, zone_area(sin(lat), k.y) / k.x);
}
