//! `cdir explain`: what a finding's code means.

use cdir_policies::Code;

use crate::render;

pub fn main(code: Option<Code>) -> anyhow::Result<()> {
    render::print(&code.map_or_else(list, page))
}

fn page(code: Code) -> String {
    format!("{code}: {}\n\n{}\n\nRemedy: {}\n", code.summary(), code.description(), code.remedy())
}

fn list() -> String {
    let width = Code::ALL.iter().map(|code| code.to_string().len()).max().unwrap_or_default();
    let line = |code: &Code| {
        let off = if code.default_off() { " (off by default)" } else { "" };
        format!("{:width$}  {}{off}\n", code.to_string(), code.summary())
    };
    Code::ALL.iter().map(line).collect()
}
