//! No tier is used before it has proved itself here. This keeps the record of that, in the state folder.

use std::panic::resume_unwind;
use std::path::PathBuf;
use std::{fs, thread};

use cdir_policies::{Project, make_folder};
use cdir_runner::{Error, Result, TIERS, Tier, circumstances, prove, rehearse};

use crate::render;

/// The forced tier, or else the strongest that works here and has proved itself.
pub fn choose_tier(project: &Project, forced: Option<Tier>) -> Result<Tier> {
    cdir_runner::choose_tier(forced, |tier| {
        let tried = if is_on_record(Some(project), tier) { rehearse(tier) } else { ensure(project, tier) };
        if let (Err(breach @ Error::Breached(_)), None) = (&tried, forced) {
            render::warn(&format!("the {tier} sandbox is refused: {breach}"));
        }
        tried
    })
}

/// What `prepare` makes for the chosen tier. It must run nothing in a sandbox, since it may be called for the likely
/// tier while that is still being tried.
pub fn with_tier<T>(
    project: &Project,
    forced: Option<Tier>,
    prepare: impl Fn(Tier) -> anyhow::Result<T>,
) -> anyhow::Result<(T, Tier)> {
    let likely = forced.unwrap_or(TIERS[0]);
    // On macOS a process that one thread starts may inherit what another has just opened.
    let goes_ahead = cfg!(target_os = "linux") && is_on_record(Some(project), likely);
    let (tier, early) = thread::scope(|scope| {
        let choice = scope.spawn(|| choose_tier(project, forced));
        let early = goes_ahead.then(|| prepare(likely));
        (choice.join().unwrap_or_else(|panic| resume_unwind(panic)), early)
    });
    let tier = tier?;
    Ok((early.filter(|_| likely == tier).unwrap_or_else(|| prepare(tier))?, tier))
}

/// Has `tier` prove itself, unless it has done so in the same circumstances.
pub fn ensure(project: &Project, tier: Tier) -> Result<()> {
    if tier == Tier::Off || is_on_record(Some(project), tier) {
        return Ok(());
    }
    let circumstances = circumstances(tier)?;
    afresh(Some(project), tier)?;
    // `cdir ci` leaves nothing behind.
    if let (Some(record), None) = (record(Some(project), tier), &project.scratch) {
        // A record that is missing or cut short costs only another proof.
        let _ = record.parent().map_or(Ok(()), make_folder).and_then(|()| fs::write(&record, circumstances));
    }
    Ok(())
}

/// The acts that `tier` stops now. If it fails, an earlier proof no longer counts.
pub fn afresh(project: Option<&Project>, tier: Tier) -> Result<Vec<&'static str>> {
    prove(tier).inspect_err(|_| drop(record(project, tier).map(fs::remove_file)))
}

pub fn is_on_record(project: Option<&Project>, tier: Tier) -> bool {
    let recorded = record(project, tier).and_then(|record| fs::read_to_string(record).ok());
    recorded.is_some_and(|recorded| circumstances(tier).is_ok_and(|present| present == recorded))
}

/// `None` where work could write it.
fn record(project: Option<&Project>, tier: Tier) -> Option<PathBuf> {
    let home = match project {
        Some(project) if project.state_is_in_tree() => return None,
        Some(project) => project.state_home.clone(),
        None => Project::state_home().ok()?,
    };
    Some(home.join("proved").join(tier.to_string()))
}
