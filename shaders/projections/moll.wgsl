// Mollweide. Snyder, Map Projections: A Working Manual (1987), chapter 31.

fn moll(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // 2θ + sin 2θ = π sin(lat), solved for π - 2θ so that the poles keep their digits.
    let from_pole = sin(0.5 * (HALF_PI - abs(lat)));
    let angle = 0.5 * solve_arc_less_sine(TAU * from_pole * from_pole);
    return SQRT_2 * vec2f(lon / HALF_PI * sin(angle), with_sign_of(cos(angle), lat));
}
