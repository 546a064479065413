//! The exact solution on the unit square, with a diffusivity of 1.

/// Gaussian hot spots: x, y, width and peak temperature.
const SPOTS: [[f64; 4]; 4] =
    [[0.30, 0.35, 0.06, 1.0], [0.62, 0.30, 0.04, 1.0], [0.55, 0.66, 0.07, 0.8], [0.84, 0.80, 0.04, 0.9]];

/// The temperatures at `side` by `side` points from edge to edge, with x fastest.
pub fn temperatures(side: usize, time: f64) -> Vec<f64> {
    let mut field = vec![0.0; side * side];
    for [x, y, width, peak] in SPOTS {
        let (along_x, along_y) = (profile(side, x, width, time), profile(side, y, width, time));
        for (row, factor) in field.chunks_mut(side).zip(along_y) {
            for (point, shape) in row.iter_mut().zip(&along_x) {
                *point += peak * factor * shape;
            }
        }
    }
    field
}

/// A Gaussian stays one as it spreads. Its negative mirror images hold the edges at zero.
fn profile(side: usize, centre: f64, width: f64, time: f64) -> Vec<f64> {
    let variance = width * width + 2.0 * time;
    let bell = |distance: f64| width / variance.sqrt() * (-distance * distance / (2.0 * variance)).exp();
    let value = |at: f64| bell(at - centre) - bell(at + centre) - bell(at - (2.0 - centre));
    (0..side).map(|point| value(point as f64 / (side - 1) as f64)).collect()
}
