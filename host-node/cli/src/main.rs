//! The `orbus` command. `docs/cli.md` is its manual.

mod arguments;
mod bridge;
mod completions;
mod crossing;
mod demo;
mod feeds;
mod figures;
mod generate;
mod info;
mod links;
mod list;
mod listen;
#[cfg(test)]
mod manual;
mod module;
mod msg;
mod outages;
mod output;
mod plot;
mod record;
mod replay;
mod request;
mod screen;
mod selector;
mod sim;
mod stop;
mod survey;
mod top;

use clap::{CommandFactory, Parser, Subcommand};
use orbus_host::Bus;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

/// One publish/subscribe bus for MCUs and Linux.
#[derive(Parser)]
#[command(name = "orbus", version, after_help = "New here? Try `orbus demo`.")]
struct Cli {
    /// The bus: a name, or its folder if it has a slash [default: default]
    #[arg(long, global = true, env = "ORBUS_BUS", value_name = "NAME|PATH", display_order = 100)]
    bus: Option<OsString>,
    /// Stops when this process, its parent, has gone.
    #[arg(long, hide = true, value_name = "PID")]
    stop_with: Option<i32>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show a simulated board's IMU as a Linux topic, start to finish
    Demo(demo::Args),
    /// Run a simulated board with an IMU behind a pseudo-terminal
    Sim(sim::Args),
    /// Join the bus to boards and other machines
    Bridge(bridge::Args),
    /// Subscribe to topics and print their samples
    Listen(listen::Args),
    /// Publish samples from the command line or a CSV file
    Generate(generate::Args),
    /// Record topics to an MCAP or ULog file
    Record(record::Args),
    /// Publish the samples of a recording again
    Replay(replay::Args),
    /// Show the bus's topics, without turning any on
    List(list::Args),
    /// Show rates, subscribers, losses and link use live, without turning anything on
    Top(top::Args),
    /// Draw a topic's numbers as live curves
    Plot(plot::Args),
    /// Show a topic's fields, device and demand, and why it is silent
    Info(info::Args),
    /// Ask a sensor to flush, test itself, calibrate or change its range
    Request(request::Args),
    /// List, start, stop and ask the modules of any node
    Module(module::Args),
    /// Show how the bus's links are doing
    Links(links::Args),
    /// Check .msg files, write C headers for them, or show a topic's definition as one
    Msg(msg::Args),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
}

fn run(cli: Cli) -> anyhow::Result<()> {
    cli.stop_with.map(stop::with_parent).transpose()?;
    let bus = || cli.bus.as_ref().filter(|name| !name.is_empty()).map_or_else(Bus::open, Bus::open_at);
    match cli.command {
        Command::Demo(args) => demo::run(args),
        Command::Sim(args) => sim::run(args),
        Command::Bridge(args) => bridge::run(&bus()?, args),
        Command::Listen(args) => listen::run(&bus()?, args),
        Command::Generate(args) => generate::run(&bus()?, args),
        Command::Record(args) => record::run(&bus()?, args),
        Command::Replay(args) => replay::run(&bus()?, args),
        Command::List(args) => list::run(&bus()?, args),
        Command::Top(args) => top::run(&bus()?, args),
        Command::Plot(args) => plot::run(&bus()?, args),
        Command::Info(args) => info::run(&bus()?, args),
        Command::Request(args) => request::run(&bus()?, args),
        Command::Module(args) => module::run(&bus()?, args),
        Command::Links(args) => links::run(&bus()?, args),
        Command::Msg(args) => msg::run(bus, args),
        Command::Completions(args) => completions::run(Cli::command(), args),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output has seen enough, as `head` does.
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
