// Winkel II, as PROJ has it: the mean of an equirectangular map and Mollweide's, enlarged to the same height.

fn wink2_constants(p: Parameters) -> vec4f {
    return vec4f(cos(p.lat_1), 0.0, 0.0, 0.0);
}

fn wink2(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return 0.5 * (HALF_PI / SQRT_2 * moll(lon, lat, k) + vec2f(lon * k.x, lat));
}
