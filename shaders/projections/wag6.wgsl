// Wagner VI: Kavrayskiy VII, widened. The scale is the one that PROJ 9.5 has; PROJ 9.7 has 1.

fn wag6(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return 0.94745 * kav7(lon, lat, k) * vec2f(2.0 / sqrt(3.0), 1.0);
}
