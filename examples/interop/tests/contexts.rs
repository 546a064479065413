//! Memory and streams of other contexts are refused. It needs two GPUs, which `test.sh` imitates.

use cudarc::driver::CudaContext;
use cuf_rt::{Device, cuf_kernel};
use kernels::demo;

mod kernels {
    cuf_rt::include_kernels!("kernels");
}

#[test]
fn another_context_is_refused() -> Result<(), Box<dyn std::error::Error>> {
    let (device, second) = (Device::cuda(0)?, CudaContext::new(1)?);
    let (x, mut y) = (second.default_stream().alloc_zeros::<f32>(4)?, device.zeros::<f32>(4)?);
    assert_eq!(
        cuf_kernel!(demo::saxpy<<<1, 4, 0, &device>>>(4, 1.0, &x, &mut y)).unwrap_err().to_string(),
        "`x` of `demo::saxpy` is on cuda:1, but the launch goes to cuda:0; copy it there with `assign`"
    );

    // SAFETY: the context is live, and is never destroyed. It poses as a second context of the first GPU.
    let foreign = unsafe { CudaContext::from_raw_context(0, 0, second.cu_ctx())? };
    std::mem::forget(foreign.clone());
    let stream = foreign.new_stream()?;
    let x = stream.alloc_zeros::<f32>(4)?;
    let remedy = "belongs to a CUDA context other than the primary one of cuda:0; make it in the primary context, \
                  which `cudarc::driver::CudaContext::new` and `cust::context::Context::new` give";
    assert_eq!(
        cuf_kernel!(demo::saxpy<<<1, 4>>>(4, 1.0, &x, &mut y)).unwrap_err().to_string(),
        format!("`x` of `demo::saxpy` {remedy}")
    );
    let both = y.aliased();
    assert_eq!(
        cuf_kernel!(demo::saxpy<<<1, 4, 0, &stream>>>(4, 1.0, both, both)).unwrap_err().to_string(),
        format!("the stream {remedy}")
    );
    Ok(())
}
