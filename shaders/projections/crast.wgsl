// Craster parabolic. Snyder and Voxland, An Album of Map Projections (1989).

fn crast(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let height = sin(lat / 3.0);
    return sqrt(3.0 / PI) * vec2f(lon * (1.0 - 4.0 * height * height), PI * height);
}
