//! Calls a Fortran host procedure that solves a Poisson problem with kernel loops, and checks its answer.

use cuf_rt::Device;

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

const N: i32 = 127;

fn main() -> cuf_rt::Result<()> {
    // The five-point stencil is exact for this u, so only the solver's own error remains.
    let exact = on_grid(|x, y| (x - x * x * x) * (y - y * y));
    let source = on_grid(|x, y| 6.0 * x * (y - y * y) + 2.0 * (x - x * x * x));

    let device = Device::open()?;
    let f = device.upload(&source)?;
    let mut u = device.zeros::<f64>(f.len())?;
    let iterations = kernels::poisson::solve(&device, N, &f, &mut u, 1e-10)?;

    let error: f64 = u.to_vec()?.iter().zip(exact).map(|(got, wanted)| (got - wanted).abs()).sum();
    let error = error / u.len() as f64;
    println!("{N} x {N} points on {device}: {iterations} iterations, mean error {error:.1e}");
    assert!(error < 1e-10, "that is not the exact solution");
    Ok(())
}

fn on_grid(function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let at = |index: i32| f64::from(index + 1) / f64::from(N + 1);
    (0..N * N).map(|point| function(at(point % N), at(point / N))).collect()
}
