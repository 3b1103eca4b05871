//! Checks the manual's pages as text. `manual.rs` compiles their Rust, and the CLI's tests parse their command lines.

use orbus_host::{link, module, schema};
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

/// The files under `folder` with this ending, without hidden ones and what builds leave.
fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(ending) {
            found.push(entry.path());
        } else if entry.file_type().unwrap().is_dir() && !name.starts_with('.') && name != "target" {
            found.extend(files(&entry.path(), ending));
        }
    }
    found
}

/// The lines outside code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("\n```").step_by(2).flat_map(str::lines)
}

/// The anchors of a page's headings, as GitHub makes them.
fn anchors(page: &str) -> Vec<String> {
    let headings = prose(page).filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |character: &char| character.is_alphanumeric() || "-_".contains(*character);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut count, mut broken) = (0, Vec::new());
    let pages = ["docs", "firmware"].into_iter().flat_map(|folder| files(&root().join(folder), ".md"));
    for page in pages.chain([root().join("README.md"), root().join("CHANGELOG.md")]) {
        let text = read(&page);
        let targets = prose(&text).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            count += 1;
            if !file.exists() || !(anchor.is_empty() || anchors(&read(file)).iter().any(|known| known == anchor)) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(count > 100, "only {count} links were found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_is_in_the_readme_and_has_its_rust_compiled() {
    let (readme, doctests) = (read("README.md"), read("tests/manual.rs"));
    for page in files(&root().join("docs"), ".md") {
        let name = page.strip_prefix(root()).unwrap().display();
        assert!(readme.contains(&format!("]({name})")), "the README has no link to {name}");
        let is_compiled = doctests.contains(&format!("\"../{name}\""));
        assert!(is_compiled || !read(&page).contains("```rust"), "tests/manual.rs lacks {name}");
    }
}

#[test]
fn the_messages_that_troubleshooting_quotes_are_in_the_source() {
    let crates = ["bridge", "bus-core", "host-node", "mcu-node"].map(|folder| files(&root().join(folder), ".rs"));
    let sources = crates.concat().into_iter().filter(|file| file.iter().any(|part| part == "src"));
    let source: String = sources.map(read).collect();
    let page = read("docs/troubleshooting.md");
    let quotes = page.split('“').skip(1).map(|rest| rest.split_once('”').unwrap().0);
    let pieces: Vec<_> = quotes.flat_map(|quote| quote.split('…')).map(str::trim).collect();
    let absent: Vec<_> = pieces.iter().filter(|piece| !source.contains(**piece)).collect();
    assert!(pieces.len() > 40, "only {} quotations were found", pieces.len());
    assert!(absent.is_empty(), "{absent:#?}");
}

#[test]
fn the_page_of_limits_has_the_values_of_the_public_constants() {
    macro_rules! constants {
        ($($path:path),* $(,)?) => { [$((stringify!($path).rsplit(':').next().unwrap().trim(), $path as u64)),*] };
    }
    let constants = constants![
        orbus_core::MAX_INSTANCES,
        orbus_core::MAX_NODE_NAME,
        orbus_core::MAX_PAYLOAD,
        orbus_core::MAX_QUEUE,
        orbus_core::MAX_TOPIC_NAME,
        orbus_host::MAX_BLOCKS,
        orbus_host::MAX_CLIENTS,
        orbus_host::MAX_HANDLES,
        orbus_protocol::message::MAX_NODES,
        orbus_protocol::message::MAX_SCALES,
        link::LINK_BUDGET,
        link::MAX_CHANNELS,
        link::MAX_LINKS,
        module::MAX_MODULES,
        schema::MAX_NESTING,
        schema::MAX_SAMPLE,
        schema::MAX_SCHEMA,
    ];
    let page = read("docs/limits.md");
    for (name, value) in constants {
        let (_, row) = page.split_once(&format!("\n| `{name}` | ")).expect(name);
        let (number, rest) = row.split_once(' ').unwrap();
        let shift = ["KiB", "MiB"].iter().position(|unit| rest.starts_with(unit)).map_or(0, |place| 10 * (place + 1));
        assert_eq!(number.replace(',', "").parse::<u64>().unwrap() << shift, value, "{name}");
    }
}
