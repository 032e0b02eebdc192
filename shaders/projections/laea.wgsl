// Lambert azimuthal equal-area. Snyder, Map Projections: A Working Manual (1987), chapter 24.

fn laea(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return polar(lon, 2.0 * sin(0.5 * (HALF_PI - lat)));
}
