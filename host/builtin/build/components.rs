//! Builds guests as components, with a cargo of their own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub type Result = std::result::Result<(), Box<dyn std::error::Error>>;

const TARGET: &str = "wasm32-unknown-unknown";
/// Settings for the host's build that must not reach the guests'.
const HOST_SETTINGS: [&str; 3] = ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"];
/// The linker comes with Rust, and wraps the module as a component. A call costs more in a component than
/// natively, since each checks the stack and the epoch, so more is inlined.
const FLAGS: &str =
    "-C linker=wasm-component-ld -C target-feature=+simd128 -C llvm-args=-inline-threshold=1000";

/// Leaves each package's component in `OUT_DIR`.
pub fn build(packages: &[&str]) -> Result {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    for input in ["guest", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Beside the profile's folder, so that debug, release and clippy builds share one.
    let target_dir = out.ancestors().nth(4).ok_or("OUT_DIR is not within a target folder")?.join("guests");

    let libraries =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).exists() {
        return Err(
            format!("the {TARGET} target is missing; add it with `rustup target add {TARGET}`").into()
        );
    }

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&workspace).env("RUSTFLAGS", FLAGS);
    cargo.args(["build", "--profile", "guest", "--target", TARGET, "--target-dir"]).arg(&target_dir);
    cargo.args(packages.iter().flat_map(|package| ["--package", package]));
    for name in HOST_SETTINGS {
        cargo.env_remove(name);
    }
    if !cargo.status()?.success() {
        return Err("the guests did not build".into());
    }
    for file in packages.iter().map(|package| package.replace('-', "_") + ".wasm") {
        fs::copy(target_dir.join(TARGET).join("guest").join(&file), out.join(&file))?;
    }
    Ok(())
}
