//! The components that ship inside the `firn` binary.

/// The ServiceNow sensor.
pub const SERVICENOW_SENSOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/firn_servicenow_sensor.wasm"));

/// The component that a config's `sensor_type` names, if it is built in.
pub fn sensor(sensor_type: &str) -> Option<&'static [u8]> {
    sensor_type.eq_ignore_ascii_case("servicenow").then_some(SERVICENOW_SENSOR)
}
