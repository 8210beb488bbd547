//! The small cluster's figures.

use crate::support::lab::Lab;

#[test]
fn seven_of_the_idle_gpus_are_usable() {
    let lab = Lab::up(&["small"]);
    assert_eq!(lab.home().run(&["-p", "gpu", "--json"]).exits(0).json()["summary"]["gpu"]["usable"], 7);
}
