// Albers equal-area conic. Snyder, Map Projections: A Working Manual (1987), chapter 14,
// rearranged to divide by the cone constant nowhere, so that it passes smoothly into a cylinder.

fn aea_constants(p: Parameters) -> vec4f {
    let cone = 0.5 * (sin(p.lat_1) + sin(p.lat_2));
    let c = 1.0 + sin(p.lat_1) * sin(p.lat_2);
    return vec4f(cone, c, sin(p.lat_0), sqrt(max(c - 2.0 * cone * sin(p.lat_0), 1e-30)));
}

fn aea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let parallel = sqrt(max(k.y - 2.0 * k.x * sin(lat), 0.0));
    let half_angle = 0.5 * k.x * lon;
    let chord = parallel * lon * sinc(half_angle);
    let rise = 2.0 * (sin(lat) - k.z) / max(parallel + k.w, 1e-15);
    return vec2f(chord * cos(half_angle), chord * sin(half_angle) + rise);
}
