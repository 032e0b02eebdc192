// Eckert VI. Snyder, Map Projections: A Working Manual (1987), chapter 32.

fn eck6(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let theta = solve_arc_plus_sine((1.0 + HALF_PI) * sin(lat));
    return vec2f(lon * (1.0 + cos(theta)), 2.0 * theta) / sqrt(2.0 + PI);
}
