//! Memory that a program knows by its address, and hints about managed memory.

use std::ops::Range;
use std::sync::Arc;

use cuf_abi::host::Space;
use cuf_abi::runtime::Buffer;

use super::devices::apply;
use super::{Api, Attempt, refuse};
use crate::backend::{MemoryKind, Setting};
use crate::device::{Memory, Owner, Region};
use crate::host::heap::{Contents, Role};
use crate::{DeviceKind, lock};

/// Rows start where a warp's accesses coalesce best.
const PITCH_BYTES: i64 = 512;
/// The number that stands for the host among devices.
const HOST: i64 = -1;

fn first_byte(address: u64) -> Range<u64> {
    address..address.saturating_add(1)
}

impl Api<'_, '_> {
    pub fn allocate_until_freed(&mut self, bytes: i64, space: Space) -> Attempt<u64> {
        let Ok(bytes) = usize::try_from(bytes) else {
            refuse!(MemoryAllocation, "no memory holds {bytes} bytes; count them in an integer(8)")
        };
        if bytes == 0 {
            return Ok(0);
        }
        let address = self.state.heap.allocate(self.queue.device, bytes, space, Contents::Plain, Role::Allocated)?;
        self.state.heap.keep_until_freed(address);
        Ok(address)
    }

    /// Their address and their pitch.
    pub fn allocate_pitched(&mut self, width: i64, rows: [i64; 2]) -> Attempt<(u64, i64)> {
        if width < 0 || rows.iter().any(|&count| count < 0) {
            refuse!(InvalidValue, "memory cannot have {} by {} rows of {width} bytes", rows[0], rows[1]);
        }
        let pitch = width.saturating_add(PITCH_BYTES - 1) / PITCH_BYTES * PITCH_BYTES;
        let bytes = pitch.saturating_mul(rows[0]).saturating_mul(rows[1]);
        Ok((self.allocate_until_freed(bytes, Space::Device)?, pitch))
    }

    pub fn require_freeable(&self, address: u64, space: Space) -> Attempt<()> {
        let is_of_that_kind = space != Space::Pinned || self.state.heap.pinned(&first_byte(address)).is_some();
        if !is_of_that_kind || !self.state.heap.is_freeable(address, space) {
            let maker = if space == Space::Pinned { "cudaHostAlloc" } else { "cudaMalloc" };
            refuse!(InvalidValue, "this address is not one that `{maker}` gave, or it has been freed");
        }
        Ok(())
    }

    /// The pages are not locked, so copies of them do not overlap host code.
    pub fn note_registered(&self, buffer: &Buffer, bytes: i64) -> Attempt<()> {
        let address = buffer.address;
        let bytes = bytes.min(buffer.elements.saturating_mul(buffer.element_bytes));
        let Some(end) = address.checked_add_signed(bytes).filter(|&end| address != 0 && end > address) else {
            refuse!(InvalidValue, "{bytes} bytes at the address {address:#x} cannot be registered")
        };
        let registered = &mut lock(self.cudafor.settings).registered;
        let is_pinned = self.state.heap.pinned(&first_byte(address)).is_some();
        if is_pinned || registered.iter().any(|known| known.start < end && address < known.end) {
            refuse!(HostMemoryAlreadyRegistered, "this memory is registered already");
        }
        registered.push(address..end);
        Ok(())
    }

    pub fn forget_registered(&self, address: u64) -> Attempt<()> {
        let registered = &mut lock(self.cudafor.settings).registered;
        let Some(position) = registered.iter().position(|known| known.start == address) else {
            refuse!(HostMemoryNotRegistered, "`cudaHostRegister` has not been given this address")
        };
        registered.swap_remove(position);
        Ok(())
    }

    fn registered(&self, address: u64) -> Option<Range<u64>> {
        lock(self.cudafor.settings).registered.iter().find(|known| known.contains(&address)).cloned()
    }

    /// Lets kernels be given host memory, at the address that the host knows it by.
    pub fn map(&mut self, address: u64) -> Attempt<u64> {
        if self.state.heap.map_to_device(address) {
            return Ok(address);
        }
        let (device, registered) = (self.current(), self.registered(address));
        let Some(Range { start, end }) = registered else {
            refuse!(InvalidValue, "this memory is neither pinned nor registered; get it from `cudaHostAlloc`")
        };
        if device.kind != DeviceKind::Cpu {
            refuse!(NotSupported, "{} cannot reach registered memory; get it from `cudaHostAlloc`", device.label);
        }
        let len = [(end - start) as usize];
        let memory = Memory::at(device, start, len[0], MemoryKind::Pinned, Owner::Foreign);
        self.state.heap.add_argument(&Region::flat(&memory, start, 1, &len), true, false);
        Ok(address)
    }

    /// The `cudaMemoryType`, the device, and the addresses on the device and on the host.
    pub fn facts_of(&self, address: u64) -> Attempt<[i64; 4]> {
        let heap = &self.state.heap;
        let memory = heap.device_memory(Some(first_byte(address)), false).ok().or(heap.pinned(&first_byte(address)));
        let word = address as i64;
        Ok(match memory.map(|memory| (memory.kind, self.number_of(memory.device))) {
            Some((MemoryKind::Pinned, device)) => [1, device?, word, word],
            Some((MemoryKind::Device, device)) => [2, device?, word, 0],
            Some((MemoryKind::Managed, device)) => [3, device?, word, word],
            None if self.registered(address).is_some() => [1, self.number_of(self.current())?, 0, word],
            None => [0, -2, 0, word],
        })
    }

    /// The address of the device allocation that an array lies in.
    pub fn allocation_of(&mut self, array: &Buffer) -> Attempt<u64> {
        let address = self.address_on_current(array.address)?;
        Ok(self.state.heap.device_memory(Some(first_byte(address)), false)?.address)
    }

    /// Where a variable starts on the current device.
    pub fn symbol(&mut self, symbol: &Buffer) -> Attempt<u64> {
        if !matches!(symbol.space, Space::Device | Space::Managed) || symbol.address == 0 {
            refuse!(InvalidSymbol, "this is not a variable on the device");
        }
        Ok(self.address_on_current(symbol.address)?)
    }

    /// The managed memory that a hint is about. A hint about any other is passed over, like one that reaches too far.
    fn hinted(&self, buffer: &Buffer, count: i64) -> Option<(Arc<Memory>, Range<u64>)> {
        let (memory, whole) = self.state.heap.device_extent(Some(first_byte(buffer.address)), false).ok()?;
        let bytes = count.saturating_mul(buffer.element_bytes).max(0) as u64;
        let addresses = buffer.address..buffer.address.saturating_add(bytes).min(whole.end);
        (memory.kind == MemoryKind::Managed && !addresses.is_empty()).then(|| (memory.clone(), addresses))
    }

    fn ordinal_or_host(&self, device: i64) -> Attempt<Option<usize>> {
        Ok(if device == HOST { None } else { Some(self.device(device)?.ordinal) })
    }

    pub fn give_advice(&self, buffer: &Buffer, count: i64, advice: i64, device: i64) -> Attempt<()> {
        let device = match advice {
            // These are about no device in particular.
            1 | 2 | 4 => None,
            3 | 5 | 6 => self.ordinal_or_host(device)?,
            _ => refuse!(InvalidValue, "{advice} is not advice that `cudaMemAdvise` takes"),
        };
        let Some((memory, addresses)) = self.hinted(buffer, count) else { return Ok(()) };
        apply(memory.device, Setting::Advice { addresses, advice: advice as u32, device })
    }

    pub fn start_moving(&self, buffer: &Buffer, count: i64, device: i64, stream: i64) -> Attempt<()> {
        let (device, queue) = (self.ordinal_or_host(device)?, self.streams.queue(self.queue, stream)?);
        let Some((memory, addresses)) = self.hinted(buffer, count) else { return Ok(()) };
        let mut turn = queue.turn();
        turn.uses_range(&memory, addresses.clone(), false)?;
        let started = queue.device.backend.apply(Setting::Prefetch { addresses, device, stream: queue.handle });
        Ok(turn.submitted(false, started)?)
    }
}
