// The conformal map of a hemisphere onto a square. Adams, Elliptic Functions Applied to Conformal World Maps (1925).

// The complete elliptic integral K for the parameter 1/2.
const SQUARE_HALF_SIDE: f32 = 1.8540746773013719;

// The elliptic integral F(angle | 1/2) within ±π/2: a least-squares polynomial, good to 1e-9.
fn elliptic_integral(angle: f32) -> f32 {
    let t = 2.0 * angle * angle / (HALF_PI * HALF_PI) - 1.0;
    let tail = 0.0000224438 + t * (-0.00006895776 + t * (-0.00000974328 + t * (0.00000623443 + t * 0.00000125026)));
    let middle = -0.00579877136 + t * (0.00040535361 + t * (0.00060739146 + t * tail));
    return angle * (1.10168138537 + t * (0.09542440532 + t * (-0.01193039237 + t * middle)));
}

// The hemisphere's centre is z, whose sign is ignored. The x and y axes go to the corners (K, K) and (K, -K).
fn square_from_hemisphere(direction: vec3f) -> vec2f {
    let product = direction.x * direction.y;
    let sines = length(vec2f(direction.z, product));
    // The amplitudes' squared cosines are `sines` ∓ `product`. The lesser would lose its digits near the rim.
    let greater = max(sines + abs(product), 1e-30);
    let lesser = direction.z * direction.z / greater;
    let cosines = select(vec2f(greater, lesser), vec2f(lesser, greater), product > 0.0);
    return vec2f(
        elliptic_integral(atan2(direction.x + direction.y, sqrt(cosines.x * (1.0 + sines + product)))),
        elliptic_integral(atan2(direction.x - direction.y, sqrt(cosines.y * (1.0 + sines - product)))),
    );
}
