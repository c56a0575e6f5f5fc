//! `firn init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::console;
use crate::exit::{Exit, misuse};

const TEMPLATE: &str = include_str!("init.toml");

pub fn run(path: &Path) -> Result<Exit> {
    let shown = path.display();
    match File::create_new(path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            return Err(misuse(format!("{shown} already exists; edit it, or move it away to start afresh")));
        }
        written => written.with_context(|| format!("cannot write {shown}"))?,
    }
    console::note(format_args!("Wrote {shown}. Set instance_url in it, and then run:"));
    console::note(r#"  export SERVICENOW_CREDENTIAL='{"username": "…", "password": "…"}'"#);
    console::note("  firn test");
    Ok(Exit::Complete)
}
