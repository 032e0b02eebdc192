// Hatano asymmetrical equal-area. Snyder and Voxland, An Album of Map Projections (1989).

fn hatano(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let is_south = lat < 0.0;
    let theta = 0.5 * solve_arc_plus_sine(select(2.67595, 2.43763, is_south) * sin(lat));
    return vec2f(0.85 * lon * cos(theta), select(1.75859, 1.93052, is_south) * sin(theta));
}
