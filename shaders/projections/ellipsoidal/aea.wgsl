// Albers equal-area conic on an ellipsoid. Snyder, Map Projections: A Working Manual (1987), chapter 14.

fn ellipsoidal_aea_constants(p: Parameters) -> vec4f {
    let first = parallel_radius(p.lat_1, p.es);
    let second = parallel_radius(p.lat_2, p.es);
    let zone = zone_area(sin(p.lat_1), p.es);
    let secant = 0.5 * (first * first - second * second) / (zone_area(sin(p.lat_2), p.es) - zone);
    let cone = select(secant, sin(p.lat_1), abs(p.lat_1 - p.lat_2) < 1e-8);
    return vec4f(cone, first * first + 2.0 * cone * zone, zone_area(sin(p.lat_0), p.es), p.es);
}

fn ellipsoidal_aea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return albers(lon, zone_area(sin(lat), k.w), k.x, k.y, k.z);
}
