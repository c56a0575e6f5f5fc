//! `firn plugin check` and `firn plugin inspect`.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use firn_harness::Tape;
use firn_sandbox::{Sandbox, digest};

use super::test::print_checks;
use crate::config::Config;
use crate::console;
use crate::exit::{Exit, misuse};
use crate::fleet::{Fleet, read_component};

pub async fn check(
    config: &Config,
    name: &str,
    record: Option<&Path>,
    replay: Option<&Path>,
) -> Result<Exit> {
    let (name, given) = config.select(Some(name))?[0];
    let mut fleet = Fleet::new(config)?;
    let (plugin, sensor) = (fleet.plugin(given)?, fleet.configure(given).await?);
    let world = match replay {
        Some(path) => {
            let tape =
                fs::read(path).map_err(|error| error.to_string()).and_then(|json| Tape::from_json(&json));
            tape.map_err(|why| {
                misuse(format!("cannot replay {}: {why}; make one with --record", path.display()))
            })?
            .replay()
        }
        None => fleet.world(given, &sensor, 1)?,
    };
    let (checks, tape) = firn_harness::check(&plugin, &given.guest_config(), &sensor, &world).await;
    if let Some(path) = record {
        // It holds the source's rows, so it is for its owner's eyes.
        let file = File::create(path);
        file.and_then(|mut file| {
            file.set_permissions(Permissions::from_mode(0o600)).and_then(|()| file.write_all(&tape.to_json()))
        })
        .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(print_checks(name, &checks)?)
}

pub fn inspect(file: &str) -> Result<Exit> {
    let component = read_component(Path::new(""), file)?;
    let plugin =
        Sandbox::new()?.load(&component).map_err(|error| misuse(format!("cannot load {file}: {error}")))?;
    let found = plugin.inspection();
    let mut rows = vec![("world", found.world.clone()), ("version", found.version.clone())];
    rows.extend(found.imports.iter().map(|import| ("import", import.clone())));
    rows.extend([("size", format!("{} bytes", found.size)), ("sha256", digest(&component))]);
    console::table(
        &mut io::stdout(),
        &rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect::<Vec<_>>(),
    )?;
    Ok(Exit::Complete)
}
