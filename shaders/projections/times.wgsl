// The Times projection. Snyder, Flattening the Earth (1993).

fn times(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let height = tan(0.5 * lat);
    let curve = sin(0.25 * PI * height);
    return vec2f(lon * (0.74482 - 0.34588 * curve * curve), 1.70711 * height);
}
