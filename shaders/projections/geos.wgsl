// The view of a geostationary satellite, in its scanning angles times its height, as PROJ has it. This one formula
// serves spheres and ellipsoids.

fn geos_constants(p: Parameters) -> vec4f {
    return vec4f(p.h, p.sweep, p.es, 0.0);
}

fn geos(lon: f32, lat: f32, k: vec4f) -> vec2f {
    let vertical = vec3f(polar(lon, cos(lat)), sin(lat));
    let ground = vertical * vec3f(1.0, 1.0 - k.z, 1.0) / sqrt(1.0 - k.z * vertical.y * vertical.y);
    let depth = 1.0 + k.x - ground.z;
    // The angle of the inner gimbal is measured from a plane that the outer one has turned.
    let east = atan2(ground.x, length(vec2f(depth, k.y * ground.y)));
    let north = atan2(ground.y, length(vec2f(depth, (1.0 - k.y) * ground.x)));
    return k.x * vec2f(east, north);
}
