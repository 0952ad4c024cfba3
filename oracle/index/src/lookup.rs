//! Finds the symbols that a person means by a name.

use anyhow::Result;

use crate::{Graph, SymbolRef};

/// Those with exactly this name, qualified name or id. Failing that, those whose id holds `text` in any case.
/// Product code comes before tests, and overloads count once.
pub fn look_up(graph: &Graph, text: &str) -> Result<Vec<SymbolRef>> {
    let mut found = graph.named(text)?;
    let text = text.replace("::", ".");
    if found.is_empty() {
        // A private member's name may itself start with `#`.
        for (mark, _) in text.match_indices(['.', '#']) {
            found.extend(graph.named(&text[mark + 1..])?);
        }
        found.retain(|found| found.id() == text || found.symbol().is_some_and(|symbol| symbol.qualified == text));
    }
    if found.is_empty() {
        let part = text.to_lowercase();
        for file in graph.paths().filter_map(|path| graph.file(path).transpose()) {
            found.extend(file?.symbols().filter(|symbol| symbol.id().to_lowercase().contains(&part)));
        }
    }
    found.retain(|symbol| *symbol == symbol.first_overload());
    found.sort_by_cached_key(|symbol| (symbol.is_test(), symbol.clone()));
    Ok(found)
}
