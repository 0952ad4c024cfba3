//! The way out of a fault of the disk or the store. Errors cross from the oracle as text, so causes are known by their words.

const FULL: &str = "A disk or quota is full. Free some space (`cdir gc` drops old state), then run the command again";
const UNWRITABLE: &str = "If that is cdir's state folder, make it writable, or set CDIR_STATE_DIR to a writable copy";
const DAMAGED: &str = "cdir's state is damaged. Restore the project's state folder from a backup, or move it away \
    and approve your locks again. Review or revert unverified work first: `cdir lock rebase ID --accept-current`, which \
    a lock that has run then needs, takes it in unjudged";

/// The words of the C library, SQLite or the oracle, and what to do.
const REMEDIES: &[(&str, &str)] = &[
    ("No space left on device", FULL),
    ("uota exceeded", FULL),
    ("database or disk is full", FULL),
    ("disk I/O error", "The disk of cdir's state folder is full or failing. Free some space, or check the disk"),
    (" temp folder: ", "Set TMPDIR to a folder that you can write"),
    ("Read-only file system", UNWRITABLE),
    ("cannot make the folder ", UNWRITABLE),
    ("cannot write in ", UNWRITABLE),
    ("cannot make the signing key ", UNWRITABLE),
    ("attempt to write a readonly database", UNWRITABLE),
    ("unable to open database file", UNWRITABLE),
    ("cannot update the code index", "The index is only a cache, and is made again"),
    ("file is not a database", DAMAGED),
    ("database disk image is malformed", DAMAGED),
    ("no such table", DAMAGED),
    ("its database is missing or empty", DAMAGED),
    (
        "cdir's state is damaged",
        "If the same command fails again, restore the project's state folder from a backup, or move it away and \
         approve your locks again. Review or revert unverified work first: `cdir lock rebase ID --accept-current`, \
         which a lock that has run then needs, takes it in unjudged",
    ),
];

pub fn with_remedy(error: &anyhow::Error) -> String {
    explained(error, "")
}

/// For hooks and MCP. An agent must not mend the state itself, since that can shed the baseline that judges it.
pub fn for_agent(error: &anyhow::Error) -> String {
    explained(error, "Do not mend this yourself; stop and tell the owner: ")
}

fn explained(error: &anyhow::Error, lead: &str) -> String {
    let message = format!("{error:#}");
    match REMEDIES.iter().find(|(cause, _)| message.contains(cause)) {
        Some((_, remedy)) => format!("{message}. {lead}{remedy}"),
        None => message,
    }
}
