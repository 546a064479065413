//! Graphs, recorded from one stream.

use crate::driver::{Driver, Graph, Handle, unknown};
use crate::pointers::Out;
use crate::status::*;

impl Driver {
    fn graph(&self, handle: Handle, is_executable: bool) -> Result<&Graph> {
        self.graphs.get(&handle).filter(|graph| graph.is_executable == is_executable).ok_or_else(|| unknown("graph"))
    }

    fn destroy_graph(&mut self, handle: Handle, is_executable: bool) -> Result {
        self.graph(handle, is_executable)?;
        self.graphs.remove(&handle);
        Ok(())
    }
}

entry_points! { driver;
    fn cuStreamBeginCapture_v2(stream: Handle, mode: u32) {
        require!(stream > 1 && mode <= 2, STREAM_CAPTURE_UNSUPPORTED, "the default stream, or an unknown mode");
        let stream = driver.waitable_stream(stream)?;
        driver.streams.entry(stream).and_modify(|stream| stream.captured = Some(Vec::new()));
        Ok(())
    }

    fn cuStreamEndCapture(stream: Handle, graph: Out<Handle>) {
        let ((stream, gpu), handle) = (driver.stream(stream)?, driver.new_handle());
        let work = driver.streams.get_mut(&stream).and_then(|stream| stream.captured.take());
        driver.graphs.insert(handle, Graph { gpu, work: work.ok_or_else(|| unknown("capture"))?, is_executable: false });
        graph.set(handle)
    }

    fn cuGraphInstantiateWithFlags(executable: Out<Handle>, graph: Handle, _flags: u64) {
        let (gpu, handle) = (driver.current()?, driver.new_handle());
        let work = driver.graph(graph, false)?.work.clone();
        driver.graphs.insert(handle, Graph { gpu, work, is_executable: true });
        executable.set(handle)
    }

    fn cuGraphLaunch(executable: Handle, stream: Handle) {
        let ((stream, gpu), graph) = (driver.stream(stream)?, driver.graph(executable, true)?);
        require!(gpu == graph.gpu, INVALID_HANDLE, "the stream belongs to another context");
        for work in graph.work.clone() {
            driver.enqueue(stream, work);
        }
        Ok(())
    }

    fn cuGraphDestroy(graph: Handle) {
        driver.destroy_graph(graph, false)
    }

    fn cuGraphExecDestroy(executable: Handle) {
        driver.destroy_graph(executable, true)
    }
}
