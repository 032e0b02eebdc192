// Stereographic on an ellipsoid: that of the conformal sphere. Snyder, Map Projections: A Working Manual (1987),
// chapter 21.

fn ellipsoidal_stere_constants(p: Parameters) -> vec4f {
    let is_polar = abs(p.lat_0) > HALF_PI - 1e-10;
    let true_lat = select(p.lat_0, abs(p.lat_ts), is_polar);
    let secant = 1.0 + conformal(vec3f(cos(true_lat), 0.0, sin(true_lat)), p.es).z;
    let ratio = parallel_ratio(true_lat, conformal_steepness(sin(true_lat), p.es), p.es);
    return vec4f(cos(p.lat_0), sin(p.lat_0), p.es, ratio * select(2.0, secant, is_polar));
}

fn ellipsoidal_stere(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let vertical = from_polar_chart(lon, lat, k.xy);
    let seen = seen_from(conformal(vertical, k.z), conformal(vec3f(k.x, 0.0, k.y), k.z));
    return k.w * seen.xy / (1.0 + seen.z);
}
