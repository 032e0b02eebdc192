// Equal Earth. Šavrič, Patterson and Jenny, The Equal Earth map projection (2018).

fn equal_earth(lon: f32, sin_lat: f32) -> vec2f {
    let half_root_3 = 0.8660254037844386;
    let a = vec4f(1.340264, -0.081106, 0.000893, 0.003796);
    let theta = asin(half_root_3 * sin_lat);
    let square = theta * theta;
    let sixth = square * square * square;
    let slope = a.x + 3.0 * a.y * square + sixth * (7.0 * a.z + 9.0 * a.w * square);
    return vec2f(lon * cos(theta) / (half_root_3 * slope), theta * (a.x + a.y * square + sixth * (a.z + a.w * square)));
}

fn eqearth(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return equal_earth(lon, sin(lat));
}
