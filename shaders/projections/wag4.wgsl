// Wagner IV. Snyder and Voxland, An Album of Map Projections (1989).

fn wag4(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let sine_60 = 0.5 * sqrt(3.0);
    let at_pole = TAU / 3.0 + sine_60;
    let theta = 0.5 * solve_arc_plus_sine(at_pole * sin(lat));
    return sqrt(TAU * sine_60 / at_pole) * vec2f(lon / HALF_PI * cos(theta), sin(theta) / sine_60);
}
