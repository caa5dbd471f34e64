//! Sets `cfg(small)` in a build for size. Nothing is then inlined by force, which saves flash.
//! Sets `cfg(front_end)` if SPIR-V or GLSL is read, for the code that they share.
//! For the cache's keys, it puts a hash of the sources in `KILN_SOURCES`.

#[cfg(feature = "cache")]
#[path = "build/sources.rs"]
mod sources;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(small)");
    println!("cargo::rustc-check-cfg=cfg(front_end)");
    if cfg!(any(feature = "spirv-read", feature = "glsl")) {
        println!("cargo::rustc-cfg=front_end");
    }
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "s" || level == "z") {
        println!("cargo::rustc-cfg=small");
    }
    #[cfg(feature = "cache")]
    {
        println!("cargo::rerun-if-changed=src");
        let hash = sources::hash("src".as_ref()).expect("the sources can be read");
        println!("cargo::rustc-env=KILN_SOURCES={hash:032x}");
    }
}
