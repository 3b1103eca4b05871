//! Holds the manual's command lines against the parser. Nothing is run.

use crate::Cli;
use clap::Parser;
use clap::error::ErrorKind;
use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let within = |folder| fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let readmes = within("firmware").chain([root.clone()]).map(|folder| folder.join("README.md"));
    let is_page = |path: &PathBuf| path.is_file() && path.extension().is_some_and(|ending| ending == "md");
    within("docs").chain(readmes).filter(is_page).collect()
}

/// The words of each `orbus` command in a line of shell.
fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), String::new(), None);
    for character in line.chars().chain([';']) {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, ' ' | '#' | ';' | '&' | '|' | '(' | ')' | '>') => {
                words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                if character != ' ' {
                    commands.push(std::mem::take(&mut words));
                }
                if character == '#' {
                    break;
                }
            }
            _ => word.push(character),
        }
    }
    for words in &mut commands {
        let lead = words.iter().take_while(|word| *word == "sudo" || word.contains('=')).count();
        words.drain(..lead);
    }
    commands.retain(|words| words.first().is_some_and(|program| program == "orbus"));
    commands
}

/// Such as `orbus top [TOPIC] [--once]`, which is not meant to be typed.
fn is_synopsis(span: &str) -> bool {
    let is_placeholder = |word: &str| word.len() > 2 && word.chars().all(|letter| letter.is_ascii_uppercase());
    span.contains(['[', '…']) || span.split([' ', '.']).any(is_placeholder)
}

/// A page's commands, and whether each must be whole. One that a sentence names may lack arguments.
fn commands_in(page: &str) -> Vec<(Vec<String>, bool)> {
    let (mut found, mut language) = (Vec::new(), None);
    for line in page.replace("\\\n", " ").lines() {
        let shell = match (line.trim_start().strip_prefix("```"), language) {
            (Some(opened), _) => {
                language = language.xor(Some(opened));
                Vec::new()
            }
            (None, Some("sh")) => vec![line],
            (None, Some("console")) => Vec::from_iter(line.strip_prefix("$ ")),
            (None, Some(_)) => Vec::new(),
            (None, None) => line.split('`').skip(1).step_by(2).filter(|span| !is_synopsis(span)).collect(),
        };
        found.extend(shell.into_iter().flat_map(commands).map(|words| (words, language.is_some())));
    }
    found
}

fn refusal(words: &[String], is_whole: bool) -> Option<clap::Error> {
    Cli::try_parse_from(words).err().filter(|error| match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => false,
        ErrorKind::MissingRequiredArgument
        | ErrorKind::MissingSubcommand
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => is_whole,
        _ => true,
    })
}

#[test]
fn the_parser_takes_every_command_line_of_the_manual() {
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages() {
        for (words, is_whole) in commands_in(&fs::read_to_string(&page).unwrap()) {
            count += 1;
            let fault = refusal(&words, is_whole);
            faults.extend(fault.map(|error| format!("{}: {}\n{error}", page.display(), words.join(" "))));
        }
    }
    println!("{count} command lines");
    assert!(count > 100, "only {count} command lines were found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_wrong_command_line_is_found_wherever_it_stands() {
    let page = "`orbus record`, `orbus top [TOPIC]` and `orbus lisen`\n\
        ```sh\nA=b orbus links --jsn & orbus bridge 'unix:a b' # orbus no\norbus record\n```\n\
        ```console\n$ orbus top --twice | less\norbus prints this\n```";
    let refused = commands_in(page).into_iter().filter(|(words, is_whole)| refusal(words, *is_whole).is_some());
    let refused: Vec<_> = refused.map(|(words, _)| words.join(" ")).collect();
    assert_eq!(refused, ["orbus lisen", "orbus links --jsn", "orbus record", "orbus top --twice"]);
}
