#[path = "../../host/builtin/build/components.rs"]
mod components;

fn main() -> components::Result {
    println!("cargo::rerun-if-changed=../rogue");
    components::build(&["firn-example-sensor", "firn-rogue-sensor"])
}
