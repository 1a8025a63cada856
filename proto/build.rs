//! Compiles the protocol in pure Rust, so that no `protoc` is needed.

use protox::prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=manyply");
    let files = protox::compile(["manyply/v1/manager.proto", "manyply/v1/work.proto"], ["."])?;
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").ok_or("no OUT_DIR")?);
    std::fs::write(folder.join("descriptors.bin"), files.encode_to_vec())?;
    let builder = tonic_prost_build::configure().build_transport(false).bytes(".").btree_map(".");
    builder.clone().compile_fds(protox::compile(["manyply/launch.proto"], ["."])?)?;
    Ok(builder.compile_fds(files)?)
}
