// Spilhaus: Adams's world in a square II, of a chart whose poles are in China and Argentina, as PROJ has it.

fn spilhaus_constants(p: Parameters) -> vec4f {
    return vec4f(cos(0.25 * PI - p.rot), sin(0.25 * PI - p.rot), 0.0, 0.0);
}

fn spilhaus(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // Halving longitudes, and the tangent's angle, takes the globe conformally to a hemisphere.
    let parallel = root_cosine(lat);
    let shrunk = vec3f(parallel * sin(0.5 * lon), sin(0.5 * lat), parallel * cos(0.5 * lon)) / cos(0.5 * lat);
    let square = square_from_hemisphere(shrunk);
    return square.x * k.xy + square.y * vec2f(k.y, -k.x);
}
