//! Code generated from `wit/`.
#![allow(unsafe_code, clippy::all)]

wit_bindgen::generate!({
    path: "../../wit",
    world: "sensor",
    pub_export_macro: true,
    export_macro_name: "export_sensor",
    default_bindings_module: "firn_kit::bindings",
    additional_derives: [PartialEq],
});
