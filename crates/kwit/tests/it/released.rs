//! What a release has promised: its command line, and that its stores keep opening.

use crate::site::{Site, repository};

/// The help of a command, and then of each command under it.
fn help(site: &Site, command: &str) -> String {
    let own = site.kwit(format!("{command} --help").trim()).exits(0).out;
    let listed =
        own.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below = names
        .filter(|name| !["", "help"].contains(name))
        .map(|name| help(site, &format!("{command} {name}")));
    // The options of every command stand once, at the top.
    let shown = if command.is_empty() { &own } else { own.split("\nOptions of every").next().unwrap() };
    format!("$ kwit{command} --help\n{shown}\n{}", below.collect::<String>())
}

#[test]
fn the_help_is_the_one_in_the_manual() {
    let (path, now) = (repository("docs/help.txt"), help(&Site::bare(), ""));
    if std::env::var_os("KWIT_UPDATE").is_some() {
        std::fs::write(&path, &now).unwrap();
    }
    assert!(now.contains("$ kwit credentials add --help"));
    assert!(
        std::fs::read_to_string(path).unwrap() == now,
        "the command line has changed; run with KWIT_UPDATE=1"
    );
}
