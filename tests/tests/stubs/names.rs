//! What Fortran names become.

use cuf_rt::{Complex, cuf_kernel};
use cuf_tests::on_every_device;

use crate::kernels::names::{outside, type_ as m};
use crate::kernels::{blas, unchecked};

#[test]
fn parameters_keep_their_types_and_values() {
    assert_eq!((m::ANSWER, m::LOWEST, m::WIDE), (42i32, i32::MIN, 1i64 << 40));
    assert_eq!((m::THIRD, m::PI, m::SMALLEST), (1.0f32 / 3.0, std::f64::consts::PI, f64::MIN_POSITIVE));
    assert_eq!(m::WEIGHTS, [[1.0f32, 2.0], [3.0, 4.0], [5.0, -6.0]]);
    assert_eq!(m::TURN, Complex::new(0.0f64, -1.0));
    assert_eq!((m::YES, m::MASK.map(bool::from)), (true, [true, false]));
    assert_eq!(m::GREETING, r#"say "hi" \n {0} */"#);
    assert_eq!(m::CORNER, m::Point { x: 3.0, y: 4.0 });
}

#[test]
fn a_derived_type_has_fortrans_defaults_and_layout() {
    let start = m::CellState::default();
    let centre = m::Point { x: 1.5, y: 0.0 };
    assert_eq!(start, m::CellState { type_: 7, energy: [1.0, 2.0], centre, alive: true.into() });
    on_every_device(|device| {
        let mut cell = device.upload(&[start])?;
        cuf_kernel!(m::advancecell<<<1, 1>>>(&mut cell))?;
        assert_eq!(cell.to_vec()?, [m::CellState { energy: [1.0, 9.5], alive: false.into(), ..start }]);
        Ok(())
    });
}

#[test]
fn keywords_and_primitive_names_get_an_underscore() {
    on_every_device(|device| {
        let (mut number, mut real) = (device.zeros::<i32>(1)?, device.zeros::<f32>(1)?);
        cuf_kernel!(m::match_<<<1, 1>>>(gen = &mut number, self = 3, config = 2, in = 1))?;
        cuf_kernel!(m::f32_<<<1, 1>>>(&mut real))?;
        assert_eq!((number.to_vec()?, real.to_vec()?), (vec![123], vec![m::THIRD]));
        cuf_kernel!(outside<<<1, 1>>>(&mut number))?;
        assert_eq!(number.to_vec()?, [5]);
        Ok(())
    });
}

#[test]
fn two_libraries_may_use_the_same_names() {
    on_every_device(|device| {
        let (x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.zeros::<f32>(2)?);
        // SAFETY: each of the 2 threads writes its own element.
        unsafe { cuf_kernel!(unchecked::blas::saxpy<<<1, 2>>>(&mut y))? };
        cuf_kernel!(blas::blas::saxpy<<<1, 2>>>(2, 3.0, &x, &mut y))?;
        assert_eq!(y.to_vec()?, [2.0, 5.0]);
        Ok(())
    });
}
