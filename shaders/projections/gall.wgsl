// Gall stereographic. Snyder and Voxland, An Album of Map Projections (1989).

fn gall(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon, (1.0 + SQRT_2) * tan(0.5 * lat)) / SQRT_2;
}
