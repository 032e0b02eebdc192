// For a raster in longitude and latitude.

fn texture_position(position: vec2f) -> vec2f {
    return position;
}
