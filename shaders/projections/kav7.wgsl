// Kavrayskiy VII. Snyder and Voxland, An Album of Map Projections (1989).

fn kav7(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(1.5 * lon * sqrt(1.0 / 3.0 - lat * lat / (PI * PI)), lat);
}
