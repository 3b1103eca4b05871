//! Links each core's image with the `memory.x` beside its source.

fn main() {
    for core in ["core0", "core1"] {
        let folder = format!("{}/src/bin/{core}", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::rustc-link-arg-bin={core}=-L{folder}");
        println!("cargo::rerun-if-changed={folder}/memory.x");
    }
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
}
