//! What a program says of its modules and queues.

use super::{Failure, WorkQueue};
use std::io::{self, Write};
use tracing::subscriber::NoSubscriber;

const TARGET: &str = "orbus_host::module";

/// Installing a subscriber instead would make the program's own, later one fail.
fn print_if_unheard(text: &str) {
    if tracing::dispatcher::get_default(|subscriber| subscriber.is::<NoSubscriber>()) {
        let _ = writeln!(io::stderr(), "{text}");
    }
}

pub fn failure(module: &str, failure: &Failure) {
    let text = format!("the module `{module}` has failed: {failure}");
    tracing::error!(target: TARGET, module, "{text}");
    print_if_unheard(&text);
}

pub fn refused_priority(WorkQueue { name, priority }: WorkQueue, error: &io::Error) {
    let remedy = "it needs CAP_SYS_NICE or `ulimit -r`";
    let text = format!("the queue `{name}` runs at priority 0, as {priority} was refused ({error}): {remedy}");
    tracing::warn!(target: TARGET, queue = name, "{text}");
    print_if_unheard(&text);
}
