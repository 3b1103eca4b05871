//! Compiles the C contender.

fn main() {
    println!("cargo::rerun-if-changed=src/pair.c");
    println!("cargo::rerun-if-changed=../../host-node/c/include");
    cc::Build::new().file("src/pair.c").include("../../host-node/c/include").warnings_into_errors(true).compile("pair");
}
