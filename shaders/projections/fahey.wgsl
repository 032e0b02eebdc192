// Fahey. Snyder and Voxland, An Album of Map Projections (1989).

fn fahey(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(0.819152 * lon * root_cosine(lat), 1.819152 * sin(0.5 * lat)) / cos(0.5 * lat);
}
