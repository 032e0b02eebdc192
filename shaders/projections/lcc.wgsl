// Lambert conformal conic. Snyder, Map Projections: A Working Manual (1987), chapter 15.

fn lcc_constants(p: Parameters) -> vec4f {
    let first = half_colatitude_tangent(p.lat_1);
    let secant = log(cos(p.lat_1) / cos(p.lat_2)) / log(first / half_colatitude_tangent(p.lat_2));
    let cone = select(secant, sin(p.lat_1), abs(p.lat_1 - p.lat_2) < 1e-10);
    let scale = cos(p.lat_1) / (cone * pow(first, cone));
    return vec4f(cone, scale, scale * lcc_radius(p.lat_0, cone), 0.0);
}

fn lcc_radius(lat: f32, cone: f32) -> f32 {
    return pow(max(half_colatitude_tangent(with_sign_of(lat, cone)), 1e-30), abs(cone));
}

fn lcc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(k.x * lon, k.y * lcc_radius(lat, k.x)) + vec2f(0.0, k.z);
}
