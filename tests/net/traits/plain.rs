//! Harmless traits. If a scenario of these alone fails, suspect the net before the program.

use super::{Trait, Value, constant, library};
use crate::world::World;

pub fn all() -> Vec<Trait> {
    vec![
        constant(),
        Trait {
            value: Value::File("tests/data/{name}"),
            ..Trait::with_test("plain_fixture", r#"check(&read("tests/data/{name}"));"#)
        },
        Trait {
            value: Value::File("src/{name}.in"),
            ..Trait::with_test(
                "plain_include",
                r#"check(include_str!("../../src/{name}.in"));"#,
            )
        },
        Trait {
            value: Value::File("{name}.in"),
            build: r#"println!("cargo:rerun-if-changed={name}.in");
                println!("cargo:rustc-env={name}={}", read("{name}.in"));"#,
            ..Trait::with_test("plain_build_script", r#"check(env!("{name}"));"#)
        },
        Trait {
            manifest: "[dependencies.echo]\ngit = \"file://{remotes}/echo\"",
            add: publish_echo,
            ..Trait::with_test("plain_git_dependency", "check(echo::echo(VALUE));")
        },
    ]
}

fn publish_echo(world: &mut World, _: &str) {
    let source = "pub fn echo(text: &str) -> &str { text }";
    library(&world.remote("echo"), "echo", "", source);
    world.publish(&world.remote("echo"));
}
