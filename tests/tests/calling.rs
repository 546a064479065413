//! Strings, array results and closures between Rust and Fortran.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::thread;

use cuf_rt::{Device, ErrorKind, Result};
use cuf_tests::on_every_device;

mod kernels {
    cuf_rt::include_kernels!("calling");
}
use kernels::{crossing, results, solving, texts};

#[test]
fn strings_of_any_length_go_in_and_come_out() -> Result<()> {
    let device = &Device::cpu()?;
    assert_eq!(texts::greeting(device, "Lovelace", Some("Lady"))?, "Lady Lovelace");
    assert_eq!(texts::greeting(device, "", None)?, "");
    assert_eq!(texts::doubled(device, "né")?, "néné");
    let error = texts::greeting(device, "nobody", None).unwrap_err();
    assert!(error.to_string().contains("the result `text` is not allocated"), "{error}");

    let mut line = *b"....";
    texts::fill(device, &mut line, "abc")?;
    assert_eq!(&line, b"ab  ");
    assert_eq!(texts::fill(device, &mut line, "a").unwrap_err().kind(), ErrorKind::Fault);
    Ok(())
}

#[test]
fn an_array_result_belongs_to_rust() {
    on_every_device(|device| {
        assert_eq!(results::powers(device, 3)?, [1, 2, 4, 8]);
        assert_eq!(results::powers(device, -1)?, []);
        assert_eq!(results::table(device, 2)?, (vec![1.0, 1.0, 2.0, 2.0], [2, 2]));
        assert_eq!(results::ramp(device, 3)?.to_vec()?, [1.0, 2.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_closure_stands_for_a_dummy_procedure() -> Result<()> {
    let device = &Device::cpu()?;
    let root = solving::bisect(device, |x| x * x - 2.0, 0.0, 2.0)?;
    assert!((root - 2f64.sqrt()).abs() < 1e-15);

    let mut calls = 0;
    let curve = |x: f64| {
        calls += 1;
        x * x - 2.0
    };
    assert_eq!(solving::bisect(device, curve, 0.0, 2.0)?, root);
    assert_eq!(calls, 60);

    let mut y = [1.0, 0.0, 2.0];
    solving::euler(device, <[f32]>::to_vec, &mut y, None)?;
    assert_eq!(y, [2.0, 0.0, 4.0]);
    let mut watch = |label: &str, n: i32, y: &mut [f32], square: (&[i32], [usize; 2]), again: &mut bool| {
        assert_eq!((label, n, square), ("step", 3, (&[1, 2, 3, 4, 5, 6][..], [2, 3])));
        y[1] += 1.0;
        *again = y[0] < 10.0;
    };
    solving::euler(device, <[f32]>::to_vec, &mut y, Some(&mut watch))?;
    assert_eq!(y, [16.0, 3.0, 32.0]);

    let error = solving::euler(device, |_| vec![0.0; 3], &mut y, None).unwrap_err();
    let expected = "the closure for `slope` returned 3 elements, but its interface declares 2";
    assert!(error.to_string().contains(expected), "{error}");
    Ok(())
}

#[test]
fn a_panic_in_a_closure_reaches_the_caller_and_the_library_goes_on() -> Result<()> {
    let device = &Device::cpu()?;
    let mut y = [1.0];
    let call = || solving::euler(device, |_| panic!("in a closure"), &mut y, None);
    let payload = panic::catch_unwind(AssertUnwindSafe(call)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"in a closure"));
    solving::euler(device, |_| vec![2.0], &mut y, None)?;
    assert_eq!(y, [3.0]);
    Ok(())
}

#[test]
fn a_closure_may_call_the_library_for_what_its_caller_does_not_use() -> Result<()> {
    let device = &Device::cpu()?;
    let inner = |x: f64| solving::bisect(device, |y| y * y - x, 0.0, 9.0).unwrap() - 2.0;
    assert!((solving::bisect(device, inner, 0.0, 9.0)? - 4.0).abs() < 1e-12);

    let mut refusal = None;
    let slope = |_: &[f32]| {
        refusal = solving::steps_taken(device).err();
        vec![0.0]
    };
    solving::euler(device, slope, &mut [0.0], None)?;
    let expected = "`solving::steps_taken` is called from a closure while the call that runs the closure has variables \
                    that it needs, or while a call that waits for that one has; call it before or after, or pass the \
                    values as arguments";
    assert_eq!(refusal.unwrap().to_string(), expected);
    Ok(())
}

#[test]
fn a_closure_cannot_be_called_once_its_call_has_returned() -> Result<()> {
    let device = &Device::cpu()?;
    let error = solving::use_kept(device).unwrap_err();
    assert!(error.to_string().contains("`kept` is called, but is not associated"), "{error}");
    solving::keep(device, |x| x)?;
    let error = solving::use_kept(device).unwrap_err();
    assert!(error.to_string().contains("after the call that it was given to has returned"), "{error}");
    Ok(())
}

#[test]
fn of_two_closures_that_would_wait_for_each_other_one_gets_an_error() -> Result<()> {
    let device = &Device::cpu()?;
    let both_inside = Barrier::new(2);
    let cross = |inner: &dyn Fn() -> Result<()>| {
        both_inside.wait();
        f64::from(u8::from(inner().is_err()))
    };
    let (mut from_left, mut from_right) = (0.0, 0.0);
    thread::scope(|scope| {
        let left = |_| {
            from_left = cross(&|| crossing::set_right(device, |x| x));
            0.0
        };
        let right = |_| {
            from_right = cross(&|| crossing::set_left(device, |x| x));
            0.0
        };
        scope.spawn(|| crossing::set_left(device, left).unwrap());
        crossing::set_right(device, right)
    })?;
    assert_eq!(from_left + from_right, 1.0);
    Ok(())
}
