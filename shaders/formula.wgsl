// What every projection's file may use. Like those files, it is also compiled to f64 Rust.
//
// A projection is `fn NAME(lon, lat, k) -> vec2f`: radians in, radii out. If it has parameters, it also has
// `fn NAME_constants(p: Parameters) -> vec4f`, which runs once, in f64, and gives `k`.
// Azimuthal projections are written in their north polar aspect, and transverse ones for a chart whose north pole
// lies to the east; the chart is turned to suit. A file may call the functions of any other, and is compiled with it.

const PI: f32 = 3.141592653589793;
const HALF_PI: f32 = 1.5707963267948966;
const TAU: f32 = 6.283185307179586;
const SQRT_2: f32 = 1.4142135623730951;

// PROJ's parameters of the same names. Angles are in radians and `h` is in radii. `es` is the squared eccentricity.
// `sweep` is 1 for x, and `shape` is 1 for a square.
struct Parameters {
    lat_0: f32,
    lat_1: f32,
    lat_2: f32,
    lat_ts: f32,
    h: f32,
    W: f32,
    M: f32,
    azi: f32,
    rot: f32,
    sweep: f32,
    shape: f32,
    es: f32,
}

fn with_sign_of(magnitude: f32, signed: f32) -> f32 {
    return select(magnitude, -magnitude, signed < 0.0);
}

// sin(x) / x, which is 1 at 0.
fn sinc(x: f32) -> f32 {
    let away_from_zero = max(abs(x), 1e-10);
    return sin(away_from_zero) / away_from_zero;
}

// tan(π/4 - lat/2), accurate up to both poles.
fn half_colatitude_tangent(lat: f32) -> f32 {
    return sin(0.5 * (HALF_PI - lat)) / max(sin(0.5 * (HALF_PI + lat)), 1e-12);
}

// √(1 - sin(lat)), accurate up to the north pole.
fn root_coversine(lat: f32) -> f32 {
    return SQRT_2 * sin(0.5 * (HALF_PI - lat));
}

// √cos(lat), which is exactly 0 at the poles.
fn root_cosine(lat: f32) -> f32 {
    return sqrt(max(sin(HALF_PI - abs(lat)), 0.0));
}

// The end of a circular arc that sets out along x and turns left by `turn`.
fn along_arc(arc: f32, turn: f32) -> vec2f {
    return arc * sinc(0.5 * turn) * vec2f(cos(0.5 * turn), sin(0.5 * turn));
}

// The point `radius` from the centre of a north polar map, on the meridian `lon`.
fn polar(lon: f32, radius: f32) -> vec2f {
    return radius * vec2f(sin(lon), -cos(lon));
}

// The u in [0, π] for which u - sin(u) = m. The reverted series is good to 1e-10 where Newton's method would lose
// its digits, and elsewhere starts three steps that reach 1e-15.
fn solve_arc_less_sine(m: f32) -> f32 {
    let c = pow(max(6.0 * m, 1e-30), 1.0 / 3.0);
    let s = c * c;
    let series = c * (1.0 + s * (1.0 / 60.0 + s * (1.0 / 1400.0 + s * (1.0 / 25200.0 + s * 43.0 / 17248000.0))));
    var u = max(series, 0.25);
    for (var step = 0; step < 3; step++) {
        u -= (u - sin(u) - m) / (1.0 - cos(u));
    }
    return select(u, series, c < 0.5);
}

// The u in [-π, π] for which u + sin(u) = m.
fn solve_arc_plus_sine(m: f32) -> f32 {
    return with_sign_of(PI - solve_arc_less_sine(PI - abs(m)), m);
}
