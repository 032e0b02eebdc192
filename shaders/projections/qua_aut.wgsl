// Quartic authalic. Snyder and Voxland, An Album of Map Projections (1989).

fn qua_aut(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon * cos(lat) / cos(0.5 * lat), 2.0 * sin(0.5 * lat));
}
