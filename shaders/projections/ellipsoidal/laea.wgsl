// Lambert azimuthal equal-area on an ellipsoid. Snyder, Map Projections: A Working Manual (1987), chapter 24.

fn ellipsoidal_laea_constants(p: Parameters) -> vec4f {
    // The map is stretched east and west until it is true to scale both ways at its centre.
    let width = parallel_ratio(p.lat_0, authalic_steepness(sin(p.lat_0), p.es), p.es);
    return vec4f(cos(p.lat_0), sin(p.lat_0), p.es, width);
}

fn ellipsoidal_laea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let vertical = from_polar_chart(lon, lat, k.xy);
    let seen = seen_from(authalic(vertical, k.z), authalic(vec3f(k.x, 0.0, k.y), k.z));
    let chord = length(seen - vec3f(0.0, 0.0, 1.0));
    return seen.xy * (chord / max(length(seen.xy), 1e-15)) * vec2f(k.w, zone_area(1.0, k.z) / k.w);
}
