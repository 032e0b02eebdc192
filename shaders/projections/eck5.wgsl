// Eckert V. Snyder and Voxland, An Album of Map Projections (1989).

fn eck5(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * (1.0 + cos(lat)), 2.0 * lat) / sqrt(2.0 + PI);
}
