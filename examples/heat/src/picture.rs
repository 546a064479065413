//! Draws temperatures from 0 to 1 in the colours of hot metal.

use std::fs::File;
use std::io::BufWriter;

const RAMP: [[f64; 3]; 5] =
    [[8.0, 6.0, 30.0], [110.0, 25.0, 110.0], [215.0, 65.0, 60.0], [250.0, 160.0, 20.0], [255.0, 255.0, 200.0]];

/// Writes two square fields side by side.
pub fn write(path: &str, side: usize, [left, right]: [&[f64]; 2]) -> Result<(), png::EncodingError> {
    let rows = left.chunks(side).zip(right.chunks(side)).rev();
    let pixels: Vec<u8> =
        rows.flat_map(|(left, right)| left.iter().chain(&[1.0]).chain(right)).flat_map(colour).collect();
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), 2 * side as u32 + 1, side as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()
}

fn colour(temperature: &f64) -> [u8; 3] {
    let place = temperature.clamp(0.0, 1.0).sqrt() * (RAMP.len() - 1) as f64;
    let below = (place as usize).min(RAMP.len() - 2);
    let share = place - below as f64;
    [0, 1, 2].map(|channel| (RAMP[below][channel] * (1.0 - share) + RAMP[below + 1][channel] * share) as u8)
}
