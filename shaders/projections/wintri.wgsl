// Winkel tripel. Snyder and Voxland, An Album of Map Projections (1989).

fn wintri_constants(p: Parameters) -> vec4f {
    return vec4f(cos(p.lat_1), 0.0, 0.0, 0.0);
}

fn wintri(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return 0.5 * (aitoff(lon, lat, k) + vec2f(lon * k.x, lat));
}
