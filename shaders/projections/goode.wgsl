// Goode homolosine, in one piece. Goode, The homolosine projection (1925). PROJ rounds both constants, which leaves a
// step of 22 m at the seam.

// Sinusoidal up to the latitude `seam`, then Mollweide moved towards the equator by `overlap`.
fn homolosine(lon: f32, lat: f32, seam: f32, overlap: f32) -> vec2f {
    let cap = moll(lon, lat, vec4f()) - vec2f(0.0, with_sign_of(overlap, lat));
    return select(cap, sinu(lon, lat, vec4f()), abs(lat) <= seam);
}

fn goode(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return homolosine(lon, lat, 0.7109307819790236, 0.0528);
}
