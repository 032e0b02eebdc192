// Foucaut's stereographic equivalent projection, as PROJ has it.

fn fouc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let cosine = cos(lat);
    return vec2f(0.5 * lon * cosine * (1.0 + cosine), 2.0 * sin(lat) / (1.0 + cosine));
}
