//! Compiles the protocol in pure Rust, so that no `protoc` is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=manyply");
    let files = protox::compile(["manyply/v1/manager.proto", "manyply/v1/work.proto"], ["."])?;
    let builder = tonic_prost_build::configure().build_transport(false).bytes(".").btree_map(".");
    builder.clone().compile_fds(protox::compile(["manyply/launch.proto"], ["."])?)?;
    Ok(builder.compile_fds(files)?)
}
