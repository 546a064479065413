//! Hot spots spread through a square plate with cold edges. The kernels of `kernels/heat.cuf` step the heat equation,
//! and compare the result with the exact solution.
//!
//! `cargo run -p heat -- [POINTS]` takes the number of points along a side.

mod exact;
mod picture;

use std::error::Error;
use std::process::ExitCode;

use cuf_rt::{Array, Device, blocks, cuf_kernel};
use kernels::heat::{self, TILE_X, TILE_Y};

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

const END_TIME: f64 = 0.004;
const REPORTS: usize = 8;
const PICTURE: &str = "heat.png";

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let n: i32 = match std::env::args().nth(1) {
        None => 300,
        Some(text) => (text.parse().ok().filter(|n| (48..=8192).contains(n)))
            .ok_or(format!("give the points along a side as a number from 48 to 8192, not `{text}`"))?,
    };
    let side = n as usize + 2;
    let spacing = 1.0 / f64::from(n + 1);
    let steps_per_report = (END_TIME / (0.2 * spacing * spacing) / REPORTS as f64).ceil() as usize;
    let time_step = END_TIME / (steps_per_report * REPORTS) as f64;
    // The scheme is of second order.
    let tolerance = 20.0 * spacing * spacing;

    let device = Device::open()?;
    println!("Heat in a plate of {n} x {n} points, on {device}\n");
    heat::FOURIER.set(&device, time_step / (spacing * spacing))?;
    let start = exact::temperatures(side, 0.0);
    let (mut old, mut new) = (device.upload(&start)?, device.zeros::<f64>(side * side)?);
    let grid = (blocks(n, TILE_X), blocks(n, TILE_Y));

    println!("{:>8} {:>8} {:>10} {:>10}", "step", "time", "heat", "error");
    for report in 1..=REPORTS {
        for _ in 0..steps_per_report {
            cuf_kernel!(heat::step<<<grid, (TILE_X, TILE_Y)>>>(n, &old, &mut new))?;
            std::mem::swap(&mut old, &mut new);
        }
        let step = report * steps_per_report;
        let time = step as f64 * time_step;
        let (sum, error) = compare(n, &old, &device.upload(&exact::temperatures(side, time))?)?;
        println!("{step:>8} {time:>8.4} {:>10.6} {error:>10.2e}", sum * spacing * spacing);
        if error.is_nan() || error > tolerance {
            return Err(
                format!("the result is {error:.2e} from the exact solution; the limit is {tolerance:.2e}").into()
            );
        }
    }
    println!("\nThe result matches the exact solution: its relative error stayed below {tolerance:.2e}.");

    picture::write(PICTURE, side, [&start, &old.to_vec()?])
        .map_err(|error| format!("cannot write {PICTURE}: {error}"))?;
    println!("Wrote {PICTURE}, with the plate at the start and at the end.");
    Ok(())
}

/// The sum of a field, and its root-mean-square distance from the exact one, relative to that.
fn compare(n: i32, field: &Array<f64>, exact: &Array<f64>) -> cuf_rt::Result<(f64, f64)> {
    let mut totals = field.device().zeros::<f64>(3)?;
    let grid = (blocks(n, TILE_X), blocks(n, TILE_Y));
    cuf_kernel!(heat::compare<<<grid, (TILE_X, TILE_Y)>>>(n, field, exact, &mut totals))?;
    let totals = totals.to_vec()?;
    Ok((totals[0], (totals[1] / totals[2]).sqrt()))
}
