//! The functions of host procedures.

use cuf_rt::{Complex, ErrorKind};
use cuf_tests::on_every_device;

use crate::kernels::host::host as m;

#[test]
fn a_scalar_is_borrowed_only_if_it_is_written() {
    on_every_device(|device| {
        let (mut count, mut flag, mut z) = (1, false, Complex::default());
        m::scalars(device, 2, 3, &mut count, &mut flag, &mut z)?;
        assert_eq!((count, flag, z), (7, true, Complex::new(2.0, 3.0)));
        Ok(())
    });
}

#[test]
fn host_arrays_are_slices_and_a_function_returns_its_result() {
    on_every_device(|device| {
        let (a, mut b) = ([1.0, 2.0, 3.0, 4.0, 5.0, -6.0], [0.0; 6]);
        assert_eq!(m::extremes(device, 6, &a)?, m::Span { low: -6.0, high: 5.0 });
        assert!(!m::transposed(device, (&a, [2, 3]), (&mut b, [3, 2]))?);
        assert_eq!(b, [1.0, 3.0, 5.0, 2.0, 4.0, -6.0]);

        assert_eq!(m::extremes(device, 7, &a).unwrap_err().kind(), ErrorKind::Fault);
        assert_eq!(m::transposed(device, (&a, [3, 3]), (&mut b, [3, 2])).unwrap_err().kind(), ErrorKind::Shape);
        Ok(())
    });
}

#[test]
fn every_kind_of_dummy_may_be_optional() {
    on_every_device(|device| {
        let (mut given, mut found, mut x, mut x_d) = (-1, false, [0.0; 2], device.zeros::<f32>(2)?);
        m::optionals(device, &mut given, None, None, None, None, None)?;
        assert_eq!(given, 0);
        let grid = [1.0, 2.0, 3.0, 4.0];
        m::optionals(
            device,
            &mut given,
            Some(2.0),
            Some(&mut found),
            Some(&mut x),
            Some((&grid, [2, 2])),
            Some(&mut x_d),
        )?;
        assert_eq!((given, found, x, x_d.to_vec()?), (5, true, [4.0, 8.0], vec![4.0, 8.0]));
        Ok(())
    });
}

#[test]
fn a_device_dummy_takes_a_strided_view() {
    on_every_device(|device| {
        let mut a = device.zeros::<i32>(6)?.reshape([3, 2])?;
        m::fill(device, &mut a.slice_mut((1.., ..))?, 100)?;
        assert_eq!(a.to_vec()?, [0, 111, 121, 0, 112, 122]);
        Ok(())
    });
}
