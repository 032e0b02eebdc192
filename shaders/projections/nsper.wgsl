// Vertical perspective from a height h. Snyder, Map Projections: A Working Manual (1987), chapter 23.

fn nsper_constants(p: Parameters) -> vec4f {
    return vec4f(p.h, 0.0, 0.0, 0.0);
}

fn nsper(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // h + 1 - sin(lat), in a form that keeps its digits when the camera is low.
    let half_chord = sin(0.5 * (HALF_PI - lat));
    return polar(lon, k.x * cos(lat) / (k.x + 2.0 * half_chord * half_chord));
}
