//! Rust's symbols. A member's id is `Type.method`, and a trait's impl is `Type+Trait`.

mod calls;
mod crates;
mod items;
mod scope;
mod surface;
#[cfg(test)]
mod tests;

use crate::symbols::Symbols;

#[rustfmt::skip]
pub const SYMBOLS: Symbols = Symbols {
    is_config: |name| name == b"Cargo.toml",
    read: |_, source, root, facts| items::read(root, source, facts),
    modules: |layout| Box::new(crates::Crates::new(layout)),
    implicit_self: false,
    open_types: true,
    shared_globals: false,
    constructors: &[],
    common_methods: &[
        "and_then", "as_bytes", "as_deref", "as_fd", "as_mut", "as_path", "as_ptr", "as_raw_fd", "as_ref", "as_slice",
        "as_str", "borrow_mut", "contains_key", "current_dir", "ends_with", "extend_from_slice", "file_name",
        "file_type", "filter_map", "find_map", "flat_map", "for_each", "get_mut", "into_bytes", "into_inner",
        "into_iter", "is_absolute", "is_dir", "is_empty", "is_err", "is_file", "is_loopback", "is_none", "is_ok",
        "is_some", "is_symlink", "is_terminal", "iter_mut", "map_err", "map_or", "ok_or", "or_else", "or_insert",
        "partial_cmp", "push_back", "push_str", "read_exact", "read_line", "read_to_end", "read_to_string", "set_len",
        "size_hint", "sort_by", "split_at", "split_once", "starts_with", "strip_prefix", "strip_suffix", "timed_out",
        "to_bytes", "to_lowercase", "to_owned", "to_path_buf", "to_str", "to_string", "to_vec", "try_clone", "try_into",
        "try_wait", "unwrap_or", "with_context", "write_all", "write_fmt", "write_str",
    ],
};
