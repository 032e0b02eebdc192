// Hammer, with Wagner's factors on longitude (W) and width (M). Snyder and Voxland, An Album of Map Projections (1989).

fn hammer_constants(p: Parameters) -> vec4f {
    return vec4f(p.W, p.M / p.W, 1.0 / p.M, 0.0);
}

fn hammer(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // Half of 1 + cos(lat) cos(W lon), as a sum that keeps its digits when W nears 1.
    let north = sin(0.5 * lat);
    let east = cos(0.5 * k.x * lon);
    let nearness = max(north * north + cos(lat) * east * east, 1e-20);
    return k.yz * vec2f(cos(lat) * sin(k.x * lon), sin(lat)) / sqrt(nearness);
}
