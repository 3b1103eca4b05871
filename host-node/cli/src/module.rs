//! `orbus module`: lists, starts, stops and asks the modules of any node.

use crate::arguments;
use crate::figures::{counted, span};
use crate::output::{json_line, note, table, without_controls};
use anyhow::{Context, Result, anyhow, bail, ensure};
use orbus_core::link::{is_node_name, split_address};
use orbus_host::module::{Shell, ShellError, State, Summary, shell_topic, shell_topic_node};
use orbus_host::{Bus, Linux};
use serde::Serialize;
use std::io::{Write, stdout};
use std::time::{Duration, Instant};
use tokio::task::JoinSet;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How much longer than the node that has a module the others may take to say that they have it too.
const GRACE: Duration = Duration::from_secs(1);
/// A run that has lasted this many microseconds is worth showing.
const LONG_RUN: u64 = 100_000;

#[derive(clap::Args)]
#[command(
    override_usage = "orbus module [OPTIONS] [list]
       orbus module [OPTIONS] [NODE/]NAME <start [ARGS]... | stop | status | help | COMMAND [ARGS]...>",
    after_help = "Examples:
  orbus module
  orbus module imu status
  orbus module left/imu stop
  orbus module camera_trigger start --mode distance --distance 20"
)]
pub struct Args {
    /// Print the list as a JSON array
    #[arg(long)]
    json: bool,
    /// How long to wait for the module to appear, and then for each reply
    #[arg(short, long, value_name = "SECONDS", default_value = "3", value_parser = arguments::seconds)]
    timeout: Duration,
    /// A module and what it is to do. All after its name goes to the module
    #[arg(trailing_var_arg = true)]
    words: Vec<String>,
}

/// A process or a firmware that has modules.
#[derive(Clone, PartialEq)]
struct Program {
    node: String,
    topic: String,
    instance: u8,
}

impl Program {
    fn all_on(bus: &Bus) -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        bus.for_each_instance(|found| {
            if let Some(node) =
                found.origin.filter(|_| found.state.publishers > 0 && shell_topic_node(found.topic).is_some())
            {
                programs.push(Self { node: node.as_str().into(), topic: found.topic.into(), instance: found.instance });
            }
        })?;
        Ok(programs)
    }

    fn shell(&self, bus: &Bus, timeout: Duration) -> Result<Shell<Linux>, ShellError> {
        Ok(Shell::new(bus, &self.topic, self.instance, timeout)?)
    }

    async fn modules(&self, bus: &Bus, timeout: Duration) -> Result<Vec<Summary>, ShellError> {
        let mut modules = Vec::new();
        self.shell(bus, timeout)?.list(|module| modules.push(module)).await?;
        Ok(modules)
    }
}

#[derive(Default)]
struct Census {
    modules: Vec<(Program, Summary)>,
    /// Why each program that is missing from them is.
    gaps: Vec<String>,
}

impl Census {
    /// Asks all at once, so that programs which do not answer cost one timeout, or less once `sought` is found.
    async fn of(bus: &Bus, (node, sought): (Option<&str>, Option<&str>), timeout: Duration) -> Result<Self> {
        let mut silent = Program::all_on(bus)?;
        silent.retain(|program| node.is_none_or(|node| node == program.node));
        let ask = |program: &Program| {
            let (bus, program) = (bus.clone(), program.clone());
            async move { (program.modules(&bus, timeout).await, program) }
        };
        let (mut asking, mut census) = (JoinSet::from_iter(silent.iter().map(ask)), Self::default());
        let (mut patience, here) = (Duration::MAX, bus.node_name()?);
        while let Ok(Some(answer)) = tokio::time::timeout(patience, asking.join_next()).await {
            let (modules, program) = answer?;
            match modules {
                Ok(modules) => census.modules.extend(modules.into_iter().map(|module| (program.clone(), module))),
                Err(ShellError::Silent) => continue,
                Err(error) => census.gaps.push(format!("a program on `{}` is left out: {error}", program.node)),
            }
            silent.retain(|other| *other != program);
            // This bus has a name only once, so its other programs cannot make it ambiguous.
            if let Some((found, _)) = census.modules.iter().find(|(_, module)| Some(&*module.name) == sought) {
                let is_here = |program: &Program| program.node == found.node && *program.node == *here;
                silent.retain(|other| !is_here(other));
                patience = if silent.is_empty() { Duration::ZERO } else { GRACE };
            }
        }
        census.gaps.extend(silent.iter().map(|program| format!("a program on `{}` does not answer", program.node)));
        census.modules.sort_by(|(a, first), (b, second)| (&a.node, &first.name).cmp(&(&b.node, &second.name)));
        Ok(census)
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    node: &'a str,
    module: &'a str,
    state: &'static str,
    queue: &'a str,
    priority: u8,
    runs: u32,
    longest_run_us: u64,
    present_run_us: u64,
}

impl<'a> Entry<'a> {
    fn of((program, module): &'a (Program, Summary)) -> Self {
        Self {
            node: &program.node,
            module: &module.name,
            state: match module.state {
                State::Stopped => "stopped",
                State::Running => "running",
                State::Stopping => "stopping",
                State::Failed => "failed",
            },
            queue: &module.queue,
            priority: module.priority,
            runs: module.runs,
            longest_run_us: module.present_run.max(module.longest_run.into()),
            present_run_us: module.present_run,
        }
    }

    fn name(&self) -> String {
        format!("{}/{}", self.node, self.module.escape_debug())
    }

    fn longest_run(&self) -> String {
        let longest = span(self.longest_run_us);
        match self.present_run_us {
            ..LONG_RUN => longest,
            present if present == self.longest_run_us => format!("{longest}, and still in it"),
            present => format!("{longest}, and in one for {}", span(present)),
        }
    }
}

async fn list(bus: &Bus, json: bool, timeout: Duration) -> Result<()> {
    let Census { modules, gaps } = Census::of(bus, (None, None), timeout).await?;
    let entries: Vec<_> = modules.iter().map(Entry::of).collect();
    if json {
        json_line(&mut stdout(), &entries)?;
    } else if !entries.is_empty() {
        let row = |entry: &Entry| {
            let (queue, priority) = (entry.queue.escape_debug().to_string(), entry.priority.to_string());
            [entry.name(), entry.state.into(), queue, priority, entry.runs.to_string(), entry.longest_run()]
        };
        let head = ["MODULE", "STATE", "QUEUE", "PRIORITY", "RUNS", "LONGEST RUN"];
        table(&mut stdout(), head, entries.iter().map(row).collect())?;
    } else if gaps.is_empty() {
        note(format_args!("there are no modules on the bus {}", bus.folder().display()));
    }
    ensure!(gaps.is_empty(), "{}", gaps.join("; "));
    Ok(())
}

/// Waits for the one module of this name.
async fn find(bus: &Bus, address: &str, timeout: Duration) -> Result<(Program, Summary)> {
    let ((node, name), started) = (split_address(address), Instant::now());
    let rule = "write NAME or NODE/NAME, each of up to 24 letters, digits, `_` and `-`";
    ensure!(is_node_name(name) && node.is_none_or(is_node_name), "`{}` is no module: {rule}", address.escape_debug());
    // An MCU relays another Linux machine's topic only once somebody looks for it.
    let _sought = node.map(|node| bus.observe(&shell_topic(node), 0)).transpose()?;
    loop {
        let Census { modules, gaps } = Census::of(bus, (node, Some(name)), timeout).await?;
        let (mut named, others): (Vec<_>, Vec<_>) = modules.into_iter().partition(|(_, known)| known.name == name);
        let names = |modules: &[_]| Vec::from_iter(modules.iter().map(|module| Entry::of(module).name())).join(", ");
        if named.len() > 1 {
            let remedy = if node.is_some() { "give each node its own name" } else { "name one with its node" };
            bail!("`{address}` fits several modules ({}): {remedy}", names(&named));
        } else if let Some(found) = named.pop() {
            gaps.iter().for_each(note);
            return Ok(found);
        } else if started.elapsed() >= timeout {
            let known = (!others.is_empty()).then(|| format!("there are {}", names(&others)));
            let hints: String = gaps.into_iter().chain(known).map(|hint| format!("; {hint}")).collect();
            bail!("there is no module `{address}` on the bus {}{hints}", bus.folder().display());
        }
        tokio::time::sleep(LOOK_EVERY.max(started.elapsed() / 2)).await;
    }
}

/// Names the module that keeps a queue from running, if one does.
async fn blocker(shell: &mut Shell<Linux>, queue: &str) -> Option<String> {
    let mut blocker = None;
    let is_blocking = |module: &Summary| module.queue == queue && module.present_run >= LONG_RUN;
    shell.list(|module| _ = is_blocking(&module).then(|| blocker = Some(module))).await.ok()?;
    blocker.map(|module| format!("; `{}` has been in one run for {}", module.name, span(module.present_run)))
}

async fn command(bus: &Bus, address: &str, words: &[&str], timeout: Duration) -> Result<()> {
    let found = find(bus, address, timeout).await?;
    let (entry, mut shell, mut reply) = (Entry::of(&found), found.0.shell(bus, timeout)?, String::new());
    let words = if matches!(words, [] | ["-h" | "--help" | "info" | "usage"] | ["start", "-h" | "--help"]) {
        &["help"]
    } else {
        words
    };
    let outcome = shell.command(entry.module, words, &mut reply).await;
    let (name, queue, runs) = (entry.name(), entry.queue.escape_debug(), counted(entry.runs, "run"));
    let head = match (words, &outcome) {
        (["status"], _) => format!(
            "{name}: {}, on the queue `{queue}` at priority {}\n{runs}, the longest of {}\n",
            entry.state,
            entry.priority,
            entry.longest_run()
        ),
        (["help"], Ok(())) => format!("usage: orbus module {name} start [ARGS] | stop | status | help | COMMAND\n\n"),
        (["start", ..], Ok(())) => format!("{name}: started\n"),
        (["stop"], Ok(())) => format!("{name}: stopped\n"),
        _ => String::new(),
    };
    let text = head + &without_controls(&reply);
    let printed = text.lines().try_for_each(|line| writeln!(stdout(), "{line}"));
    if let Err(error) = outcome {
        let blocker = if error == ShellError::Silent { None } else { blocker(&mut shell, entry.queue).await };
        return Err(anyhow!(without_controls(&format!("{error}{}", blocker.unwrap_or_default())))).context(name);
    }
    Ok(printed?)
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(bus: &Bus, Args { json, timeout, words }: Args) -> Result<()> {
    match Vec::from_iter(words.iter().map(String::as_str)).as_slice() {
        [] | ["list"] => list(bus, json, timeout).await,
        ["list", "--json"] => list(bus, true, timeout).await,
        ["list", ..] => bail!("put options before `list`, which takes no arguments"),
        _ if json => bail!("--json is for `orbus module list`"),
        [address, words @ ..] => command(bus, address, words, timeout).await,
    }
}
