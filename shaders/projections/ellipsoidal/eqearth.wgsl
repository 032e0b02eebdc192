// Equal Earth on an ellipsoid: that of the sphere of equal area.

fn ellipsoidal_eqearth_constants(p: Parameters) -> vec4f {
    let hemisphere = zone_area(1.0, p.es);
    return vec4f(sqrt(hemisphere), p.es, 1.0 / hemisphere, 0.0);
}

fn ellipsoidal_eqearth(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return k.x * equal_earth(lon, zone_area(sin(lat), k.y) * k.z);
}
