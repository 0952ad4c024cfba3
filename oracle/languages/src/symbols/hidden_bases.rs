//! A base type that is not exported has no promise of its own, so its members count as those of the types built on it.

use std::collections::{BTreeSet, HashMap};

use crate::symbols::{Symbol, digest_if_long};

/// This many bases of one type are followed.
const MOST_BASES: usize = 32;

/// Only bases in the same file are seen.
pub(crate) fn add_to_surfaces(symbols: &mut [Symbol], is_public_member: impl Fn(&Symbol) -> bool) {
    let mut hidden: HashMap<String, (BTreeSet<String>, Vec<Vec<String>>)> = HashMap::new();
    for base in symbols.iter().filter(|symbol| symbol.kind.is_type() && !symbol.exported) {
        let lines = base.surface.lines().map(String::from).collect();
        hidden.insert(base.qualified.clone(), (lines, base.inherits.clone()));
    }
    for member in symbols.iter().filter(|symbol| is_public_member(symbol)) {
        hidden.get_mut(&member.owner).into_iter().for_each(|(lines, _)| lines.extend([member.surface.clone()]));
    }
    for (lines, _) in hidden.values_mut() {
        let all = Vec::from_iter(lines.iter().map(String::as_str)).join("\n");
        if let Some(digest) = digest_if_long(&all) {
            *lines = [digest].into();
        }
    }
    for symbol in symbols.iter_mut().filter(|symbol| symbol.kind.is_type() && symbol.exported) {
        let mut pending = Vec::from_iter(&symbol.inherits);
        let mut seen = BTreeSet::new();
        while let Some(name) = pending.pop().map(|path| path.join("."))
            && seen.len() < MOST_BASES
        {
            let base = hidden.get(&format!("{}.{name}", symbol.owner)).or(hidden.get(&name));
            if let Some((lines, bases)) = base
                && seen.insert(name.clone())
            {
                symbol.surface.extend(lines.iter().map(|line| format!("\nfrom {name}: {line}")));
                pending.extend(bases);
            }
        }
    }
}
