//! The memory, streams and module variables that host procedures keep from call to call.

use cuf_rt::{Device, DeviceKind, ErrorKind, Result, cuf_kernel};
use cuf_tests::on_every_device;
use kernels::{kept, passing};

mod kernels {
    cuf_rt::include_kernels!("lifetimes");
}

fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

/// `file:N` for the line that holds this text.
fn place_of(text: &str) -> String {
    let line = include_str!("../kernels/lifetimes.cuf").lines().position(|line| line.contains(text)).unwrap();
    format!("kernels/lifetimes.cuf:{}", line + 1)
}

fn rust_and_fortran_share_module_variables(device: &Device) -> Result<()> {
    kept::make(device, 2, 2)?;
    assert_eq!((kept::FIELD.bounds(device)?, kept::FIELD.get(device)?), ([0..=2, 1..=2], vec![1, 11, 21, 2, 12, 22]));
    kept::point(device, 1, 2, 1)?;
    cuf_kernel!(kept::negate<<<1, 2, 0, device>>>())?;
    assert_eq!(kept::PART.get(device)?, [-11, -21, 12, 22]);

    // Only compiled code can describe a section that runs backwards.
    kept::point(device, 2, 0, -2)?;
    assert_eq!((kept::corner(device)?, kept::PART.is_allocated(device)), (22, false));

    let earlier = kept::FIELD.view(device)?;
    kept::FIELD.allocate(device, [0..=0, 1..=1])?;
    kept::FIELD.set(device, &[5])?;
    kept::point(device, 0, 0, 1)?;
    assert_eq!(kept::corner(device)?, 5);
    kept::discard(device)?;
    assert!(!kept::FIELD.is_allocated(device) && !kept::PART.is_allocated(device));
    assert!(refusal(kept::corner(device)).starts_with(&place_of("corner = part")));
    kept::make(device, 2, 2)?;
    assert_eq!((earlier.to_vec()?, kept::CALLS.get(device)?), (vec![1, -11, -21, 2, 12, 22], 2));
    kept::discard(device)?;

    kept::tabulate(device, 2)?;
    assert_eq!((kept::TABLE.bounds(device)?, kept::TABLE.get(device)?), ([-1..=2], vec![1, 0, 1, 4]));
    Ok(())
}

fn a_stream_lasts_until_it_is_destroyed(device: &Device) -> Result<()> {
    let mut y = device.upload(&[1; 4])?;
    passing::open_stream(device)?;
    passing::double_both_ways(device, 4, &mut y)?;
    assert_eq!(y.to_vec()?, [4, 4, 2, 2]);
    let place = place_of("0, stream>>>");
    assert_eq!(
        refusal(passing::double_both_ways(device, 2000, &mut y)),
        format!(
            "{place}: the block of `passing::double` has 2000 threads, but the limit is 1024; \
             use a smaller block and a larger grid\n  in `passing::double_both_ways`"
        )
    );
    passing::close_stream(device)?;
    assert_eq!(
        refusal(passing::double_both_ways(device, 4, &mut y)),
        format!(
            "{place}: 1 is not a stream, or no longer; make one with `cudaStreamCreate`, or give 0\n  \
             in `passing::double_both_ways`"
        )
    );
    Ok(())
}

fn a_fault_leaves_nothing_allocated(device: &Device) -> Result<()> {
    let is_stand_in = device.kind() == DeviceKind::Cuda && std::env::var_os("CUF_STAND_IN").is_some();
    let allocations = || is_stand_in.then(|| stand_in_driver::Control::open().count("allocations"));
    assert_eq!(passing::churn(device, 1000, 1000)?, 7);
    let before = allocations();
    assert!(refusal(passing::churn(device, 1000, 1001)).starts_with(&place_of("churn = on_device")));
    assert_eq!(allocations(), before);
    assert_ne!(passing::churn(device, 1 << 50, 1).unwrap_err().kind(), ErrorKind::Driver);
    assert_eq!(allocations(), before);
    Ok(())
}

/// One test, since the last part counts the allocations of the whole process.
#[test]
fn host_procedures_keep_what_they_should() {
    on_every_device(rust_and_fortran_share_module_variables);
    on_every_device(a_stream_lasts_until_it_is_destroyed);
    on_every_device(a_fault_leaves_nothing_allocated);
}
