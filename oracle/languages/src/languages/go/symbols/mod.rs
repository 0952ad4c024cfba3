//! Go's symbols. Methods and fields are `Type.Name`, in the file that declares them.

mod modules;
mod read;
mod surface;
#[cfg(test)]
mod tests;

use crate::symbols::Symbols;

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| matches!(name, b"go.mod" | b"go.work"),
    read: read::file,
    modules: |layout| Box::new(modules::Packages(layout)),
    implicit_self: false,
    open_types: true,
    shared_globals: false,
    constructors: &[],
    common_methods: &[
        "ExecContext", "IsDir", "IsNil", "IsValid", "IsZero", "LocalAddr", "MarshalJSON", "MarshalText", "MatchString",
        "ModTime", "QueryContext", "QueryRow", "RLock", "RUnlock", "ReadAt", "ReadByte", "ReadFrom", "ReadString",
        "RemoteAddr", "RoundTrip", "ServeHTTP", "SetDeadline", "UnmarshalJSON", "UnmarshalText", "WriteByte",
        "WriteHeader", "WriteRune", "WriteString", "WriteTo",
    ],
};
