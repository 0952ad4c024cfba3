//! Turns the tables that every start of a sandbox reads into JSON, which is far quicker to read than YAML.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let out = env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?;
    for name in ["agents", "ignored", "protected", "sandbox-environment", "sandbox-files", "secrets"] {
        let source = format!("data/{name}.yaml");
        println!("cargo::rerun-if-changed={source}");
        let options = serde_saphyr::options! { strict_booleans: true };
        let table: serde_json::Value = serde_saphyr::from_str_with_options(&fs::read_to_string(&source)?, options)
            .map_err(|error| format!("{source}: {error}"))?;
        fs::write(Path::new(&out).join(name).with_extension("json"), table.to_string())?;
    }
    Ok(())
}
