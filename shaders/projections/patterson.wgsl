// Patterson. Patterson, Šavrič and Jenny, Introducing the Patterson cylindrical projection (2014).

fn patterson(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let square = lat * lat;
    return vec2f(lon, lat * (1.0148 + square * square * (0.23185 + square * (-0.14499 + 0.02406 * square))));
}
