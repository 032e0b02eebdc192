// Eckert I. Snyder and Voxland, An Album of Map Projections (1989).

fn eck1(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return sqrt(8.0 / (3.0 * PI)) * vec2f(lon * (1.0 - abs(lat) / PI), lat);
}
