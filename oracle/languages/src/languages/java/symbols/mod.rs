//! Java's symbols. Members are `Outer.Inner.method`, overloads share an id, and constructors are `Type.new`.

mod modules;
mod read;
mod surface;
#[cfg(test)]
mod tests;

use crate::symbols::Symbols;

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |_| false,
    read: read::file,
    modules: |layout| Box::new(modules::Packages::new(layout)),
    implicit_self: true,
    open_types: false,
    shared_globals: false,
    constructors: &["new"],
    common_methods: &[
        "addAll", "charAt", "compareTo", "containsKey", "endsWith", "entrySet", "findFirst", "flatMap", "forEach",
        "getBytes", "getCause", "getClass", "getId", "getKey", "getMessage", "getName", "getPath", "getSimpleName",
        "getType", "getValue", "hasNext", "hashCode", "ifPresent", "indexOf", "intValue", "isEmpty", "isEqualTo",
        "isPresent", "keySet", "longValue", "orElse", "putAll", "removeAll", "setValue", "startsWith", "toArray",
        "toList", "toLowerCase", "toString", "toUpperCase",
    ],
};
