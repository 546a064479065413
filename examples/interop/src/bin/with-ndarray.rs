//! An `ndarray`'s `a[[i, j]]` is Fortran's `a(i + 1, j + 1)`, whatever its memory order.

use cuf_rt::{Device, cuf_kernel};
use kernels::demo;
use ndarray::{Array2, ShapeBuilder, array, s};

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

fn main() -> cuf_rt::Result<()> {
    let device = Device::open()?;
    let row_major = array![[1, 2, 3], [4, 5, 6]];
    let transposed = array![[1, 4], [2, 5], [3, 6]];
    let scattered = array![[4, 0, 5, 0, 6], [1, 0, 2, 0, 3]];
    let expected = array![[111, 122, 133], [214, 225, 236]];

    for values in [row_major.view(), transposed.t(), scattered.slice(s![..;-1, ..;2])] {
        let mut a = device.upload_ndarray(&values)?;
        cuf_kernel!(demo::stamp<<<1, (2, 3)>>>(&mut a))?;
        assert_eq!(a.to_ndarray()?, expected);

        for mut copy in [Array2::zeros((2, 3)), Array2::zeros((2, 3).f())] {
            a.copy_to_ndarray(&mut copy)?;
            assert_eq!(copy, expected);
        }
    }
    println!("ndarray agrees with Fortran on {device}");
    Ok(())
}
