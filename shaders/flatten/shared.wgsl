// The mathematics of morphs and deep zooms that the CPU needs too. It is also compiled to f64 Rust.

// A quadratic that stands in for the projection where f32 could not resolve a pixel.
struct Lens {
    centre: vec2f,
    east: vec2f,
    north: vec2f,
    east_east: vec2f,
    east_north: vec2f,
    north_north: vec2f,
    reach: vec2f,
    padding: vec2f,
}

// What is beyond the lens's reach lands on the border of that, out of sight.
fn through_lens(chart: vec2f, lens: Lens) -> vec2f {
    let near = clamp(chart, -lens.reach, lens.reach);
    let eastwards = lens.east + near.x * lens.east_east + near.y * lens.east_north;
    return lens.centre + near.x * eastwards + near.y * (lens.north + near.y * lens.north_north);
}

// Longitude and latitude about a pole that stands on the central meridian at latitude `tilt`. Squeezing longitudes,
// and stopping short of the chart's poles, keeps clear of its antipode, which has no one place on the map.
fn opened_azimuthal(lon: f32, lat: f32, squeeze: f32, tilt: f32) -> vec2f {
    let inside = clamp(lat, 1e-4 - HALF_PI, HALF_PI - 1e-4);
    let forward = cos(inside) * cos(lon * squeeze);
    let x = sin(tilt) * forward - cos(tilt) * sin(inside);
    let y = cos(inside) * sin(lon * squeeze);
    let z = cos(tilt) * forward + sin(tilt) * sin(inside);
    return vec2f(atan2(y, x), atan2(z, length(vec2f(x, y))));
}
