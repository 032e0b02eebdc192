// One lobe of HEALPix: an equal-area cylinder with Collignon's triangles for caps. Calabretta and Roukema, Mapping on
// the HEALPix grid (2007).

fn healpix(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let width = sqrt(3.0) * root_coversine(abs(lat));
    let cap = vec2f(lon * width, with_sign_of(0.25 * PI * (2.0 - width), lat));
    return select(vec2f(lon, 0.375 * PI * sin(lat)), cap, width < 1.0);
}
