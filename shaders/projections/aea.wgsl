// Albers equal-area conic. Snyder, Map Projections: A Working Manual (1987), chapter 14, rearranged to divide by the
// cone constant nowhere, so that it passes smoothly into a cylinder.

fn aea_constants(p: Parameters) -> vec4f {
    return vec4f(0.5 * (sin(p.lat_1) + sin(p.lat_2)), 1.0 + sin(p.lat_1) * sin(p.lat_2), sin(p.lat_0), 0.0);
}

// `zone` and `origin` are areas from the equator, for each radian of longitude: on a sphere, sines of latitude.
fn albers(lon: f32, zone: f32, cone: f32, equator_squared: f32, origin: f32) -> vec2f {
    let parallel = sqrt(max(equator_squared - 2.0 * cone * zone, 0.0));
    let origin_parallel = sqrt(max(equator_squared - 2.0 * cone * origin, 0.0));
    let rise = 2.0 * (zone - origin) / max(parallel + origin_parallel, 1e-15);
    return along_arc(lon * parallel, lon * cone) + vec2f(0.0, rise);
}

fn aea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return albers(lon, sin(lat), k.x, k.y, k.z);
}
