//! Links the image with this folder's `memory.x`.

fn main() {
    println!("cargo::rustc-link-arg=-L{}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    println!("cargo::rerun-if-changed=memory.x");
}
