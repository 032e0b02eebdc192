// Transverse Mercator on an ellipsoid, by Krüger's series in the third flattening n, to n⁴. Karney, Transverse Mercator
// with an accuracy of a few nanometers (2011).

fn ellipsoidal_tmerc_constants(p: Parameters) -> vec4f {
    let minor = sqrt(1.0 - p.es);
    let n = (1.0 - minor) / (1.0 + minor);
    let radius = (1.0 + n * n * (0.25 + n * n / 64.0)) / (1.0 + n);
    return vec4f(p.es, n, radius, radius * kruger(p.lat_0, 0.0, p.es, n).y);
}

fn complex_product(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// From angles north along the central meridian and east from it, to rectifying radii.
fn kruger(north: f32, east: f32, es: f32, n: f32) -> vec2f {
    let along = vec2f(cos(north), sin(north));
    let steepness = conformal_steepness(cos(east) * along.y, es);
    let moved = vec2f(along.x, steepness * along.y);
    // The conformal sphere's map is ξ + iη. Taken as a step from `north`, ξ stays on its side of the cut.
    let xi = north + atan2(along.x * moved.y - along.y * moved.x, dot(along, moved));
    let sinh_eta = tan(east) / length(moved);
    let cosh_eta = sqrt(1.0 + sinh_eta * sinh_eta);
    let eta = with_sign_of(log(abs(sinh_eta) + cosh_eta), east);

    let xi_twice = complex_product(moved, moved) / dot(moved, moved);
    let eta_twice = vec2f(1.0 + 2.0 * sinh_eta * sinh_eta, 2.0 * sinh_eta * cosh_eta);
    let sine = xi_twice.yx * eta_twice;
    let twice_cosine = vec2f(2.0, -2.0) * xi_twice * eta_twice;
    // Clenshaw's sum of α sin(2j (ξ + iη)).
    let fourth = vec2f(n * n * n * n * (49561.0 / 161280.0), 0.0);
    let third = vec2f(n * n * n * (61.0 / 240.0 - n * (103.0 / 140.0)), 0.0) + twice_cosine * fourth.x;
    let second = vec2f(n * n * (13.0 / 48.0 - n * (0.6 - n * (557.0 / 1440.0))), 0.0)
        + complex_product(twice_cosine, third) - fourth;
    let first = vec2f(n * (0.5 - n * (2.0 / 3.0 - n * (5.0 / 16.0 + n * (41.0 / 180.0)))), 0.0)
        + complex_product(twice_cosine, second) - third;
    return vec2f(eta, xi) + complex_product(sine, first).yx;
}

fn ellipsoidal_tmerc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return k.z * kruger(-lon, lat, k.x, k.y) - vec2f(0.0, k.w);
}
