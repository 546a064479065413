//! Solves Laplace's equation on a plate whose columns are split over MPI ranks. The first rank also solves it alone,
//! and checks that the bits are the same.

use cuf_rt::{Array, Device, Result, blocks, cuf_kernel};
use kernels::laplace;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

/// With the two boundary rows.
const ROWS: usize = 66;
/// Without the two boundary columns.
const COLUMNS: usize = 50;
const SWEEPS: usize = 200;

/// Sends the slab's outermost columns to the neighbours, and puts theirs beside them.
fn exchange_halos(ranks: &SimpleCommunicator, slab: &mut Array<f64, 2>) -> Result<()> {
    let last = slab.shape()[1] - 1;
    let mut sides = [(ranks.rank() - 1, 1, 0), (ranks.rank() + 1, last - 1, last)];
    // Even ranks look right first and odd ranks left, so that every pair meets at once.
    sides.rotate_left(usize::from(ranks.rank() % 2 == 0));
    for (neighbour, edge, halo) in sides.into_iter().filter(|side| (0..ranks.size()).contains(&side.0)) {
        let (neighbour, mut theirs) = (ranks.process_at_rank(neighbour), [0.0; ROWS]);
        let ours = slab.slice((.., edge..=edge))?.to_vec()?;
        send_receive_into(&ours[..], &neighbour, &mut theirs[..], &neighbour);
        slab.slice_mut((.., halo..=halo))?.copy_from(&theirs)?;
    }
    Ok(())
}

/// The whole plate, on every rank.
fn solve(ranks: &SimpleCommunicator, device: &Device) -> Result<Vec<f64>> {
    let start = |rank: i32| COLUMNS * rank as usize / ranks.size() as usize;
    let (first, width) = (start(ranks.rank()), start(ranks.rank() + 1) - start(ranks.rank()));
    // The top edge gets hotter from left to right.
    let initial = |at: usize| if at.is_multiple_of(ROWS) { (first + at / ROWS) as f64 } else { 0.0 };
    let values: Vec<_> = (0..ROWS * (width + 2)).map(initial).collect();
    let mut old = device.upload(&values)?.reshape([ROWS, width + 2])?;
    let mut new = old.to_array()?;
    for _ in 0..SWEEPS {
        cuf_kernel!(laplace::sweep<<<(blocks(ROWS - 2, 64), width), 64>>>(&old, &mut new))?;
        exchange_halos(ranks, &mut new)?;
        std::mem::swap(&mut old, &mut new);
    }

    // Each rank fills in its own columns, and zeros change no sum.
    let (mut own, mut whole) = (vec![0.0; ROWS * COLUMNS], vec![0.0; ROWS * COLUMNS]);
    old.slice((.., 1..=width))?.copy_to(&mut own[ROWS * first..][..ROWS * width])?;
    ranks.all_reduce_into(&own[..], &mut whole[..], mpi::collective::SystemOperation::sum());
    Ok(whole)
}

fn main() -> Result<()> {
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    assert!(world.size() as usize <= COLUMNS, "there are only {COLUMNS} columns; use fewer ranks");

    let (devices, node) = (Device::all()?, world.split_shared(0));
    let device = &devices[node.rank() as usize % devices.len()];

    let together = solve(&world, device)?;
    if world.rank() == 0 {
        assert!(together == solve(&SimpleCommunicator::self_comm(), device)?, "the ranks disagree with one rank");
        let mean = together.iter().sum::<f64>() / together.len() as f64;
        println!("{} ranks match one rank bit for bit; mean temperature {mean:.6} on {device}", world.size());
    }
    Ok(())
}
