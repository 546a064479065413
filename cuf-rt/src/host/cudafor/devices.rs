//! Which devices a call sees, which of them is current, and what is set on each.

use std::sync::Arc;

use cuf_abi::host::{DeviceOption, Space};

use super::{Api, Attempt, Failure, properties, refuse};
use crate::backend::{Question, Setting};
use crate::device::{self, Allocation, DeviceState, Memory};
use crate::error::count;
use crate::host::heap::Role;
use crate::library::{Storage, Variable};
use crate::{DeviceKind, ErrorKind, Result, lock};

/// The values of `cudaLimit` 0 to 6 that a new context of a GPU has.
const LIMITS: [i64; 7] = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0];

/// Hands the driver a setting. If it objects, that is to the value.
pub(super) fn apply(device: &DeviceState, setting: Setting) -> Attempt<()> {
    device.backend.apply(setting).map_err(|error| match error.kind() {
        ErrorKind::Driver => Failure { code: Some(cuf_abi::cudafor::Code::InvalidValue), error },
        _ => error.into(),
    })
}

/// Whether each device has a variable of its own, as it has of a module's `device` and `constant` data of fixed size.
fn is_on_each_device(variable: &Variable) -> bool {
    variable.bounds.is_some() && matches!(variable.storage, Storage::Device | Storage::Constant(_))
}

impl Api<'_, '_> {
    /// The one that `cudaSetDevice` has chosen.
    pub fn current(&self) -> &'static DeviceState {
        self.queue.device
    }

    pub fn devices(&self) -> Result<&[&'static DeviceState]> {
        if let Some(devices) = self.cudafor.devices.get() {
            return Ok(devices);
        }
        let devices = device::with_its_neighbours(self.instance.device, self.cudafor.is_program)?;
        Ok(self.cudafor.devices.get_or_init(|| devices))
    }

    pub fn device(&self, number: i64) -> Attempt<&'static DeviceState> {
        if number == 0 {
            return Ok(self.instance.device);
        }
        let devices = self.devices()?;
        if let Some(device) = usize::try_from(number).ok().and_then(|number| devices.get(number)) {
            return Ok(device);
        }
        let (kind, seen) = (self.instance.device.kind, count(devices.len(), "device"));
        let remedy = match kind {
            DeviceKind::Cuda if self.cudafor.is_program => String::new(),
            _ => format!("; for more, list them as in CUF_DEVICE={kind}:0,{kind}:1"),
        };
        refuse!(InvalidDevice, "there is no device {number}: this code sees {seen}, counted from 0{remedy}")
    }

    /// A device that the call does not see has none, which CUDA writes as -2.
    pub fn number_of(&self, device: &DeviceState) -> Result<i64> {
        if device.is(self.instance.device) {
            return Ok(0);
        }
        Ok(self.devices()?.iter().position(|it| it.is(device)).map_or(-2, |number| number as i64))
    }

    pub fn current_number(&self) -> Result<i64> {
        self.number_of(self.current())
    }

    pub fn make_current(&mut self, number: i64) -> Attempt<()> {
        let queue = self.device(number)?.thread_queue()?;
        self.streams.note_default(self.queue);
        *self.queue = queue;
        Ok(())
    }

    pub fn first_device_with(&self, capability: (i64, i64), bytes: i64) -> Attempt<i64> {
        let suits = |device: &&DeviceState| {
            properties::capability(device) >= capability && properties::total_bytes(device) >= bytes
        };
        Ok(self.devices()?.iter().position(suits).unwrap_or(0) as i64)
    }

    pub fn version_of(&self, is_driver: bool) -> Attempt<i64> {
        let driver = if is_driver { self.current().backend.ask(Question::DriverVersion)? } else { None };
        Ok(driver.unwrap_or(properties::VERSION))
    }

    pub fn attribute_of(&self, device: i64, attribute: i64) -> Attempt<i64> {
        if !(1..=properties::LAST_ATTRIBUTE).contains(&attribute) {
            refuse!(InvalidValue, "{attribute} is not the number of a device's attribute");
        }
        Ok(properties::attribute(self.device(device)?, attribute)?)
    }

    /// Its name, and its attributes from number 1 on.
    pub fn description_of(&self, device: i64) -> Attempt<(&'static str, Vec<i64>)> {
        let device = self.device(device)?;
        let attributes = (1..=properties::LAST_ATTRIBUTE).map(|number| properties::attribute(device, number));
        Ok((&device.backend.properties().name, attributes.collect::<Result<_>>()?))
    }

    pub fn memory_of(&self, device: i64) -> Attempt<i64> {
        Ok(properties::total_bytes(self.device(device)?))
    }

    /// Memory stays, since Fortran still has names for it.
    pub fn reset(&mut self) -> Attempt<()> {
        let device = self.current();
        self.streams.destroy_all(self.queue)?;
        let mut settings = lock(self.cudafor.settings);
        settings.options.retain(|key, _| key.0 != device.ordinal);
        settings.kernel_attributes.retain(|key, _| key.0 != device.ordinal);
        settings.peers.retain(|&(ours, theirs)| ours != device.ordinal && theirs != device.ordinal);
        Ok(())
    }

    pub fn read_option(&self, option: DeviceOption, number: i64) -> Attempt<i64> {
        let device = self.current();
        let mut default = 0;
        if option == DeviceOption::Limit {
            default = default_limit(number)?;
            if let Some(answer) = device.backend.ask(Question::Limit(number as u32))? {
                return Ok(answer);
            }
        }
        Ok(lock(self.cudafor.settings)
            .options
            .get(&(device.ordinal, option as u64, number))
            .copied()
            .unwrap_or(default))
    }

    pub fn write_option(&self, option: DeviceOption, number: i64, value: i64) -> Attempt<()> {
        let device = self.current();
        let (what, most) = match option {
            DeviceOption::Flags => ("a set of flags for a device", 0xff),
            DeviceOption::Limit => ("a value for a limit", i64::MAX),
            DeviceOption::CacheConfig => ("a cache configuration", 3),
            DeviceOption::SharedMemConfig => ("a configuration of shared memory", 2),
        };
        if !(0..=most).contains(&value) {
            refuse!(InvalidValue, "{value} is not {what}");
        }
        match option {
            DeviceOption::Limit => {
                default_limit(number)?;
                apply(device, Setting::Limit { number: number as u32, value: value as usize })?;
            }
            DeviceOption::CacheConfig => apply(device, Setting::Cache(value as u32))?,
            // The context is shared with Rust and exists already, and no GPU since sm_50 has a choice of banks.
            DeviceOption::Flags | DeviceOption::SharedMemConfig => {}
        }
        lock(self.cudafor.settings).options.insert((device.ordinal, option as u64, number), value);
        Ok(())
    }

    pub fn reaches(&self, device: i64, peer: i64) -> Attempt<bool> {
        let (device, peer) = (self.device(device)?, self.device(peer)?);
        let answer = device.backend.ask(Question::ReachesPeer(peer.ordinal))?;
        Ok(!device.is(peer) && answer.map_or(device.kind != DeviceKind::OpenCl, |answer| answer != 0))
    }

    pub fn allow_peer(&self, number: i64, flags: i64, is_enabled: bool) -> Attempt<()> {
        let (device, peer) = (self.current(), self.device(number)?);
        let pair = (device.ordinal, peer.ordinal);
        if flags != 0 {
            refuse!(InvalidValue, "the flags for access to a peer must be 0, not {flags}");
        }
        if !is_enabled {
            if !lock(self.cudafor.settings).peers.remove(&pair) {
                refuse!(PeerAccessNotEnabled, "{} has no access to {}", device.label, peer.label);
            }
            return Ok(());
        }
        if device.is(peer) {
            refuse!(InvalidDevice, "device {number} is the current one, and cannot be its own peer");
        }
        if !self.reaches(self.number_of(device)?, number)? {
            refuse!(PeerAccessUnsupported, "{} cannot reach the memory of {}; copy the data", device.label, peer.label);
        }
        apply(device, Setting::PeerAccess(peer.ordinal))?;
        if !lock(self.cudafor.settings).peers.insert(pair) {
            refuse!(PeerAccessAlreadyEnabled, "{} has access to {} already", device.label, peer.label);
        }
        Ok(())
    }

    /// Refuses to give a kernel on the current device what it cannot reach.
    #[inline]
    pub fn require_reach(&self, memory: &Arc<Memory>, name: &str) -> Result<()> {
        let (device, owner) = (self.current(), memory.device);
        let is_everywhere = memory.kind != crate::backend::MemoryKind::Device;
        if device.is(owner)
            || is_everywhere
            || lock(self.cudafor.settings).peers.contains(&(device.ordinal, owner.ordinal))
        {
            return Ok(());
        }
        let (ours, theirs) = (self.number_of(device)?, self.number_of(owner)?);
        crate::error::fail!(
            Launch,
            "`{name}` is on device {theirs}, but the launch goes to device {ours}; \
             allocate it after `cudaSetDevice({ours})`, or call `cudaDeviceEnablePeerAccess({theirs}, 0)`"
        )
    }

    /// Compiled code knows a variable that each device has by its address on device 0. This gives the one on another.
    #[inline]
    pub fn address_on(&mut self, device: &'static DeviceState, address: u64) -> Result<u64> {
        if device.is(self.instance.device) {
            return Ok(address);
        }
        let library = self.instance.library;
        // A host procedure's saved variable has no module's name, and exists once.
        let is_wanted = |variable: &Variable| is_on_each_device(variable) && !variable.name.starts_with("::");
        for (index, variable) in library.variables.iter().enumerate().filter(|(_, variable)| is_wanted(variable)) {
            let Some(first) = &self.state.variables.allocations[index] else { continue };
            if first.region().addresses().contains(&address)
                && let Some(own) = library.on(device).variable(index)?
            {
                let skipped = address - first.address;
                self.state.heap.adopt(&own.memory, Space::Device, variable.holds_addresses, Role::Fixed);
                return Ok(own.address + skipped);
            }
        }
        Ok(address)
    }

    #[inline]
    pub fn address_on_current(&mut self, address: u64) -> Result<u64> {
        self.address_on(self.current(), address)
    }

    /// Checks that the current device reaches the module variables that a kernel names. If that is not device 0, this
    /// gives the storage of all the variables there.
    pub fn variables_for_launch(&self, named: &[(u32, bool)]) -> Result<Option<Vec<Option<Allocation>>>> {
        let (library, first) = (self.instance.library, &self.state.variables.allocations);
        let mut own = (!self.current().is(self.instance.device)).then(|| first.clone());
        for index in named.iter().map(|&(number, _)| number as usize) {
            let variable = &library.variables[index];
            match (&mut own, &first[index]) {
                (Some(own), _) if is_on_each_device(variable) => {
                    own[index] = library.on(self.current()).variable(index)?
                }
                (_, Some(allocation)) => self.require_reach(&allocation.memory, variable.name)?,
                (_, None) => {}
            }
        }
        Ok(own)
    }
}

fn default_limit(number: i64) -> Attempt<i64> {
    match usize::try_from(number).ok().and_then(|number| LIMITS.get(number)) {
        Some(&value) => Ok(value),
        None => refuse!(UnsupportedLimit, "{number} is not the number of a limit"),
    }
}
