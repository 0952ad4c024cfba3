//! Python's symbols. Members are `Class.method`; what a function defines inside itself is not a symbol.

mod modules;
mod read;
mod scopes;
mod surface;
#[cfg(test)]
mod tests;

use crate::symbols::Symbols;

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| matches!(name, b"pyproject.toml" | b"setup.cfg"),
    read: read::file,
    modules: |layout| Box::new(modules::Packages::new(layout)),
    implicit_self: false,
    open_types: false,
    shared_globals: false,
    constructors: &["__init__", "__new__"],
    common_methods: &[
        "add_argument", "add_done_callback", "add_parser", "addHandler", "appendChild", "as_posix", "assertEqual",
        "assertFalse", "assertIn", "assertRaises", "assertTrue", "create_task", "end_headers", "find_spec",
        "format_help", "format_map", "get_content_type", "get_payload", "is_absolute", "is_alive", "is_dir", "is_file",
        "is_set", "iter_content", "model_dump", "most_common", "parse_args", "print_help", "raise_for_status",
        "read_bytes", "read_text", "relative_to", "send_header", "set_result", "setLevel", "setUp", "setUpClass",
        "tearDown", "tearDownClass", "to_bytes", "to_csv", "to_dict", "to_json", "total_seconds", "write_bytes",
        "write_text",
    ],
};
