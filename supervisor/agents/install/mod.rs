//! Connects agents to cdir through their own config files.

mod edit;
mod entry;
mod file;
mod json;
mod pre_commit;
mod toml;

use anyhow::{Context, Result, bail};
use cdir_policies::Project;
use cdir_policies::install::{AGENTS, ConfigFile, Setup, Whole};
use cdir_policies::sandbox::find_program;
use serde_json::json;

use self::edit::Direction;
use self::file::Place;
pub use self::file::Scope;
use crate::render::{self, print, text};

type Agent = (&'static String, &'static Setup);

fn lookup(word: &str) -> Option<Agent> {
    let word = word.trim().to_lowercase();
    AGENTS.iter().find(|(name, setup)| **name == word || setup.aliases.contains(&word))
}

pub fn names() -> String {
    Vec::from_iter(AGENTS.keys().map(String::as_str)).join(", ")
}

fn choices() -> String {
    format!("name one of {}, or use `cdir install --print-config` for any other", names())
}

pub fn named(words: &[String]) -> Result<Vec<Agent>> {
    let known = |word: &String| lookup(word).with_context(|| format!("unknown agent {word:?}; {}", choices()));
    let mut agents = words.iter().map(known).collect::<Result<Vec<_>>>()?;
    agents.sort_by_key(|(name, _)| *name);
    agents.dedup_by_key(|(name, _)| *name);
    Ok(agents)
}

/// Returns how many files could not be changed, as [`uninstall`] does.
pub fn install(named: &[Agent], scope: &Scope) -> Result<usize> {
    let is_found = |(_, setup): &Agent| {
        setup.commands.iter().any(|command| find_program(command.as_ref()).is_some())
            || setup.signs.iter().any(|sign| scope.has(sign))
    };
    let agents = if named.is_empty() { AGENTS.iter().filter(is_found).collect() } else { named.to_vec() };
    if agents.is_empty() {
        bail!("no agent was found here; {}", choices());
    }
    let mut failures = 0;
    let mut to_commit = false;
    for (name, setup) in agents {
        print(&format!("{name}\n"))?;
        let earlier = failures;
        // Some agents read a kind of file only from the project, or only from the user's own config.
        let has_place = |config: &&ConfigFile| {
            config.pre_commit || !if matches!(scope, Scope::User) { &config.user } else { &config.project }.is_empty()
        };
        for config in setup.files.iter().filter(has_place) {
            match scope.places(config).and_then(|places| add(config, &places, scope)) {
                Ok((place, done)) => {
                    to_commit |= done.is_some() && scope.is_in_work_tree(&place);
                    print(&format!("  {} {}\n", done.unwrap_or("unchanged"), text(&place.name)))?;
                }
                Err(error) => failures += complain(&error),
            }
        }
        if failures == earlier {
            let project = if let Scope::Project(_) = scope { setup.next.project.as_ref() } else { None };
            let steps: Vec<_> = [&setup.next.always].into_iter().chain(project).map(String::as_str).collect();
            print(&format!("  Next: {}\n", steps.join(" ")))?;
        }
    }
    if to_commit {
        print(COMMIT_FIRST)?;
    }
    match find_program("cdir".as_ref()) {
        None => render::warn("cdir is not on the PATH, where the agents will look for it; add its folder"),
        Some(program) if program.iter().any(|part| PASSING_FOLDERS.iter().any(|name| part == *name)) => {
            render::warn("cdir is on the PATH for this command only, so the agents will not find it; install it");
        }
        Some(_) => {}
    }
    Ok(failures)
}

/// Below these, `uvx`, `pipx run` and `npx` keep what they run.
const PASSING_FOLDERS: [&str; 3] = [".cache", "Caches", "_npx"];
const COMMIT_FIRST: &str = "Agents' config is protected: a lock fails if it changes. Commit these files before a \
                            lock's baseline is taken.\nA lock that has one needs `cdir lock rebase ID --accept-current`.\n";

fn add(config: &ConfigFile, places: &[Place], scope: &Scope) -> Result<(Place, Option<&'static str>)> {
    let existing = places.iter().find(|place| place.path.symlink_metadata().is_ok());
    let place = existing.or(places.first()).context("there is no place for the file")?;
    Ok((place.clone(), change(config, place, scope, Direction::In)?))
}

pub fn uninstall(named: &[Agent], scope: &Scope) -> Result<usize> {
    let (agents, others): (Vec<Agent>, Vec<Agent>) =
        AGENTS.iter().partition(|(name, _)| named.is_empty() || named.iter().any(|(other, _)| other == name));
    // Several agents read one skill, which goes with the last of them.
    let staying = others.iter().filter(|(_, setup)| is_installed(setup, scope)).flat_map(|(_, setup)| &setup.files);
    let in_use: Vec<_> = staying.flat_map(|config| scope.places(config).unwrap_or_default()).collect();
    let mut failures = 0;
    let mut changes = 0;
    let mut to_commit = false;
    for config in agents.iter().flat_map(|(_, setup)| &setup.files) {
        let places = scope.places(config).unwrap_or_else(|error| {
            // Nothing was installed where nothing may be written, so only a user who named the agent needs to hear.
            if !named.is_empty() {
                failures += complain(&error);
            }
            Vec::new()
        });
        for place in places.iter().filter(|place| !in_use.contains(place) && place.path.exists()) {
            match change(config, place, scope, Direction::Out) {
                Ok(None) => {}
                Ok(Some(done)) => {
                    changes += 1;
                    to_commit |= scope.is_in_work_tree(place);
                    print(&format!("{done} {}\n", text(&place.name)))?;
                }
                Err(error) => failures += complain(&error),
            }
        }
    }
    if to_commit {
        print(COMMIT_FIRST)?;
    } else if changes + failures == 0 {
        let hint = if matches!(scope, Scope::User) { "" } else { " in this project; --user looks in your own config" };
        print(&format!("nothing to remove{hint}\n"))?;
    }
    Ok(failures)
}

fn is_installed(setup: &Setup, scope: &Scope) -> bool {
    let holds_ours = |config, place: &Place| -> Result<bool> {
        let before = file::read(&scope.resolve(place)?)?;
        Ok(edit::apply(config, place, before.as_deref(), Direction::Out)? != before)
    };
    setup.files.iter().filter(|config| config.whole.is_none()).any(|config| {
        scope.places(config).unwrap_or_default().iter().any(|place| holds_ours(config, place).unwrap_or(true))
    })
}

/// A sentence for each installed hook that some tools get past, in this project and in the user's config.
pub fn advice(project: Option<&Project>) -> Vec<String> {
    let mut advice = Vec::new();
    for scope in project.cloned().map(Scope::Project).into_iter().chain([Scope::User]) {
        let flag = if matches!(scope, Scope::User) { " --user" } else { "" };
        for (name, setup) in AGENTS.iter() {
            for config in &setup.files {
                let places = scope.places(config).unwrap_or_default();
                advice.extend(places.iter().filter(|place| misses_tools(config, place, &scope)).map(|place| {
                    format!(
                        "{} does not call `cdir hook` before every tool, so a change can slip into a lock's baseline. \
                         Run `cdir install {name}{flag}`; if you wrote the matcher, add `|.*` to it.",
                        place.name
                    )
                }));
            }
        }
    }
    advice
}

/// A file that cannot be read is `install`'s to report.
fn misses_tools(config: &ConfigFile, place: &Place, scope: &Scope) -> bool {
    let read = || scope.resolve(place).and_then(|real| file::read(&real)).ok().flatten().unwrap_or_default();
    match config.whole {
        Some(Whole::Plugin) => {
            let text = read();
            text.contains(Whole::MARK) && !text.lines().eq(config.whole_text().unwrap_or_default().lines())
        }
        _ if config.hooks.is_empty() => false,
        _ => json::misses_tools(&cdir_policies::text(read().as_bytes()), config).unwrap_or(false),
    }
}

/// Edits one file, and says what became of it.
fn change(config: &ConfigFile, place: &Place, scope: &Scope, direction: Direction) -> Result<Option<&'static str>> {
    let attempt = || -> Result<_> {
        let real = scope.resolve(place)?;
        let before = file::read(&real)?;
        let after = edit::apply(config, place, before.as_deref(), direction)?;
        if after == before {
            return Ok(None);
        }
        if config.pre_commit && direction == Direction::In {
            pre_commit::check_enabled(&real)?;
        }
        match after {
            Some(after) => file::write(&real, &after, place.new_mode)?,
            // The link is the user's, and must keep leading somewhere.
            None if place.path.is_symlink() => file::write(&real, edit::blank(config, place), place.new_mode)?,
            None => return file::remove(&place.path, &place.base).map(|()| Some("removed")),
        }
        Ok(Some(if before.is_some() { "updated" } else { "created" }))
    };
    attempt().with_context(|| place.name.clone())
}

fn complain(error: &anyhow::Error) -> usize {
    render::error(&format!("{error:#}"));
    1
}

pub fn print_config(words: &[String], user: bool) -> Result<()> {
    let agents: Vec<_> = words.iter().filter_map(|word| lookup(word)).collect();
    if agents.len() < words.len().max(1) {
        print(&render::json(json!({ "mcpServers": { entry::NAME: { "command": "cdir", "args": ["mcp"] } } })))?;
    }
    for config in agents.iter().flat_map(|(_, setup)| &setup.files) {
        let place = Place::example(config, user);
        let content = edit::apply(config, &place, None, Direction::In)?.unwrap_or_default();
        print(&format!("==> {} <==\n{content}\n", text(&place.name)))?;
    }
    Ok(())
}
