//! Tests of the `firn` binary, with the real component, against the stand-in over HTTPS.

mod commands;
mod config;
mod graph;
mod logins;
mod network;
mod plugins;
mod reconcile;
mod removals;
mod sandbox;
mod site;
mod syncing;
mod troubles;
