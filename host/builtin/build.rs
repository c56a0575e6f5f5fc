//! Builds each guest for wasm32 with a cargo of its own, and wraps it as a component.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const GUESTS: [&str; 1] = ["firn-servicenow-sensor"];
/// Settings for the host's build that must not reach the guests'.
const HOST_SETTINGS: [&str; 4] =
    ["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"];

fn main() -> Result<()> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    for input in ["guest", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Beside the profile's folder, so that debug, release and clippy builds share one.
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is not within a target folder")?.join("guests");

    let libraries =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    let installed = Path::new(String::from_utf8(libraries.stdout)?.trim()).exists();
    ensure!(installed, "the {TARGET} target is missing; add it with `rustup target add {TARGET}`");

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(&workspace)
        .args(["build", "--profile", "guest", "--target", TARGET, "--target-dir"])
        .arg(&target_dir);
    cargo.args(GUESTS.iter().flat_map(|guest| ["--package", guest]));
    for name in HOST_SETTINGS {
        cargo.env_remove(name);
    }
    ensure!(cargo.status()?.success(), "the guests did not build");

    for guest in GUESTS {
        let module = fs::read(target_dir.join(TARGET).join("guest").join(guest.replace('-', "_") + ".wasm"))?;
        let component =
            wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
        fs::write(out.join(format!("{guest}.wasm")), component)?;
    }
    Ok(())
}
