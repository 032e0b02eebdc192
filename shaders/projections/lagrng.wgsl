// Lagrange. Snyder and Voxland, An Album of Map Projections (1989).

fn lagrng_constants(p: Parameters) -> vec4f {
    return vec4f(1.0 / p.W, pow(half_colatitude_tangent(p.lat_1), 1.0 / p.W), 0.0, 0.0);
}

fn lagrng(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // Mercator's exponential, as a ratio of two terms that are finite at both poles.
    let north = k.y * pow(max(sin(0.5 * (HALF_PI + lat)), 1e-30), k.x);
    let south = pow(max(sin(0.5 * (HALF_PI - lat)), 1e-30), k.x);
    let cross_term = 2.0 * north * south;
    let divisor = north * north + south * south + cross_term * cos(k.x * lon);
    return 2.0 * vec2f(cross_term * sin(k.x * lon), north * north - south * south) / divisor;
}
