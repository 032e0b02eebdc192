// Aitoff. Snyder and Voxland, An Album of Map Projections (1989).

fn aitoff(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let across = vec2f(cos(lat) * sin(0.5 * lon), sin(lat));
    return vec2f(2.0, 1.0) * across / sinc(atan2(length(across), cos(lat) * cos(0.5 * lon)));
}
