//! The components that only tests use.

/// The sensor that the plugin guide builds.
pub const EXAMPLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/firn_example_sensor.wasm"));
/// A sensor that misbehaves on request.
pub const ROGUE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/firn_rogue_sensor.wasm"));
