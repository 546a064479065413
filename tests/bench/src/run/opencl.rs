//! Runs the OpenCL C twins on each runtime that offers the CPU.

use std::ptr::null_mut;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_USE_HOST_PTR, ClMem};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{OnDevice, Runner};
use crate::Result;
use crate::problem::{Argument, Data, Problem, any_type};
use crate::suite::OPENCL_C;

pub struct Runtime {
    /// One word, for a column.
    pub name: String,
    pub description: String,
    /// As `cuf_rt::Properties` has it.
    pub device_name: String,
    context: Context,
    queue: CommandQueue,
    program: Program,
}

pub fn runtimes() -> Result<Vec<Runtime>> {
    let platforms = get_platforms().map_err(|error| format!("no OpenCL runtime was found ({error})"))?;
    let cpu = |platform: &Platform| Some((*platform, *platform.get_devices(CL_DEVICE_TYPE_CPU).ok()?.first()?));
    platforms.iter().filter_map(cpu).map(|(platform, id)| Runtime::new(platform, Device::new(id))).collect()
}

impl Runtime {
    fn new(platform: Platform, device: Device) -> Result<Self> {
        let full_name = platform.name()?;
        let name = match full_name.split(|letter: char| !letter.is_alphanumeric()).next() {
            Some("Portable") => "PoCL",
            word => word.unwrap_or_default(),
        };
        // The other compilers round these correctly, and OpenCL does only when asked.
        let is_exact = device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let options = if is_exact { "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt" } else { "-cl-std=CL3.0" };
        let context = Context::from_device(&device)?;
        Ok(Self {
            name: name.to_owned(),
            description: format!("{full_name} {}, {options}", device.driver_version()?),
            device_name: format!("{}: {}", full_name.trim(), device.name()?.trim()),
            queue: CommandQueue::create_default(&context, 0)?,
            program: Program::create_and_build_from_source(&context, OPENCL_C, options)?,
            context,
        })
    }

    pub fn load<'a>(&'a self, name: &str, problem: &'a Problem) -> Result<Loaded<'a>> {
        let kernel = Kernel::create(&self.program, &format!("twin_{name}"))?;
        let (mut buffers, mut memory) = (Vec::new(), OnDevice::arguments(&cuf_rt::Device::cpu()?, problem)?);
        for ((position, argument), array) in (0..).zip(&problem.arguments).zip(&mut memory) {
            if let Argument::Value(data) = argument {
                // SAFETY: the twin declares this argument with the value's type.
                any_type!(Data, data, values => unsafe { kernel.set_arg(position, &values[0]) })?;
                buffers.push(None);
                continue;
            }
            let (address, bytes) = (array.address()?, argument.data().bytes().len());
            // SAFETY: the array has that many bytes and outlives the buffer, and the twin takes a pointer here.
            unsafe {
                let buffer = Buffer::<u8>::create(&self.context, CL_MEM_USE_HOST_PTR, bytes, address)?;
                kernel.set_arg(position, &buffer.get())?;
                buffers.push(Some(buffer));
            }
        }
        Ok(Loaded { queue: &self.queue, kernel, problem, buffers, _memory: memory })
    }
}

pub struct Loaded<'a> {
    queue: &'a CommandQueue,
    kernel: Kernel,
    problem: &'a Problem,
    buffers: Vec<Option<Buffer<u8>>>,
    /// Dropped after the buffers, which lie in it.
    _memory: Vec<OnDevice>,
}

impl Runner for Loaded<'_> {
    fn run(&mut self) -> Result<()> {
        let Problem { grid, block, .. } = self.problem;
        let threads: [usize; 3] = std::array::from_fn(|axis| grid[axis] * block[axis]);
        // SAFETY: every argument is set, and the problem's shape keeps the twin within them.
        unsafe {
            self.queue.enqueue_nd_range_kernel(self.kernel.get(), 3, null_mut(), threads.as_ptr(), block.as_ptr(), &[])
        }?;
        Ok(self.queue.finish()?)
    }

    fn read(&mut self, position: usize) -> Result<Data> {
        let mut data = self.problem.arguments[position].data().clone();
        if let Some(buffer) = &self.buffers[position] {
            // SAFETY: the read blocks, and the data have the buffer's size.
            unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, data.bytes_mut(), &[]) }?;
        }
        Ok(data)
    }
}
