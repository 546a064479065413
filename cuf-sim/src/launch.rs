//! A launch, and the rules that a GPU holds it to.

use crate::error::{Error, Refusal, Result};
use crate::module::Kernel;

/// The simulated GPU: an sm_90 part with few multiprocessors, so that a grid that fills it runs quickly.
#[allow(missing_docs)]
pub mod limits {
    pub const COMPUTE_CAPABILITY: (u32, u32) = (9, 0);
    pub const MEMORY_BYTES: u64 = 16 << 30;
    pub const MULTIPROCESSORS: u32 = 16;
    /// Blocks can wait for each other as if there were this many, so that a grid sized for a large GPU runs too.
    pub const RESIDENT_MULTIPROCESSORS: u32 = 132;
    pub const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
    pub const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
    pub const THREADS_PER_BLOCK: u32 = 1024;
    pub const BLOCK: [u32; 3] = [1024, 1024, 64];
    pub const GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
    pub const BLOCKS_PER_CLUSTER: u32 = 16;
    pub const SHARED_BYTES: u32 = 227 << 10;
    pub const LOCAL_BYTES: u32 = 512 << 10;
}

/// A name for a range of global memory.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    /// What reports call it.
    pub name: &'a str,
    /// Its first byte.
    pub address: u64,
    /// Its length.
    pub bytes: u64,
}

impl Label<'_> {
    /// A length that reaches the end of the allocation.
    pub const TO_THE_END: u64 = u64::MAX;
}

/// Everything about a launch but the kernel. The default is one thread with no parameters.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Blocks in a cluster, if not the kernel's own shape.
    pub cluster: Option<[u32; 3]>,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// Whether all blocks must be resident at once.
    pub cooperative: bool,
    /// The parameters, each at the offset that its alignment gives it.
    pub parameters: &'a [u8],
    /// Names for reports. An access outside all the labels of its allocation is out of bounds, unless that has none or
    /// is a module's variable.
    pub labels: &'a [Label<'a>],
    /// What reports call the first thread and block: 1 for Fortran, 0 for C.
    pub first_index: u32,
    /// Whether to report what a GPU lets pass: races, unwritten memory and divergent barriers.
    pub is_checked: bool,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Self {
            grid: [1; 3],
            block: [1; 3],
            cluster: None,
            shared_bytes: 0,
            cooperative: false,
            parameters: &[],
            labels: &[],
            first_index: 0,
            is_checked: true,
        }
    }
}

pub(crate) fn volume(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Launch<'_> {
    /// Applies a GPU's rules without running anything, and returns the cluster's shape if the launch has one.
    pub fn check(&self, kernel: &Kernel) -> Result<Option<[u32; 3]>> {
        let refuse = |why: String| Err(Error::Refused(Refusal::Value, why));
        let Self { grid, block, .. } = *self;
        for (what, shape, limit) in [("grid", grid, limits::GRID), ("block", block, limits::BLOCK)] {
            if shape.iter().zip(limit).any(|(&extent, limit)| extent == 0 || extent > limit) {
                return refuse(format!("the {what} {shape:?} is not between [1, 1, 1] and {limit:?}"));
            }
        }
        let (threads, most) = (volume(block), kernel.max_threads());
        if threads > most.into() {
            return refuse(format!("the block has {threads} threads, and this kernel allows {most}"));
        }
        if let Some(required) = kernel.directives().reqntid.filter(|&required| required != block) {
            return refuse(format!("the block is {block:?}, and this kernel requires {required:?}"));
        }
        if volume(grid).saturating_mul(threads) > u32::MAX.into() {
            return refuse(format!("the simulator runs fewer than 2^32 threads in a launch: shrink the grid {grid:?}"));
        }
        let shared = u64::from(kernel.static_shared_bytes()) + u64::from(self.shared_bytes);
        if shared > limits::SHARED_BYTES.into() {
            return refuse(format!("a block needs {shared} bytes of shared memory, and has {}", limits::SHARED_BYTES));
        }
        let (given, wanted) = (self.parameters.len(), kernel.program.parameter_bytes);
        if given < wanted {
            return refuse(format!("the launch has {given} bytes of parameters, and this kernel takes {wanted}"));
        }
        let resident =
            kernel.blocks_per_multiprocessor(threads as u32, self.shared_bytes) * limits::RESIDENT_MULTIPROCESSORS;
        if self.cooperative && volume(grid) > resident.into() {
            let why = format!("the cooperative grid has {} blocks, and {resident} fit at once", volume(grid));
            return Err(Error::Refused(Refusal::Cooperative, why));
        }
        self.cluster_shape(kernel).map_err(|why| Error::Refused(Refusal::Cluster, why))
    }

    fn cluster_shape(&self, kernel: &Kernel) -> std::result::Result<Option<[u32; 3]>, String> {
        let directives = kernel.directives();
        let shape = match (self.cluster, directives.reqnctapercluster) {
            (Some(given), Some(required)) if given != required => {
                return Err(format!("the cluster is {given:?}, and this kernel requires {required:?}"));
            }
            (Some(shape), _) | (_, Some(shape)) => shape,
            _ if directives.explicitcluster => return Err("this kernel needs a cluster shape".into()),
            _ => return Ok(None),
        };
        let most = directives.maxclusterrank.unwrap_or(u32::MAX).min(limits::BLOCKS_PER_CLUSTER);
        if !(1..=most.into()).contains(&volume(shape)) {
            return Err(format!("the cluster {shape:?} does not have between 1 and {most} blocks"));
        }
        if self.grid.iter().zip(shape).any(|(blocks, extent)| blocks % extent != 0) {
            return Err(format!("the cluster {shape:?} does not divide the grid {:?}", self.grid));
        }
        Ok(Some(shape))
    }
}
