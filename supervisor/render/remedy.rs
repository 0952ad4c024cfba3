//! The way out of a fault of the disk or the store.

use cdir_protocol::{Cause, Refusal};

const START_AFRESH: &str = "the project's state folder from a backup, or move it away and approve your locks again. \
    Review or revert unverified work first: `cdir lock rebase ID --accept-current`, which a lock that has run then \
    needs, takes it in unjudged";

pub fn for_owner(error: &anyhow::Error) -> String {
    explained(error, "")
}

/// For hooks and MCP. An agent must not mend the state itself, since that can shed the baseline that judges it.
pub fn for_agent(error: &anyhow::Error) -> String {
    explained(error, "Do not mend this yourself; stop and tell the owner: ")
}

fn explained(error: &anyhow::Error, lead: &str) -> String {
    let Refusal { cause, message } = Refusal::of(error);
    let remedy = match cause {
        None | Some(Cause::Busy) => return message,
        Some(Cause::DiskFull) => {
            "A disk or quota is full. Free some space (`cdir gc` drops old state), then run the command again"
        }
        Some(Cause::DiskFailing) => {
            "The disk of cdir's state folder is full or failing. Free some space, or check the disk"
        }
        Some(Cause::NoTempFolder) => "Set TMPDIR to a folder that you can write",
        Some(Cause::Unwritable) => {
            "If that is cdir's state folder, make it writable, or set CDIR_STATE_DIR to a writable copy"
        }
        Some(Cause::BrokenIndex) => "The index is only a cache, and is made again",
        Some(Cause::DamagedStore) => &format!("cdir's state is damaged. Restore {START_AFRESH}"),
        Some(Cause::DamagedRecord) => &format!("If the same command fails again, restore {START_AFRESH}"),
    };
    format!("{message}. {lead}{remedy}")
}
