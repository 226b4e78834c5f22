use std::fs;

use super::{TARGETS, reads};

const SAMPLES: &[&str] = &[
    "configurations/version-1.toml",
    "inventories/version-1.toml",
    "logs/jenkins-rust.log",
    "logs/pretty.log",
    "reproducers/src/lib.rs",
];

#[test]
fn the_checks_of_every_target_hold_for_the_samples() {
    for sample in SAMPLES {
        let input = fs::read(format!("{}/testdata/{sample}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert_eq!(reads(&input).collect::<Vec<_>>().concat(), input);
        for (name, check) in TARGETS {
            println!("{name} on {sample}");
            check(&input);
        }
    }
}
