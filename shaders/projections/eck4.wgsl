// Eckert IV. Snyder, Map Projections: A Working Manual (1987), chapter 32.

fn eck4(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // θ + sin θ cos θ + 2 sin θ = (2 + π/2) sin(lat), solved for u = π/2 - θ so that the poles keep their digits.
    // A fitted cubic is within 0.002 of it, and two of Newton's steps within 2e-9.
    let root = sqrt(2.0 + HALF_PI) * root_coversine(abs(lat));
    var u = root * (0.9745 + root * (-0.2065 + 0.0692 * root));
    for (var step = 0; step < 2; step++) {
        let sine = sin(u);
        let cosine = cos(u);
        let miss = u - sine * cosine + 2.0 * sine * sine / (1.0 + cosine) - root * root;
        u -= miss / max(2.0 * sine * (1.0 + sine), 1e-6);
    }
    return 2.0 / sqrt(PI * (4.0 + PI)) * vec2f(lon * (1.0 + sin(u)), PI * with_sign_of(cos(u), lat));
}
