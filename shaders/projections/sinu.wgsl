// Sinusoidal. Snyder, Map Projections: A Working Manual (1987), chapter 30.

fn sinu(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * cos(lat), lat);
}
