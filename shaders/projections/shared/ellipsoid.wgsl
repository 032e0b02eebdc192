// An ellipsoid's auxiliary spheres, for a squared eccentricity `es` and a semi-major axis of 1. Snyder,
// Map Projections: A Working Manual (1987), chapter 3. Series in `es` replace its logarithms, which would lose their
// digits in f32. For the Earth they are good to a millimetre.

fn parallel_radius(lat: f32, es: f32) -> f32 {
    return cos(lat) / sqrt(1.0 - es * sin(lat) * sin(lat));
}

// A parallel's radius over its radius on an auxiliary sphere, which has a value at the poles too.
fn parallel_ratio(lat: f32, steepness: f32, es: f32) -> f32 {
    return length(vec2f(cos(lat), steepness * sin(lat))) / sqrt(1.0 - es * sin(lat) * sin(lat));
}

// e atanh(e sine) / sine.
fn conformal_lag(sine: f32, es: f32) -> f32 {
    let w = es * sine * sine;
    return es * (1.0 + w * (1.0 / 3.0 + w * (0.2 + w / 7.0)));
}

fn isometric_latitude(lat: f32, es: f32) -> f32 {
    return -log(max(half_colatitude_tangent(lat), 1e-12)) - sin(lat) * conformal_lag(sin(lat), es);
}

// The tangent of the conformal latitude over that of the latitude.
fn conformal_steepness(sine: f32, es: f32) -> f32 {
    let lag = conformal_lag(sine, es);
    let square = lag * lag * sine * sine;
    return 1.0 + square * (0.5 + square / 24.0) - lag * (1.0 + square / 6.0);
}

fn zone_series(w: f32) -> f32 {
    return 1.0 + w * (2.0 / 3.0 + w * (0.6 + w * (4.0 / 7.0 + w * (5.0 / 9.0))));
}

// The area between the equator and a parallel, for each radian of longitude: half of Snyder's q.
fn zone_area(sine: f32, es: f32) -> f32 {
    return (1.0 - es) * sine * zone_series(es * sine * sine);
}

// The tangent of the authalic latitude over that of the latitude.
fn authalic_steepness(sine: f32, es: f32) -> f32 {
    let w = es * sine * sine;
    let sines = zone_series(w) / zone_series(es);
    // The series' slope from w to es, which gives 1 - `sines` without a subtraction.
    let slope = 2.0 / 3.0 + (es + w) * (0.6 + (es * es + w * w) * (5.0 / 9.0)) + (es * (es + w) + w * w) * (4.0 / 7.0);
    return sines / sqrt(1.0 + w * (1.0 + sines) * slope / zone_series(es));
}

fn steepened(vertical: vec3f, steepness: f32) -> vec3f {
    let moved = vec3f(vertical.xy, steepness * vertical.z);
    return moved / length(moved);
}

// These two take the vertical at a place, with z towards the north pole, to its direction on an auxiliary sphere.
fn conformal(vertical: vec3f, es: f32) -> vec3f {
    return steepened(vertical, conformal_steepness(vertical.z, es));
}

fn authalic(vertical: vec3f, es: f32) -> vec3f {
    return steepened(vertical, authalic_steepness(vertical.z, es));
}

// The vertical at a place in an azimuthal chart, given the cosine and sine of the latitude of the chart's pole.
fn from_polar_chart(lon: f32, lat: f32, centre: vec2f) -> vec3f {
    let level = polar(lon, cos(lat));
    return vec3f(sin(lat) * centre.x - level.y * centre.y, level.x, sin(lat) * centre.y + level.y * centre.x);
}

// A direction as east, north and up at a centre on the meridian y = 0.
fn seen_from(direction: vec3f, centre: vec3f) -> vec3f {
    return vec3f(direction.y, direction.z * centre.x - direction.x * centre.z, dot(direction, centre));
}
