//! Runs a stand-in instance for other programs to read.

use std::io;
use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use firn_instance::{CostModel, Instance, Order, Population, Server};
use serde_json::{Map, json};

const TABLES: [&str; 6] =
    ["sys_user", "kb_knowledge", "incident", "problem", "change_request", "sc_req_item"];

/// Serves a stand-in ServiceNow instance on 127.0.0.1.
///
/// Prints one JSON line when it is ready, and runs until it is killed or its standard input closes.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(flatten)]
    population: Population,
    /// Take as long over each request as a real instance does
    #[arg(long)]
    cost_model: bool,
    /// Requests served at once under the cost model
    #[arg(long, default_value_t = CostModel::default().concurrency, requires = "cost_model")]
    concurrency: usize,
    /// The share of each table's rows that an ACL hides, from 0 to 1
    #[arg(long, default_value_t = 0.0, value_parser = parse_share)]
    hidden_share: f64,
    /// Delete this many incidents before each of the first ten requests
    #[arg(long, default_value_t = 0)]
    churn: usize,
    /// Compress responses for clients that ask
    #[arg(long)]
    gzip: bool,
    /// Where to write the certificate that clients must trust
    #[arg(long, value_name = "PATH")]
    ca_file: Option<PathBuf>,
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let server = Server::start(build_instance(&arguments))?;
    if let Some(path) = &arguments.ca_file {
        std::fs::write(path, server.ca_pem()).with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("{}", announcement(&server));
    io::copy(&mut io::stdin(), &mut io::sink())?;
    // Freeing a million rows one by one would only delay the exit.
    std::process::exit(0)
}

fn build_instance(arguments: &Arguments) -> Instance {
    let instance = Instance::new(&arguments.population);
    let mut rng = fastrand::Rng::with_seed(arguments.population.seed);
    let ids = TABLES.into_iter().flat_map(|table| instance.ids(table, Order::SysId));
    instance.configure(|settings| {
        settings.log_requests = false;
        settings.gzip = arguments.gzip;
        settings.hidden_rows = ids.filter(|_| rng.f64() < arguments.hidden_share).collect();
        settings.cost_model = arguments
            .cost_model
            .then(|| CostModel { concurrency: arguments.concurrency, ..CostModel::default() });
    });
    let (churn, mut requests) = (arguments.churn, 0..10);
    if churn > 0 {
        instance.set_hook(move |instance, _| {
            requests.next()?;
            for id in rng.choose_multiple(instance.ids("incident", Order::SysId), churn) {
                instance.delete("incident", &id);
            }
            None
        });
    }
    instance
}

fn announcement(server: &Server) -> serde_json::Value {
    let settings = server.instance().settings();
    let readable = |table: &str| (table.to_owned(), server.instance().readable_ids(table).len().into());
    json!({
        "url": server.url(),
        "username": settings.username,
        "password": settings.password,
        "client_id": settings.client_id,
        "client_secret": settings.client_secret,
        "readable_rows": Map::from_iter(TABLES.map(readable)),
    })
}
