//! How a call runs the functions of `cudafor`, which may fail without ending it.

use cuf_abi::host::Space;

use super::Call;
use super::cudafor::{Api, Attempt, Failure, Rows};
use crate::Result;
use crate::device::DeviceState;

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn api(&mut self) -> Api<'_, 'a> {
        let Self { instance, queue, state, streams, cudafor, .. } = self;
        Api { instance, queue, state, streams, cudafor }
    }

    /// Runs a function of `cudafor`, and sets its status. One that is refused gives the default.
    pub(super) fn attempt<T: Default>(&mut self, function: impl FnOnce(&mut Self) -> Attempt<T>) -> Result<T> {
        let (result, failure) = match function(self) {
            Ok(result) => (result, None),
            Err(Failure { code: None, error }) => return Err(error),
            Err(Failure { code: Some(code), error }) => (T::default(), Some((code, self.locate(error)))),
        };
        self.cudafor.statuses.set(failure);
        Ok(result)
    }

    /// The same for one that only gives something up, so that nothing is lost if the program ignores its failure.
    pub(super) fn attempt_release(&mut self, function: impl FnOnce(&mut Self) -> Attempt<()>) -> Result<()> {
        self.attempt(function)?;
        self.cudafor.statuses.excuse();
        Ok(())
    }

    /// `devices` says whose a side is, if it is a variable that each device has.
    ///
    /// # Safety
    /// The buffers must be true.
    pub(super) unsafe fn copy_rows(&mut self, mut rows: Rows, devices: [&'static DeviceState; 2]) -> Attempt<()> {
        rows.check()?;
        for (side, device) in rows.sides.iter_mut().zip(devices) {
            side.address = self.api().address_on(device, side.address)?;
        }
        let spaces = rows.sides.map(|side| side.space);
        if !matches!(spaces[0], Space::Device) && !rows.is_fill && matches!(spaces[1], Space::Device | Space::Managed) {
            self.cudafor.statuses.require_checked().map_err(|error| Failure { code: None, error })?;
        }
        // SAFETY: the caller vouches for the buffers, within which the transfer stays.
        let copy =
            |call: &mut Self| unsafe { call.check_and_transfer(rows.transfer(), spaces, rows.stream, rows.is_async) };
        Ok(self.writing_to_device(copy)?)
    }
}
