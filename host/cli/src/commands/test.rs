//! `firn test`.

use std::io::{self, Write};

use anyhow::Result;
use firn_sandbox::contract::{Check, Outcome};
use firn_sandbox::printable;
use futures_util::future::join_all;

use crate::config::Config;
use crate::console;
use crate::exit::Exit;
use crate::fleet::Fleet;

pub async fn run(config: &Config, name: Option<&str>) -> Result<Exit> {
    let mut fleet = Fleet::new(config)?;
    let members = fleet.connect(name).await?;
    let outcomes = join_all(members.iter().map(|member| member.sensor.test(&member.world))).await;
    let mut exit = fleet.exit;
    for (member, outcome) in members.iter().zip(outcomes) {
        let checks = outcome.unwrap_or_else(|error| {
            vec![Check { name: "connection".into(), outcome: Outcome::Failure, message: error.to_string() }]
        });
        exit = exit.max(print_checks(&member.settings.name, &checks)?);
    }
    Ok(exit)
}

pub fn print_checks(sensor: &str, checks: &[Check]) -> io::Result<Exit> {
    let row = |check: &Check| {
        let outcome = match check.outcome {
            Outcome::Ok => "ok",
            Outcome::Warning => "warning",
            Outcome::Failure => "failure",
        };
        vec![outcome.into(), check.name.clone(), check.message.clone()]
    };
    let mut out = io::stdout().lock();
    writeln!(out, "{}", printable(sensor))?;
    console::table(&mut out, &checks.iter().map(row).collect::<Vec<_>>())?;
    Ok(Exit::complete_if(checks.iter().all(|check| check.outcome != Outcome::Failure)))
}
