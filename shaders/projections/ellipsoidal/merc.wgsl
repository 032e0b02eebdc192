// Mercator on an ellipsoid. Snyder, Map Projections: A Working Manual (1987), chapter 7.

fn ellipsoidal_merc_constants(p: Parameters) -> vec4f {
    return vec4f(parallel_radius(p.lat_ts, p.es), p.es, 0.0, 0.0);
}

fn ellipsoidal_merc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return k.x * vec2f(lon, isometric_latitude(lat, k.y));
}
