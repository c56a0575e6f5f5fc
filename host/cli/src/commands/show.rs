//! `firn show`.

use std::io::{self, BufWriter, Write};

use anyhow::{Result, ensure};
use firn_runtime::graph::{self, Match};
use firn_sandbox::printable;

use crate::config::{Config, TENANT};
use crate::console;
use crate::exit::Exit;

pub fn run(config: &Config, name_or_id: &str, as_json: bool, out: &mut dyn Write) -> Result<Exit> {
    let matches = config
        .existing_store()?
        .map(|store| graph::find(&store, TENANT, name_or_id))
        .transpose()?
        .unwrap_or_default();
    ensure!(
        !matches.is_empty(),
        "nothing is named {name_or_id:?}; `firn status` shows how far back the copy goes, and `firn sync --since` widens it"
    );
    let mut out = BufWriter::new(out);
    for (index, found) in matches.iter().enumerate() {
        if as_json {
            writeln!(out, "{}", serde_json::to_string(found)?)?;
        } else {
            write!(out, "{}", if index > 0 { "\n" } else { "" })?;
            print(&mut out, found)?;
        }
    }
    out.flush()?;
    Ok(Exit::Complete)
}

fn print(out: &mut dyn Write, Match { entity, same_as, edges }: &Match) -> io::Result<()> {
    writeln!(out, "{}", printable(&format!("{} ({})", entity.label.name, entity.label.r#type)))?;
    let ids = [&entity.label.id].into_iter().chain(same_as).map(|id| vec!["id".into(), id.clone()]);
    let properties = (entity.properties.iter()).map(|(name, value)| {
        vec![name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from)]
    });
    console::table(out, &ids.chain(properties).collect::<Vec<_>>())?;
    if !edges.is_empty() {
        writeln!(out)?;
    }
    let edges = edges
        .iter()
        .map(|edge| vec![edge.from.name.clone(), format!("-{}->", edge.r#type), edge.to.name.clone()]);
    console::table(out, &edges.collect::<Vec<_>>())
}
