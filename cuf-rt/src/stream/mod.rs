//! Streams, and what is ordered on them.

mod queue;

use std::fmt;

pub(crate) use queue::{Lease, Queue, Queues, Ticket, Turn};

use crate::{Device, Result};

/// A sequence of work on a device, which may overlap that of other streams.
///
/// Work on two streams that touches the same elements, and writes them, runs in the order in which it was started. So
/// streams change how long a program takes, and never what it computes.
pub struct Stream {
    lease: Lease,
    device: Device,
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self { lease: device.state.lease_queue()?, device: device.clone() })
    }

    #[inline]
    pub(crate) fn queue(&self) -> &'static Queue {
        self.lease.0
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for its work, and prints what its kernels printed.
    ///
    /// # Errors
    /// The first fault in that work that nothing has reported yet.
    pub fn synchronize(&self) -> Result<()> {
        self.queue().finish()
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", &self.device).finish_non_exhaustive()
    }
}
