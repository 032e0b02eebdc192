// Nell-Hammer. Snyder and Voxland, An Album of Map Projections (1989).

fn nell_h(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(0.5 * lon * (1.0 + cos(lat)), 2.0 * (lat - tan(0.5 * lat)));
}
