// McBryde and Thomas's flat-polar quartic. Snyder and Voxland, An Album of Map Projections (1989).

fn mbtfpq(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // sin(θ/2) + sin θ = (1 + √2/2) sin(lat). A fitted polynomial is within 0.003 of θ, and two of Newton's steps
    // within 1e-10.
    let goal = (1.0 + 0.5 * SQRT_2) * sin(lat);
    let square = lat * lat;
    var half_theta = 0.5 * lat * (1.1434 + square * (-0.0344 + square * (0.0355 - 0.0182 * square)));
    for (var step = 0; step < 2; step++) {
        let cosine = cos(half_theta);
        half_theta -= (sin(half_theta) * (1.0 + 2.0 * cosine) - goal) / (cosine + 4.0 * cosine * cosine - 2.0);
    }
    let width = 1.0 + 4.0 * cos(half_theta) - 2.0 / cos(half_theta);
    return vec2f(lon * width, 6.0 * sin(half_theta)) / sqrt(6.0 + 3.0 * SQRT_2);
}
