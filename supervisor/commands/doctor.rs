//! `cdir doctor`: tries each mechanism and tier, and says which sandbox this machine gets and what would make it stronger.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use cdir_policies::Project;
use cdir_runner::{Mechanism, TIERS, Tier, choose_tier, gaps, mechanisms};
use clap::Args;
use serde_json::{Value, json};

use crate::agents::install;
use crate::render;
use crate::render::terminal::{BAD, BOLD, GOOD};
use crate::run::proof;

#[derive(Debug, Args)]
pub struct DoctorArgs {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The sandbox tier to judge [default: the strongest that works here]
    #[arg(long, value_name = "TIER", env = "CDIR_SANDBOX")]
    pub sandbox: Option<Tier>,
}

/// Exits 1 if no sandbox works. It needs no repository.
pub fn main(project: Option<&Project>, args: &DoctorArgs) -> Result<ExitCode> {
    let tiers: Vec<_> = TIERS.iter().map(|tier| (*tier, proof::afresh(project, *tier))).collect();
    let stopped_by = |wanted: Tier| match tiers.iter().find(|(tier, _)| *tier == wanted) {
        Some((_, proof)) => proof.clone(),
        None => proof::afresh(project, wanted),
    };
    let chosen = choose_tier(args.sandbox, |tier| stopped_by(tier).map(drop)).ok();
    let stopped = chosen.filter(|tier| *tier != Tier::Off).map(stopped_by).transpose()?.unwrap_or_default();
    let mechanisms = mechanisms();
    let mut advice = advice(chosen, &mechanisms);
    advice.extend(project.and_then(|project| file_system_advice(&project.tree)));
    if project.is_some_and(Project::state_is_in_tree) {
        advice.push("Set CDIR_STATE_DIR to a folder outside the work tree.");
    }
    let advice = [advice.into_iter().map(String::from).collect(), install::advice(project)].concat();

    let row = |name: &str, works: bool, detail: &str| json!({ "name": name, "works": works, "detail": detail });
    let tried = mechanisms
        .iter()
        .map(|Mechanism { name, outcome: outcome @ (Ok(detail) | Err(detail)) }| row(name, outcome.is_ok(), detail));
    let tiers = tiers.iter().map(|(tier, outcome)| match outcome {
        Ok(stopped) => {
            let record = if proof::is_on_record(project, *tier) { "on record" } else { "recorded at its next use" };
            row(&tier.to_string(), true, &format!("proved on decoys against {} acts; {record}", stopped.len()))
        }
        Err(error) => row(&tier.to_string(), false, &error.to_string()),
    });
    let report = json!({
        "tier": chosen,
        "gaps": chosen.map(gaps).unwrap_or_default(),
        "mechanisms": tried.collect::<Vec<_>>(),
        "tiers": tiers.collect::<Vec<_>>(),
        "proof": stopped.iter().map(|act| row(act, true, "")).collect::<Vec<_>>(),
        "advice": advice,
    });
    render::print(&if args.json { render::json(report) } else { page(&report) })?;
    Ok(super::exit_code(chosen.is_some()))
}

/// Never to loosen the host: its limits on namespaces protect it from every other program too.
fn advice(chosen: Option<Tier>, mechanisms: &[Mechanism]) -> Vec<&'static str> {
    let lacks = |name| mechanisms.iter().any(|mechanism| mechanism.name == name && mechanism.outcome.is_err());
    let table = [
        (
            lacks("Landlock"),
            "Both Linux tiers need Landlock. Use Linux 6.2 or later with `landlock` in its `lsm=` list, and in a container a runtime that allows Landlock's system calls (Docker 23 or later).",
        ),
        (
            chosen.is_none() && !lacks("Landlock"),
            "Run cdir on Linux 6.2 or later or on macOS, outside any other sandbox.",
        ),
        (
            chosen == Some(Tier::Landlock),
            "Nothing on this machine needs to change: the oracle detects every change in the tree under either tier. To close the gaps too, run cdir in a virtual machine that offers user namespaces.",
        ),
        (
            chosen == Some(Tier::Landlock) && lacks("connection broker"),
            "Tests that start their own servers cannot work here. Run them on the host rather than in this container, or in a virtual machine.",
        ),
        (
            chosen == Some(Tier::Landlock) && lacks("attribute broker"),
            "Modes and times outside the sandbox cannot be protected here. Run cdir in a virtual machine.",
        ),
        (
            chosen == Some(Tier::Seatbelt),
            "Seatbelt does not nest. Turn off inner sandboxes, as with `swift build --disable-sandbox`.",
        ),
        (chosen == Some(Tier::Off), "Unset CDIR_SANDBOX to get a sandbox."),
        (
            std::env::var_os("WSL_DISTRO_NAME").is_some(),
            "Windows programs cannot be started from the sandbox, since they would run unconfined.",
        ),
    ];
    table.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
}

#[cfg(target_os = "linux")]
fn file_system_advice(tree: &Path) -> Option<&'static str> {
    const PLAN_9: nix::sys::statfs::FsType = nix::sys::statfs::FsType(0x0102_1997);
    (nix::sys::statfs::statfs(tree).ok()?.filesystem_type() == PLAN_9)
        .then_some("This repository is on a 9P drive, such as WSL's /mnt/c, where Landlock's grants have no effect. Move it to a Linux file system.")
}

#[cfg(not(target_os = "linux"))]
fn file_system_advice(_: &Path) -> Option<&'static str> {
    None
}

fn page(report: &Value) -> String {
    let text = |value: &Value| render::text(value.as_str().unwrap_or_default());
    let mut page = match &report["tier"] {
        Value::Null => format!("{BAD}No sandbox works here, so cdir will not run anything.{BAD:#}\n"),
        tier => format!("{BOLD}This machine gets the {} sandbox.{BOLD:#}\n", text(tier)),
    };
    for (key, title) in [
        ("mechanisms", "Mechanisms"),
        ("tiers", "Tiers"),
        ("proof", "What it stopped just now, on decoys"),
        ("gaps", "What it does not stop"),
        ("advice", "What would help"),
    ] {
        for (index, row) in report[key].as_array().into_iter().flatten().enumerate() {
            if index == 0 {
                page += &format!("\n{BOLD}{title}:{BOLD:#}\n");
            }
            let detail =
                Some(text(&row["detail"])).filter(|detail| !detail.is_empty()).map(|detail| format!(" — {detail}"));
            let named = text(&row["name"]) + &detail.unwrap_or_default();
            page += &match row["works"].as_bool() {
                Some(true) => format!("  {GOOD}✓{GOOD:#} {named}\n"),
                Some(false) => format!("  {BAD}✗{BAD:#} {named}\n"),
                None => format!("  · {}\n", text(row)),
            };
        }
    }
    page
}
