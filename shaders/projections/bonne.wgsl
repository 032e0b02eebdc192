// Bonne, which is Werner's when `lat_1` is a pole and sinusoidal when it is the equator. Snyder, Map Projections: A
// Working Manual (1987), chapter 19.

fn bonne_constants(p: Parameters) -> vec4f {
    return vec4f(p.lat_1, sin(p.lat_1), cos(p.lat_1), 0.0);
}

fn bonne(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let width = lon * cos(lat);
    let curvature = k.y / max(k.z + k.y * (k.x - lat), 1e-12);
    return along_arc(width, width * curvature) + vec2f(0.0, lat - k.x);
}
