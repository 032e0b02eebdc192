// Eckert II. Snyder and Voxland, An Album of Map Projections (1989).

fn eck2(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let width = sqrt(4.0 - 3.0 * sin(abs(lat)));
    return sqrt(2.0 / (3.0 * PI)) * vec2f(lon * width, PI * with_sign_of(2.0 - width, lat));
}
