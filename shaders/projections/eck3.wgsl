// Eckert III. Snyder and Voxland, An Album of Map Projections (1989).

fn eck3(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let bulge = sqrt(max((HALF_PI - lat) * (HALF_PI + lat), 0.0)) / HALF_PI;
    return 2.0 / sqrt(PI * (4.0 + PI)) * vec2f(lon * (1.0 + bulge), 2.0 * lat);
}
