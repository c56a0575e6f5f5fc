//! A folder with a config, and the stand-in that it points to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use firn_instance::{Instance, PASSWORD, Population, Server, USERNAME};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const HOUR: i64 = 3600;
pub const FIRN: &str = env!("CARGO_BIN_EXE_firn");

pub struct Site {
    pub folder: TempDir,
    pub server: Server,
    pub instance: Instance,
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

/// A `firn` process that is killed when the test ends.
pub struct Running {
    child: Child,
    log: PathBuf,
}

impl Site {
    /// `config` holds lines for the component; `hold_back` is "0s" unless they set it.
    pub fn new(population: &Population, config: &str) -> Self {
        Self::around(Instance::new(population), config)
    }

    pub fn around(instance: Instance, config: &str) -> Self {
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
            server: Server::start(instance.clone()).unwrap(),
            instance,
        };
        site.write("secret.json", &json!({"username": USERNAME, "password": PASSWORD}).to_string());
        site.configure("", config);
        site
    }

    /// An instance with this many incidents, and a sensor that reads only those.
    pub fn incidents(incidents: usize, config: &str) -> Self {
        Self::new(
            &Population { incidents, ..Population::default() },
            &format!("enabled_objects = 'incidents'\n{config}"),
        )
    }

    pub fn configure(&self, host: &str, config: &str) {
        self.write("firn.toml", &self.sensor("acme", &self.server, host, config));
    }

    pub fn sensor(&self, name: &str, server: &Server, host: &str, config: &str) -> String {
        self.write(&format!("{name}.pem"), server.ca_pem());
        let unless = |given: &str, key: &str, value: &str| {
            if given.contains(key) { String::new() } else { format!("{key} = {value}\n") }
        };
        [
            &format!("[sensors.{name}]\n{host}\n"),
            &unless(host, "sensor_type", "'servicenow'"),
            &unless(host, "credential", "{ file = 'secret.json' }"),
            &unless(host, "network", &format!("{{ allow_private = true, ca_file = '{name}.pem' }}")),
            &format!("[sensors.{name}.config]\n{config}\n"),
            &unless(config, "url", &format!("'{}'", server.url())).replace("url", "instance_url"),
            &if host.contains("sensor_type") { String::new() } else { unless(config, "hold_back", "'0s'") },
        ]
        .map(String::as_str)
        .concat()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &(impl AsRef<[u8]> + ?Sized)) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(FIRN);
        command.args(arguments).current_dir(&self.folder).env_remove("SENSOR_BACKFILL_SINCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(&arguments.split(' ').collect::<Vec<_>>()).output().unwrap().into()
    }

    /// Runs a command that must exit 0.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }

    pub fn spawn(&self, arguments: &str) -> Running {
        let log = tempfile::NamedTempFile::new_in(&self.folder).unwrap().keep().unwrap();
        let mut command = self.command(&arguments.split(' ').collect::<Vec<_>>());
        Running {
            child: command
                .stdin(Stdio::null())
                .stdout(log.0.try_clone().unwrap())
                .stderr(log.0)
                .spawn()
                .unwrap(),
            log: log.1,
        }
    }

    pub fn events(&self) -> Vec<Value> {
        self.ok("events").lines()
    }

    pub fn show(&self, name: &str) -> Vec<Value> {
        Ran::from(self.command(&["show", name, "--json"]).output().unwrap()).lines()
    }

    /// The edges of the one entity with this name, as `from TYPE to`.
    #[track_caller]
    pub fn edges(&self, name: &str) -> Vec<String> {
        let found = self.show(name);
        assert_eq!(found.len(), 1, "{name}: {found:?}");
        let line =
            |edge: &Value| [&edge["from"]["name"], &edge["type"], &edge["to"]["name"]].map(text).join(" ");
        found[0]["edges"].as_array().unwrap().iter().map(line).collect()
    }

    /// A table's rows as a consumer of the log holds them, by sys_id. No event id may come twice.
    pub fn copy(&self, table: &str) -> BTreeMap<String, Value> {
        let (mut copy, mut ids) = (BTreeMap::new(), BTreeSet::new());
        for event in self.events() {
            assert!(ids.insert(event["id"].to_string()), "{} is repeated", event["id"]);
            let Some((_, sys_id)) = text(&event["entity"]["id"]).split_once(&format!(":{table}:")) else {
                continue;
            };
            match text(&event["op"]) {
                "upsert" => copy.insert(sys_id.to_owned(), event),
                _ => copy.remove(sys_id),
            };
        }
        copy
    }

    /// The copy holds every readable incident, at its last version, and nothing else.
    #[track_caller]
    pub fn assert_exact(&self) {
        let mut copy = self.copy("incident");
        for sys_id in self.instance.readable_ids("incident") {
            let event = copy.remove(&sys_id).unwrap_or_else(|| panic!("{sys_id} is missing"));
            let changes = self.instance.value("incident", &sys_id, "sys_mod_count").unwrap();
            assert_eq!(text(&event["id"]).rsplit(':').nth(1), Some(changes.as_str()), "{sys_id} is stale");
        }
        assert_eq!(copy.keys().next(), None, "the copy has too much");
    }

    /// Syncs all history, and expects an exact copy.
    #[track_caller]
    pub fn sync_exactly(&self) -> Ran {
        let ran = self.ok("sync --since all");
        self.assert_exact();
        ran
    }

    pub fn incident(&self, index: usize) -> String {
        self.instance.readable_ids("incident").swap_remove(index)
    }

    /// How many requests a command makes.
    pub fn requests(&self, arguments: &str) -> usize {
        self.instance.clear_log();
        self.run(arguments);
        self.instance.log().len()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), out, err }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout: {:.2000}\nstderr: {}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.err.contains(words) || self.out.contains(words),
            "no {words:?} in:\n{:.2000}\n{}",
            self.out,
            self.err
        );
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Running {
    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&mut self, name: &str) -> Option<i32> {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        sleep(Duration::from_millis(20));
    }
}
