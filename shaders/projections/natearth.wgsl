// Natural Earth. Šavrič, Jenny, Patterson, Petrovič and Hurni, A polynomial equation for the Natural Earth
// projection (2011).

fn natearth(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let square = lat * lat;
    let fourth = square * square;
    let width = 0.8707 - 0.131979 * square + fourth * (-0.013791 + fourth * square * (0.003971 - 0.001529 * square));
    let height = 1.007226 + square * (0.015085 + fourth * (-0.044475 + 0.028874 * square - 0.005916 * fourth));
    return vec2f(lon * width, lat * height);
}
