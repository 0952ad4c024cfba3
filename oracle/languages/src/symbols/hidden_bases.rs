//! A base type that is not exported has no promise of its own, so its members count as those of the types built on it.

use std::collections::{BTreeSet, HashMap};

use sha2::{Digest, Sha256};

use crate::symbols::Symbol;

/// This many bases of one type are followed.
const MOST_BASES: usize = 32;
/// A base with more lines than this is repeated in each type as their digest, which changes whenever one does.
const MOST_LINES: usize = 200;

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
    for (lines, _) in hidden.values_mut().filter(|(lines, _)| lines.len() > MOST_LINES) {
        let digest = lines.iter().fold(Sha256::new(), |digest, line| digest.chain_update(line).chain_update("\n"));
        let digest = String::from_iter(digest.finalize().iter().map(|byte| format!("{byte:02x}")));
        *lines = [format!("{} declarations with the digest {digest}", lines.len())].into();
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
