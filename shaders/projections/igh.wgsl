// One lobe of Goode's interrupted homolosine, whose parts meet at 40° 44′ 11.8″. Goode, The homolosine projection
// (1925).

fn igh(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return homolosine(lon, lat, 0.7109879899933945, 0.05280352736841287);
}
