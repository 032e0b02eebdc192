// Compact Miller. Jenny, Šavrič and Patterson, A compromise aspect-adaptive cylindrical projection for world maps
// (2015).

fn comill(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let square = lat * lat;
    return vec2f(lon, lat * (0.9902 + square * (0.1604 - 0.03054 * square)));
}
