//! Gives the linker the board's memory map, and the scripts of `cortex-m-rt` and `defmt`.

fn main() {
    println!("cargo::rerun-if-changed=board/memory.x");
    if std::env::var_os("CARGO_FEATURE_BOARD").is_some() {
        println!("cargo::rustc-link-search={}/board", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::rustc-link-arg-examples=-Tlink.x");
        println!("cargo::rustc-link-arg-examples=-Tdefmt.x");
    }
}
