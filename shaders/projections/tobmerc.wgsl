// Tobler-Mercator: Mercator's parallels, shortened to keep areas. Tobler, A new companion for Mercator (2018).

fn tobmerc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let cosine = cos(lat);
    return vec2f(lon * cosine * cosine, -log(half_colatitude_tangent(lat)));
}
