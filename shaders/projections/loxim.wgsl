// Loximuthal. Snyder and Voxland, An Album of Map Projections (1989).

fn loxim_constants(p: Parameters) -> vec4f {
    return vec4f(p.lat_1, log(half_colatitude_tangent(p.lat_1)), 0.0, 0.0);
}

fn loxim(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // Parallels shrink to the pole only logarithmically, so it is left as the line that it seems to be.
    let inside = clamp(lat, 1e-6 - HALF_PI, HALF_PI - 1e-6);
    let rise = inside - k.x;
    let mercator_rise = k.y - log(half_colatitude_tangent(inside));
    // Near the central parallel both rises vanish. Mercator's is 2 atanh(t), whose series gives their ratio.
    let middle = cos(0.5 * (inside + k.x));
    let t = sin(0.5 * rise) / middle;
    let s = t * t;
    let series = 1.0 + s * (1.0 / 3.0 + s * (0.2 + s * (1.0 / 7.0 + s / 9.0)));
    let is_near = s < 0.01;
    let width = select(rise, middle, is_near) / select(mercator_rise, sinc(0.5 * rise) * series, is_near);
    return vec2f(lon * width, lat - k.x);
}
