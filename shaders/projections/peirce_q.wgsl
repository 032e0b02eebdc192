// Peirce quincuncial. Peirce, A quincuncial projection of the sphere (1879). Each lobe is a quarter of the globe,
// turned rather than shifted into place. To tell which, its longitudes come centred on twice its central meridian.

fn peirce_q_constants(p: Parameters) -> vec4f {
    return vec4f(0.25 * PI * (1.0 + p.shape), 0.0, 0.0, 0.0);
}

fn peirce_q(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let meridian = HALF_PI * (floor(lon / PI) + 0.5);
    let own = lon - 2.0 * meridian;
    let corners = cos(lat) * vec2f(cos(own - 0.25 * PI), cos(own + 0.25 * PI));
    let square = square_from_hemisphere(vec3f(corners, sin(lat)));
    // The south is the north reflected in the equator.
    let outward = select(square.x, 2.0 * SQUARE_HALF_SIDE - square.x, lat < 0.0);
    let axis = polar(meridian + k.x, 1.0);
    return outward * axis + square.y * vec2f(-axis.y, axis.x);
}
