// Van der Grinten. Snyder, Map Projections: A Working Manual (1987), chapter 29, rearranged to need no special case for
// the equator, the central meridian or the poles.

fn vandg(lon: f32, lat: f32, k: vec4f) -> vec2f {
    // In the unit disc, the meridian is the circle x² + y² + 2 bow x / east = 1, which meets the parallel's circle
    // on the line y = height - slope x / east. That leaves a quadratic in x / east.
    let east = lon / PI;
    let north = abs(lat) / HALF_PI;
    let from_pole = max(HALF_PI - abs(lat), 0.0) / HALF_PI;
    let t = north / (1.0 + sqrt(from_pole * (1.0 + north)));
    let curve = 2.0 * t * t / (1.0 + t * t * t);
    let bow = 0.5 * (1.0 - east * east);
    let height = north / (1.0 + from_pole);
    let slope = bow * curve;
    let room = 2.0 * from_pole / (1.0 + from_pole) * (1.0 + height);
    let linear = bow - height * slope;
    let width = room / max(linear + sqrt(linear * linear + (east * east + slope * slope) * room), 1e-6);
    return PI * vec2f(east * width, with_sign_of(height - slope * width, lat));
}
