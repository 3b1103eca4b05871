//! Zenoh's configuration: the user's file and options, and safe values wherever both are silent.

use crate::diagnostics::Explain;
use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use zenoh::Config;

#[derive(clap::Args)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// Connect to a gateway or a router, as in tcp/HOST:7447 or tls/HOST:7447
    #[arg(long, value_name = "ENDPOINT")]
    connect: Vec<String>,
    /// Let gateways and Zenoh clients connect, as in tcp/0.0.0.0:7447
    #[arg(long, value_name = "ENDPOINT")]
    listen: Vec<String>,
    /// A Zenoh configuration, as .json5, .json or .yaml. The options above replace its endpoints
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("json" | "json5") => json5::from_str(text).map_err(|json5::Error::Message { msg, location }| {
            // A syntax error quotes its line, which may hold a key, and names the cause last.
            let cause = msg.rsplit_once("\n  = ").or(msg.rsplit_once(" = ")).map_or(&*msg, |(_, cause)| cause);
            let place = location.map(|at| format!("line {}, column {}: ", at.line, at.column));
            anyhow::anyhow!("{}{cause}", place.unwrap_or_default())
        }),
        Some("yaml" | "yml") => Ok(serde_yaml::from_str(text)?),
        _ => bail!("its name must end in .json5, .json, .yaml or .yml"),
    }
}

/// A `Config` does not tell what the file has left out, so the file is read as a plain tree too.
fn read(path: &Path) -> Result<Value> {
    let text = std::fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    parse::<Config>(path, text)?;
    let tree: Value = parse(path, text)?;
    ensure!(tree.is_object(), "it holds no settings");
    Ok(tree)
}

fn fill_gaps(tree: &mut Value, defaults: Value) {
    match (tree, defaults) {
        (gap @ Value::Null, default) => *gap = default,
        (Value::Object(tree), Value::Object(defaults)) => {
            defaults.into_iter().for_each(|(key, default)| fill_gaps(tree.entry(key).or_insert(Value::Null), default));
        }
        _ => {}
    }
}

/// The endpoints in a list, or in the lists for each mode.
fn endpoints(tree: &Value) -> Vec<&str> {
    match tree {
        Value::String(endpoint) => vec![endpoint],
        Value::Array(items) => items.iter().flat_map(endpoints).collect(),
        Value::Object(lists) => lists.values().filter(|list| list.is_array()).flat_map(endpoints).collect(),
        _ => Vec::new(),
    }
}

/// Zenoh would try a bad one for ever.
fn check(endpoint: &str) -> Result<()> {
    let address = endpoint.strip_prefix("tcp/").or(endpoint.strip_prefix("tls/"));
    let host_and_port = address.and_then(|address| address.split(['?', '#']).next()?.rsplit_once(':'));
    let is_valid = host_and_port.is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    ensure!(is_valid, "{endpoint:?} is not an endpoint that this gateway can use: give tcp/HOST:PORT or tls/HOST:PORT");
    Ok(())
}

/// Zenoh would not say which is missing, and would go on trying to connect.
fn check_tls_files(tls: &Value, side: &str) -> Result<()> {
    for setting in ["root_ca_certificate".into(), format!("{side}_certificate"), format!("{side}_private_key")] {
        if let Some(path) = tls[&setting].as_str() {
            std::fs::File::open(path).with_context(|| format!("cannot read {path}, the {setting}"))?;
        }
    }
    Ok(())
}

impl Network {
    pub fn config(self) -> Result<Config> {
        let file = self.config.map(|path| read(&path).with_context(|| format!("cannot use {}", path.display())));
        let mut tree = file.transpose()?.unwrap_or_default();
        for (side, given) in [("connect", self.connect), ("listen", self.listen)] {
            if !given.is_empty() {
                tree[side]["endpoints"] = given.into();
            }
        }
        let [connect, listen] = ["connect", "listen"].map(|side| endpoints(&tree[side]["endpoints"]));
        connect.iter().chain(&listen).try_for_each(|endpoint| check(endpoint))?;
        for (side, endpoints) in [("connect", &connect), ("listen", &listen)] {
            if endpoints.iter().any(|endpoint| endpoint.starts_with("tls/")) {
                check_tls_files(&tree["transport"]["link"]["tls"], side)?;
            }
        }
        let can_be_found = !listen.is_empty() || tree["scouting"]["multicast"]["enabled"] == true;
        ensure!(
            can_be_found || !connect.is_empty(),
            "it would reach nobody: give --connect, --listen or a --config with endpoints"
        );

        let defaults = json!({
            // A router passes nothing between two peers, and a client keeps only one connection.
            "mode": if connect.len() == 1 && !can_be_found { "client" } else { "peer" },
            "listen": {"endpoints": []},
            // Gossip would otherwise have it connect to whatever address another node names.
            "scouting": {"multicast": {"enabled": false}, "gossip": {"autoconnect": []}},
            // Start order must not matter.
            "connect": {"timeout_ms": -1, "exit_on_failure": false, "retry": {"period_init_ms": 100, "period_max_ms": 1000}},
            // With its usual two batches, Zenoh drops a burst if its sending thread is a millisecond late.
            "transport": {"link": {"tx": {"queue": {"size": {"data_high": 16, "data": 16}}}}},
            "open": {"return_conditions": {"connect_scouted": false}},
        });
        fill_gaps(&mut tree, defaults);
        Config::from_json5(&tree.to_string()).explain().context("Zenoh refuses the configuration")
    }
}
