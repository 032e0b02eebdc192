// Wagner VII. Snyder and Voxland, An Album of Map Projections (1989).

fn wag7(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let sine = 0.9063077870366499 * sin(lat);
    let cosine = sqrt(1.0 - sine * sine);
    return vec2f(2.66723 * cosine * sin(lon / 3.0), 1.24104 * sine) / sqrt(0.5 + 0.5 * cosine * cos(lon / 3.0));
}
