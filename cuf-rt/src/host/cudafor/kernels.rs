//! Questions about kernels, and the code for a launch that is refused.

use cuf_abi::cudafor::Code;
use cuf_abi::limits;
use cuf_abi::rules::Limits;

use super::devices::apply;
use super::{Api, Attempt, properties, refuse};
use crate::backend::{Function, Question, Setting};
use crate::instance::Prepared;
use crate::library::{Kernel, Library};
use crate::{DeviceKind, LaunchConfig, Result, lock};

// Numbers of `CUfunction_attribute`, which `cudaFuncAttribute` shares.
const DYNAMIC_SHARED_BYTES: i64 = 8;
const CARVEOUT: i64 = 9;
const LARGE_CLUSTERS: i64 = 14;
const CLUSTER_POLICY: i64 = 15;

/// Each entry that a launch may take.
fn entries(prepared: &Prepared) -> impl Iterator<Item = Function> {
    [prepared.function].into_iter().chain(prepared.shortcuts.iter().map(|shortcut| shortcut.0))
}

impl Api<'_, '_> {
    /// The library and the position of the kernel that compiled code knows by this number.
    pub fn kernel(&self, number: i64) -> Attempt<(&'static Library, usize)> {
        let library = self.instance.library;
        if let Some(index) = usize::try_from(number).ok().filter(|&index| index < library.kernels.len()) {
            return Ok((library, index));
        }
        match usize::try_from(!number).ok().and_then(|index| library.foreign.get(index)) {
            Some(Ok(found)) => Ok(*found),
            Some(Err(reason)) => refuse!(InvalidDeviceFunction, "{reason}"),
            None => refuse!(InvalidDeviceFunction, "{number} is not a kernel; give the kernel's name"),
        }
    }

    fn loaded(&self, number: i64) -> Attempt<(&'static Kernel, &'static Prepared)> {
        let (library, index) = self.kernel(number)?;
        Ok((&library.kernels[index], library.on(self.current()).prepared(index)?))
    }

    /// From number 0 on. A device that is no GPU has no registers to count.
    pub fn attributes_of_kernel(&self, number: i64) -> Attempt<Vec<i64>> {
        let (device, (Kernel { rules, .. }, prepared)) = (self.current(), self.loaded(number)?);
        let (major, minor) = properties::capability(device);
        let fastest = entries(prepared).last().unwrap_or(prepared.function);
        let mut attributes = Vec::new();
        for attribute in 0..=CLUSTER_POLICY {
            let set = lock(self.cudafor.settings).kernel_attributes.get(&(device.ordinal, number, attribute)).copied();
            let question = Question::OfFunction(fastest, attribute as u32);
            attributes.push(set.unwrap_or(match attribute {
                0 => prepared.function.block_threads.min(rules.max_threads.unwrap_or(u32::MAX)).into(),
                1 => rules.static_shared_bytes.into(),
                2 => self.kernel(number)?.0.constant_bytes.into(),
                // Local memory, and registers.
                3 | 4 => device.backend.ask(question)?.unwrap_or(0),
                // The architectures of its PTX and of its machine code.
                5 | 6 => device.backend.ask(question)?.unwrap_or(10 * major + minor),
                DYNAMIC_SHARED_BYTES => limits::STATIC_SHARED_BYTES.saturating_sub(rules.static_shared_bytes).into(),
                CARVEOUT => -1,
                11..=13 => rules.cluster.map_or(0, |shape| shape[attribute as usize - 11].into()),
                _ => 0,
            }));
        }
        Ok(attributes)
    }

    /// Every kernel has opted in to all the shared memory and the largest clusters that its device has, so for those this
    /// only checks the value.
    pub fn tune_kernel(&self, number: i64, attribute: i64, value: i64) -> Attempt<()> {
        let (device, (Kernel { rules, .. }, prepared)) = (self.current(), self.loaded(number)?);
        let room = device.backend.properties().shared_bytes_per_block.saturating_sub(rules.static_shared_bytes);
        let (what, least, most) = match attribute {
            DYNAMIC_SHARED_BYTES => ("dynamic shared memory", 0, room.into()),
            CARVEOUT => ("carve-out", -1, 100),
            LARGE_CLUSTERS => ("flag for large clusters", 0, 1),
            CLUSTER_POLICY => ("policy for clusters", 0, 2),
            10..=13 => refuse!(NotSupported, "the clusters of `{}` are fixed; give it `cluster_dims`", rules.name),
            _ => refuse!(InvalidValue, "{attribute} is not the number of an attribute that a kernel can be given"),
        };
        if !(least..=most).contains(&value) {
            let (name, label) = (rules.name, &device.label);
            refuse!(InvalidValue, "the {what} of `{name}` cannot be {value}; {label} takes {least} to {most}");
        }
        if attribute == CARVEOUT {
            entries(prepared).try_for_each(|entry| apply(device, Setting::Carveout(entry, value as i32)))?;
        }
        lock(self.cudafor.settings).kernel_attributes.insert((device.ordinal, number, attribute), value);
        Ok(())
    }

    pub fn tune_cache(&self, number: i64, config: i64) -> Attempt<()> {
        if !(0..=3).contains(&config) {
            refuse!(InvalidValue, "{config} is not a cache configuration");
        }
        let setting = |entry| Setting::FunctionCache(entry, config as u32);
        entries(self.loaded(number)?.1).try_for_each(|entry| apply(self.current(), setting(entry)))
    }

    /// A block that cannot be launched gives 0.
    pub fn blocks_per_multiprocessor(&self, number: i64, threads: i64, bytes: i64) -> Attempt<i64> {
        let (device, (kernel, prepared)) = (self.current(), self.loaded(number)?);
        if threads < 1 || bytes < 0 {
            refuse!(InvalidValue, "a block cannot have {threads} threads and {bytes} bytes of shared memory");
        }
        let properties = device.backend.properties();
        let most_threads = prepared.function.block_threads.min(kernel.rules.max_threads.unwrap_or(u32::MAX));
        let shared_bytes = bytes.saturating_add(kernel.rules.static_shared_bytes.into());
        if threads > most_threads.into() || shared_bytes > properties.shared_bytes_per_block.into() {
            return Ok(0);
        }
        let launch = prepared.launch(kernel, [1; 3], [threads as u32, 1, 1], bytes as u32);
        let blocks = i64::from(prepared.resident_blocks(device, &launch)? / properties.multiprocessors.max(1));
        if matches!(device.kind, DeviceKind::Cuda | DeviceKind::Sim) {
            return Ok(blocks);
        }
        let by_shared_memory = i64::from(properties.shared_bytes_per_block) / shared_bytes.max(1);
        Ok(blocks.min(properties::MULTIPROCESSOR_THREADS / threads).min(by_shared_memory))
    }

    /// What CUDA would say to a launch that has been refused. `None` if it would have let the kernel run and go wrong:
    /// a program cannot expect a status for that, and needs cuf's message.
    pub fn code_of_launch(&self, number: i64, config: &LaunchConfig) -> Result<Option<Code>> {
        let Ok((kernel, prepared)) = self.loaded(number) else { return Ok(Some(Code::InvalidDeviceFunction)) };
        let (device, rules) = (self.current(), &kernel.rules);
        let limits = Limits { block_threads: prepared.function.block_threads, ..Limits::ANY_GPU };
        let any_kernel = cuf_abi::rules::Rules::new("");
        let grid = config.grid.unwrap_or(rules.cluster.unwrap_or([1; 3]).map(i128::from));
        if any_kernel.check_block(config.block, &Limits::ANY_GPU).is_err() || any_kernel.check_grid(grid).is_err() {
            return Ok(Some(Code::InvalidConfiguration));
        }
        if rules.check_block(config.block, &limits).is_err() {
            return Ok(Some(Code::LaunchOutOfResources));
        }
        let cluster_blocks: u32 = rules.cluster.map_or(0, |shape| shape.iter().product());
        if rules.check_grid(grid).is_err() || cluster_blocks > prepared.function.cluster_blocks {
            return Ok(Some(Code::InvalidClusterSize));
        }
        let room = device.backend.properties().shared_bytes_per_block.saturating_sub(rules.static_shared_bytes);
        if !(0..=room.into()).contains(&config.shared_bytes) {
            return Ok(Some(Code::InvalidValue));
        }
        if !rules.is_cooperative {
            return Ok(None);
        }
        let launch = prepared.launch(kernel, [1; 3], config.block.map(|it| it as u32), config.shared_bytes as u32);
        let most = device.backend.cooperative_blocks(prepared.resident_blocks(device, &launch)?);
        Ok((grid.iter().product::<i128>() > most.into()).then_some(Code::CooperativeLaunchTooLarge))
    }
}
