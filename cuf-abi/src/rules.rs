//! The rules for the numbers of a launch, with their words. `cuf_kernel!` and the compiler run them on the slots that are
//! constant, and every launch runs them again with its device's limits.

use std::fmt;

use crate::limits;

/// Text built in a `const fn`, where `format!` is not available. What does not fit is dropped.
#[derive(Clone, Copy)]
pub struct Message<const CAPACITY: usize = 1024> {
    bytes: [u8; CAPACITY],
    length: usize,
}

/// Joins strings, `#numbers` and `@shapes` into a [`Message`].
#[macro_export]
macro_rules! message {
    ($text:ident <-) => {};
    ($text:ident <- # $number:expr $(, $($rest:tt)*)?) => {
        $text.number($number as i128);
        $crate::message!($text <- $($($rest)*)?);
    };
    ($text:ident <- @ $shape:expr $(, $($rest:tt)*)?) => {
        $text.shape($shape);
        $crate::message!($text <- $($($rest)*)?);
    };
    ($text:ident <- $part:expr $(, $($rest:tt)*)?) => {
        $text.push($part);
        $crate::message!($text <- $($($rest)*)?);
    };
    ($($parts:tt)*) => {{
        let mut text = $crate::rules::Message::EMPTY;
        $crate::message!(text <- $($parts)*);
        text
    }};
}

impl<const CAPACITY: usize> Message<CAPACITY> {
    /// No text.
    pub const EMPTY: Self = Self { bytes: [0; CAPACITY], length: 0 };

    /// Appends text.
    pub const fn push(&mut self, text: &str) {
        if text.len() <= CAPACITY - self.length {
            self.bytes.split_at_mut(self.length).1.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
            self.length += text.len();
        }
    }

    /// Appends a number.
    pub const fn number(&mut self, value: i128) {
        if value < 0 {
            self.push("-");
        }
        self.digits(value.unsigned_abs());
    }

    const fn digits(&mut self, value: u128) {
        if value >= 10 {
            self.digits(value / 10);
        }
        self.push("0123456789".split_at((value % 10) as usize).1.split_at(1).0);
    }

    /// Appends a shape as a slot would give it: `256`, `(16, 16)` or `(8, 8, 4)`.
    pub const fn shape(&mut self, shape: [i128; 3]) {
        match shape {
            [x, 1, 1] => self.number(x),
            [x, y, 1] => {
                message!(self <- "(", #x, ", ", #y, ")");
            }
            [x, y, z] => {
                message!(self <- "(", #x, ", ", #y, ", ", #z, ")");
            }
        }
    }

    /// Whether there is no text.
    pub const fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The text.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

/// The limits that differ between devices.
#[derive(Clone, Copy, Debug)]
pub struct Limits<'a> {
    /// The device's name, or `None` for the most that any GPU allows.
    pub device: Option<&'a str>,
    /// Threads in a block of this kernel, which its registers can hold below 1024.
    pub block_threads: u32,
    /// Static and dynamic shared bytes of a block, after opting in.
    pub shared_bytes: u32,
    /// Blocks in a cluster, or 0 without clusters.
    pub cluster_blocks: u32,
}

impl Limits<'_> {
    /// What is known at compile time.
    pub const ANY_GPU: Self = Self {
        device: None,
        block_threads: limits::BLOCK_THREADS,
        shared_bytes: limits::SHARED_BYTES,
        cluster_blocks: limits::CLUSTER_BLOCKS,
    };

    const fn owner(&self) -> &str {
        match self.device {
            Some(name) => name,
            None => "the largest GPU",
        }
    }
}

/// What a kernel asks of its launches.
#[derive(Clone, Copy, Debug)]
pub struct Rules<'a> {
    /// As messages name it: `module::kernel`.
    pub name: &'a str,
    /// `grid_global`.
    pub is_cooperative: bool,
    /// The first operand of `launch_bounds`.
    pub max_threads: Option<u32>,
    /// `cluster_dims`.
    pub cluster: Option<[u32; 3]>,
    /// `reqd_work_group_size`.
    pub required_block: Option<[u32; 3]>,
    /// The size of its shared variables of fixed size.
    pub static_shared_bytes: u32,
    /// The name of an array in dynamic shared memory, if it has any.
    pub dynamic_shared: Option<&'a str>,
}

const AXES: [&str; 3] = ["x", "y", "z"];

const fn widen([x, y, z]: [u32; 3]) -> [i128; 3] {
    [x as i128, y as i128, z as i128]
}

// A `Box` cannot be made in a `const fn`.
#[allow(clippy::result_large_err)]
impl<'a> Rules<'a> {
    /// A kernel that asks for nothing.
    pub const fn new(name: &'a str) -> Self {
        Self {
            name,
            is_cooperative: false,
            max_threads: None,
            cluster: None,
            required_block: None,
            static_shared_bytes: 0,
            dynamic_shared: None,
        }
    }

    /// Checks a whole launch. A grid of `None` is `*`. After `Ok`, every number fits a `u32`.
    #[inline]
    pub fn check(
        &self,
        grid: Option<[i128; 3]>,
        block: [i128; 3],
        shared_bytes: i128,
        limits: &Limits,
    ) -> Result<(), Message> {
        self.check_block(block, limits)?;
        self.check_cluster(limits)?;
        if let Some(grid) = grid {
            self.check_grid(grid)?;
            // Bytes computed from a size of zero are zero, and no thread will look for them.
            if grid.contains(&0) && shared_bytes == 0 {
                return Ok(());
            }
        }
        self.check_shared(shared_bytes, limits)
    }

    /// Checks the grid alone.
    pub const fn check_grid(&self, grid: [i128; 3]) -> Result<(), Message> {
        let mut axis = 0;
        while axis < 3 {
            let (blocks, most) = (grid[axis], limits::GRID[axis]);
            if blocks < 0 {
                return Err(message!(
                    "the grid of `", self.name, "` has ", #blocks, " blocks along ", AXES[axis],
                    "; give 0 or more, or `*` as the grid to fill the device"
                ));
            }
            if blocks > most as i128 {
                let remedy = if axis == 0 { "let each thread do more" } else { "put the long dimension along x" };
                return Err(message!(
                    "the grid of `", self.name, "` has ", #blocks, " blocks along ", AXES[axis], ", but the limit is ",
                    #most, "; ", remedy
                ));
            }
            if let Some(cluster) = self.cluster
                && blocks % cluster[axis] as i128 != 0
            {
                let size = cluster[axis] as i128;
                return Err(message!(
                    "the grid of `", self.name, "` has ", #blocks, " blocks along ", AXES[axis], ", which its cluster_dims(",
                    #cluster[0], ", ", #cluster[1], ", ", #cluster[2], ") does not divide; the grid counts blocks, so ",
                    "give a multiple of ", #size, ", such as ", #(blocks / size + 1) * size
                ));
            }
            axis += 1;
        }
        Ok(())
    }

    /// Checks the block alone.
    pub const fn check_block(&self, block: [i128; 3], limits: &Limits) -> Result<(), Message> {
        let mut axis = 0;
        while axis < 3 {
            if block[axis] < 1 {
                return Err(message!(
                    "the block of `", self.name, "` has ", #block[axis], " threads along ", AXES[axis],
                    "; a block needs at least 1 along each axis"
                ));
            }
            axis += 1;
        }
        if let Some(required) = self.required_block {
            let [x, y, z] = widen(required);
            if block[0] != x || block[1] != y || block[2] != z {
                return Err(message!(
                    "the block of `", self.name, "` is ", @block, ", but it has reqd_work_group_size(", #x, ", ", #y,
                    ", ", #z, "); give ", @[x, y, z], " as the block"
                ));
            }
        }

        let threads = block[0].saturating_mul(block[1]).saturating_mul(block[2]);
        let bound = match self.max_threads {
            Some(most) => most,
            None => limits::BLOCK_THREADS,
        };
        let is_legal = threads <= limits::BLOCK_THREADS as i128 && block[2] <= limits::BLOCK[2] as i128;
        if is_legal && threads <= bound as i128 && threads <= limits.block_threads as i128 {
            return Ok(());
        }

        let mut text = message!("the block of `", self.name, "` has ", #threads, " threads");
        if block[1] != 1 || block[2] != 1 {
            message!(text <- " in the shape ", @block);
        }
        if let Some(most) = self.max_threads
            && threads > most as i128
        {
            message!(text <- ", but its launch_bounds allows ", #most, "; use a smaller block, or raise the bound");
        } else if threads > limits::BLOCK_THREADS as i128 {
            message!(text <- ", but the limit is ", #limits::BLOCK_THREADS, "; use a smaller block and a larger grid");
        } else if block[2] > limits::BLOCK[2] as i128 {
            message!(text <- ", but the limit along z is ", #limits::BLOCK[2], "; put the long dimension along x");
        } else {
            message!(
                text <- ", but ", limits.owner(), " has registers for only ", #limits.block_threads,
                " of them; use a smaller block, or give the kernel launch_bounds(", #threads, ")"
            );
        }
        Err(text)
    }

    /// Checks the dynamic shared bytes alone.
    pub const fn check_shared(&self, bytes: i128, limits: &Limits) -> Result<(), Message> {
        if bytes < 0 {
            return Err(message!("`", self.name, "` is given ", #bytes, " bytes of shared memory; give 0 or more"));
        }
        if let (0, Some(array)) = (bytes, self.dynamic_shared) {
            return Err(message!(
                "`",
                self.name,
                "` keeps `",
                array,
                "` in dynamic shared memory, but is given 0 bytes of it; ",
                "give the bytes that its shared arrays need in the third slot: <<<grid, block, bytes>>>"
            ));
        }
        let room = limits.shared_bytes.saturating_sub(self.static_shared_bytes);
        if bytes > room as i128 {
            let mut text = message!("`", self.name, "` is given ", #bytes, " bytes of shared memory");
            if self.static_shared_bytes > 0 {
                message!(text <- " beside its own ", #self.static_shared_bytes);
            }
            message!(text <- ", but ", limits.owner(), " has ", #limits.shared_bytes, " for a block; give at most ", #room);
            return Err(text);
        }
        Ok(())
    }

    fn check_cluster(&self, limits: &Limits) -> Result<(), Message> {
        let Some([x, y, z]) = self.cluster.map(widen) else { return Ok(()) };
        match limits.cluster_blocks {
            0 => Err(message!(
                "`",
                self.name,
                "` has cluster_dims, but ",
                limits.owner(),
                " has no clusters; run it on sm_90 or later"
            )),
            most if x * y * z > most.into() => Err(message!(
                "`", self.name, "` has clusters of ", #x * y * z, " blocks, but ", limits.owner(), " allows ", #most,
                "; make its cluster_dims smaller"
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Limits = Limits { device: Some("cuda:0"), block_threads: 640, shared_bytes: 65536, cluster_blocks: 0 };

    fn refusal(rules: Rules, grid: [i128; 3], block: [i128; 3], bytes: i128, limits: &Limits) -> String {
        rules.check(Some(grid), block, bytes, limits).unwrap_err().to_string()
    }

    #[test]
    fn the_limits_themselves_are_allowed() {
        let rules = Rules::new("k");
        rules.check(Some(widen(limits::GRID)), [4, 4, 64], 227 * 1024, &Limits::ANY_GPU).unwrap();
        rules.check(None, [640, 1, 1], 65536, &SMALL).unwrap();
    }

    #[test]
    fn a_device_adds_its_own_limits() {
        let rules = Rules { static_shared_bytes: 1024, ..Rules::new("m::k") };
        assert_eq!(
            refusal(rules, [1; 3], [32, 32, 1], 0, &SMALL),
            "the block of `m::k` has 1024 threads in the shape (32, 32), but cuda:0 has registers for only 640 of them; \
             use a smaller block, or give the kernel launch_bounds(1024)"
        );
        assert_eq!(
            refusal(rules, [1; 3], [1; 3], 65536, &SMALL),
            "`m::k` is given 65536 bytes of shared memory beside its own 1024, but cuda:0 has 65536 for a block; \
             give at most 64512"
        );
        let rules = Rules { cluster: Some([4, 4, 1]), ..rules };
        assert_eq!(
            refusal(rules, [4; 3], [1; 3], 0, &SMALL),
            "`m::k` has cluster_dims, but cuda:0 has no clusters; run it on sm_90 or later"
        );
        assert_eq!(
            refusal(rules, [4; 3], [1; 3], 0, &Limits { cluster_blocks: 8, ..SMALL }),
            "`m::k` has clusters of 16 blocks, but cuda:0 allows 8; make its cluster_dims smaller"
        );
    }

    #[test]
    fn extreme_numbers_are_refused_without_overflow() {
        for value in [i128::MIN, i128::MAX] {
            let rules = Rules::new("k");
            assert!(rules.check(Some([value; 3]), [1; 3], 0, &SMALL).is_err());
            assert!(rules.check(None, [value; 3], 0, &SMALL).is_err());
            assert!(rules.check(None, [1; 3], value, &SMALL).is_err());
        }
    }

    #[test]
    fn an_empty_grid_needs_no_shared_memory() {
        let rules = Rules { dynamic_shared: Some("s"), ..Rules::new("k") };
        rules.check(Some([0, 1, 1]), [32, 1, 1], 0, &SMALL).unwrap();
        assert!(rules.check(Some([1; 3]), [32, 1, 1], 0, &SMALL).is_err());
    }
}
