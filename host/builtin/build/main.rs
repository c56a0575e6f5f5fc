mod components;

fn main() -> components::Result {
    components::build(&["firn-servicenow-sensor"])
}
