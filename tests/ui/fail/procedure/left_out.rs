use cuf_rt::{Device, Result};
use cuf_ui_tests::demo;

fn _run(device: &Device) -> Result<()> {
    demo::exchange(device, &mut 0)
}

fn main() {}
