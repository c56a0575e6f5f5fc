//! `firn demo`.

use std::fs;
use std::io::{self, Write};

use anyhow::Result;
use firn_instance::{Instance, PASSWORD, Population, Server, USERNAME};
use firn_runtime::Since;
use serde_json::json;

use super::{show, sync};
use crate::config::Config;
use crate::console;
use crate::exit::Exit;

const TICKET: &str = "INC0010001";

pub async fn run(keep: bool) -> Result<Exit> {
    let instance = Instance::new(&Population::default());
    instance.configure(|settings| settings.log_requests = false);
    let (server, folder) =
        (Server::start(instance)?, tempfile::Builder::new().prefix("firn-demo-").tempdir()?);
    console::note(format_args!("A stand-in instance with made-up data is running at {}", server.url()));

    let path = |name: &str| folder.path().join(name);
    fs::write(path("ca.pem"), server.ca_pem())?;
    fs::write(path("credential.json"), json!({"username": USERNAME, "password": PASSWORD}).to_string())?;
    let [store, credential, ca_file] = ["firn.db", "credential.json", "ca.pem"]
        .map(|name| toml::Value::from(path(name).to_string_lossy().as_ref()));
    let config_text = format!(
        "store = {store}\n\n[sensors.demo]\nsensor_type = \"servicenow\"\ncredential = {{ file = {credential} }}\n\
         network = {{ allow_private = true, ca_file = {ca_file} }}\n\n[sensors.demo.config]\ninstance_url = \"{}\"\n",
        server.url()
    );
    fs::write(path("firn.toml"), &config_text)?;

    let config = Config::load(&path("firn.toml"))?;
    let synced = sync::sync(&config, None, Some(Since::All), false).await?;
    console::note("");
    if !keep {
        return Ok(synced.max(show::run(&config, TICKET, false, &mut io::stdout())?));
    }
    // Standard output is the config alone, so that it can be saved as it is.
    show::run(&config, TICKET, false, &mut io::stderr())?;
    console::note("");
    console::note("The stand-in runs until Ctrl-C. In another terminal, try");
    console::note(format_args!("  firn --config {} status", path("firn.toml").display()));
    console::note("That file holds:");
    io::stdout().write_all(config_text.as_bytes())?;
    std::future::pending().await
}
