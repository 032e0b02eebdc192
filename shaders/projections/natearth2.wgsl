// Natural Earth II. Šavrič, Patterson and Jenny, The Natural Earth II world map projection (2015).

fn natearth2(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let square = lat * lat;
    let fourth = square * square;
    let corner = -0.04515 + square * (0.05494 + square * (-0.02326 + 0.00331 * square));
    let width = 0.84719 - 0.13063 * square + fourth * fourth * fourth * corner;
    let height = 1.01183 + fourth * fourth * (-0.02625 + 0.01926 * square - 0.00396 * fourth);
    return vec2f(lon * width, lat * height);
}
