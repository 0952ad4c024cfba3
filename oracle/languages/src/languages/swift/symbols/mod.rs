//! Swift's symbols. A member's id is `Type.method`, without labels; in an extension it is `Type+Protocol.method`.

mod calls;
mod declarations;
mod targets;
#[cfg(test)]
mod tests;

use crate::symbols::Symbols;

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| name == b"Package.swift",
    read: |_, source, root, facts| declarations::read(root, source, facts),
    modules: |layout| Box::new(targets::Targets::new(layout)),
    implicit_self: true,
    open_types: true,
    shared_globals: false,
    constructors: &["init"],
    common_methods: &[
        "addObserver", "addSubview", "addTarget", "allSatisfy", "appendingPathComponent", "compactMap", "dataTask",
        "decodeIfPresent", "dropFirst", "dropLast", "encodeIfPresent", "eraseToAnyPublisher", "fileExists",
        "firstIndex", "flatMap", "forEach", "formUnion", "hasPrefix", "hasSuffix", "isEqual", "layoutSubviews",
        "mapError", "mapValues", "onAppear", "popLast", "reloadData", "removeAll", "removeFirst", "removeLast",
        "removeObserver", "removeValue", "replacingOccurrences", "setTitle", "setUp", "setValue", "tearDown",
        "trimmingCharacters", "updateValue", "viewDidAppear", "viewDidLoad", "viewWillAppear", "withLock",
    ],
};
