// Putniņš P4′, with PROJ's constants.

fn putp4p(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let theta = asin(0.883883476 * sin(lat));
    let height = sin(theta / 3.0);
    return vec2f(0.874038744 * lon * (1.0 - 4.0 * height * height), 3.883251825 * height);
}
