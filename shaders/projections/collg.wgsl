// Collignon. Snyder and Voxland, An Album of Map Projections (1989).

fn collg(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let from_apex = root_coversine(lat);
    return sqrt(PI) * vec2f(lon / HALF_PI * from_apex, 1.0 - from_apex);
}
