//! Streams and events.

use crate::driver::{Driver, FIRST_CONTEXT, Handle, unknown};
use crate::pointers::Out;
use crate::queue::{Event, Point, Stream, Work};
use crate::status::*;
use std::sync::Arc;
use std::time::Instant;

const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

impl Driver {
    fn create_stream(&mut self, flags: u32) -> Result<Handle> {
        require!(flags <= STREAM_NON_BLOCKING, INVALID_VALUE, "unknown flags {flags}");
        let (gpu, handle) = (self.current()?, self.new_handle());
        self.streams.insert(handle, Stream::new(gpu, flags != STREAM_NON_BLOCKING));
        Ok(handle)
    }

    fn event(&self, handle: Handle) -> Result<&Event> {
        self.events.get(&handle).ok_or_else(|| unknown("event"))
    }

    /// What the event waits for: nothing, if it was never recorded.
    fn event_point(&self, handle: Handle) -> Result<Option<Point>> {
        Ok(self.event(handle)?.recorded.as_ref().map(|&(point, _)| point))
    }

    fn event_time(&self, handle: Handle) -> Result<Instant> {
        let event = self.event(handle)?;
        self.healthy(event.gpu)?;
        let time =
            event.recorded.as_ref().filter(|_| event.is_timed).ok_or_else(|| unknown("timed and recorded event"))?;
        time.1.get().copied().ok_or(Failure::Status(NOT_READY))
    }
}

entry_points! { driver;
    fn cuStreamCreate(stream: Out<Handle>, flags: u32) {
        stream.set(driver.create_stream(flags)?)
    }

    fn cuStreamCreateWithPriority(stream: Out<Handle>, flags: u32, _priority: i32) {
        stream.set(driver.create_stream(flags)?)
    }

    fn cuStreamDestroy_v2(stream: Handle) {
        require!(stream > 2, INVALID_HANDLE, "the default stream cannot be destroyed");
        let (stream, _) = driver.stream(stream)?;
        driver.streams.entry(stream).and_modify(|stream| stream.is_destroyed = true);
        Ok(())
    }

    fn cuStreamGetCtx(stream: Handle, context: Out<Handle>) {
        context.set(FIRST_CONTEXT + driver.stream(stream)?.1)
    }

    fn cuStreamSynchronize(stream: Handle) {
        driver.wait(driver.end_of(driver.waitable_stream(stream)?))
    }

    fn cuStreamQuery(stream: Handle) {
        driver.query(driver.end_of(driver.waitable_stream(stream)?))
    }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) {
        require!(flags == 0, INVALID_VALUE, "unknown flags {flags}");
        let stream = driver.waitable_stream(stream)?;
        if let Some(point) = driver.event_point(event)? {
            driver.enqueue(stream, Work::Wait(point));
        }
        Ok(())
    }

    fn cuEventCreate(event: Out<Handle>, flags: u32) {
        require!(flags < 8, INVALID_VALUE, "unknown flags {flags}");
        let (gpu, handle) = (driver.current()?, driver.new_handle());
        driver.events.insert(handle, Event { gpu, is_timed: flags & EVENT_DISABLE_TIMING == 0, recorded: None });
        event.set(handle)
    }

    fn cuEventDestroy_v2(event: Handle) {
        driver.events.remove(&event).map(drop).ok_or_else(|| unknown("event"))
    }

    fn cuEventRecord(event: Handle, stream: Handle) {
        let (stream, gpu) = driver.stream(driver.waitable_stream(stream)?)?;
        require!(driver.event(event)?.gpu == gpu, INVALID_HANDLE, "the event and the stream are of different contexts");
        let time = Arc::default();
        let point = driver.enqueue(stream, Work::Record(Arc::clone(&time)));
        driver.events.entry(event).and_modify(|event| event.recorded = Some((point, time)));
        Ok(())
    }

    fn cuEventSynchronize(event: Handle) {
        driver.event_point(event)?.map_or(Ok(()), |point| driver.wait(point))
    }

    fn cuEventQuery(event: Handle) {
        driver.event_point(event)?.map_or(Ok(()), |point| driver.query(point))
    }

    fn cuEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) {
        let (start, end) = (driver.event_time(start)?, driver.event_time(end)?);
        milliseconds.set(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
    }
}
