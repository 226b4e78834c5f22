//! `install.sh`, against a local server that has what the release workflow would publish.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::server::{Server, reply};
use crate::support::{Answer, Project};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const INSTALLED: &str = "root/bin/cargo-failure-classify";

struct Release {
    machine: Project,
    server: Server,
    archive: String,
}

impl Release {
    /// A script stands in for the released program, and others for the tools that would build one.
    fn publish(program: &str) -> Self {
        let machine = Project::empty();
        let version = format!("echo cargo-failure-classify {VERSION}");
        let script = |path: &str, text: &str| {
            machine.write(path, format!("#!/bin/sh\n{text}\n"));
            fs::set_permissions(machine.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        };
        script("cargo-failure-classify", &format!("{program}\n{version}"));
        script("bin/cargo", "echo \"built in $PWD\"");
        script("bin/rustup", "echo \"rustup $1 $2 $3\"");
        script("bin/rustc", "echo \"rustc ${DEFAULT_RUST:-1.999.0}\"");
        let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        let mut package = machine.program(format!("{ROOT}/.ci/package"));
        Answer::of(package.args(["./cargo-failure-classify", &target, "dist"])).exits(0);

        let dist = machine.path("dist");
        let server = Server::start(move |request, _| {
            let folder = format!("/us/tool/releases/download/v{VERSION}/");
            let name = request.url.path().strip_prefix(&folder);
            match name.and_then(|name| fs::read(dist.join(name)).ok()) {
                Some(bytes) => Some(("200 OK".into(), bytes)),
                None => reply("404 Not Found", ""),
            }
        });
        Self {
            machine,
            server,
            archive: format!("cargo-failure-classify-{target}-v{VERSION}.tgz"),
        }
    }

    fn command(&self) -> Command {
        let mut sh = self.machine.program("sh");
        let bin = self.machine.path("bin");
        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
        sh.args([&format!("{ROOT}/install.sh"), "root"])
            .env("PATH", path)
            .env("no_proxy", "127.0.0.1")
            .env(
                "CLASSIFY_REPOSITORY",
                format!("{}/us/tool.git", self.server.url),
            );
        sh
    }

    fn install(&self) -> Answer {
        Answer::of(&mut self.command())
    }
}

#[test]
#[ignore = "needs curl"]
fn a_matching_release_is_downloaded_once() {
    let release = Release::publish("# the release");
    assert!(!release.install().exits(0).stdout.contains("built"));
    assert!(release.machine.read(INSTALLED).contains("# the release"));
    let requests = release.server.requests().len();
    release.install().exits(0);
    assert_eq!(release.server.requests().len(), requests);
}

#[test]
#[ignore = "needs curl"]
fn a_wrong_checksum_installs_nothing() {
    let release = Release::publish("touch \"$DEMO_OUTSIDE/ran\"");
    fs::remove_file(release.machine.outside().join("ran")).unwrap();
    let pinned = Answer::of(release.command().env("CLASSIFY_SHA256", "0".repeat(64)));
    pinned.exits(1).says("SHA-256");
    (release.machine).write(&format!("dist/{}", release.archive), "damaged");
    assert_eq!(release.install().exits(1).says("SHA-256").stdout, "");
    assert!(!release.machine.path(INSTALLED).exists());
    assert!(!release.machine.outside().join("ran").exists());
}

#[test]
#[ignore = "needs curl"]
fn it_is_built_when_the_release_is_of_other_sources_or_has_no_binary_that_starts() {
    let built = format!("built in {ROOT}\n");
    let release = Release::publish("");
    release.machine.write("dist/source", "another digest\n");
    assert_eq!(release.install().exits(0).stdout, built);

    for missing in ["", ".sha256"] {
        let release = Release::publish("");
        let file = format!("dist/{}{missing}", release.archive);
        fs::remove_file(release.machine.path(&file)).unwrap();
        assert_eq!(release.install().exits(0).stdout, built);
    }

    let release = Release::publish("[ -z \"$DEFAULT_RUST\" ] || exit 1");
    let old_system = Answer::of(release.command().env("DEFAULT_RUST", "1.70.0"));
    let minimum = env!("CARGO_PKG_RUST_VERSION");
    let expected = format!("rustup run --install {minimum}\n");
    assert_eq!(old_system.exits(0).stdout, expected);
}

#[test]
#[ignore = "needs curl"]
fn the_archive_is_where_the_manifest_tells_cargo_binstall_to_look() {
    let manifest = fs::read_to_string(format!("{ROOT}/Cargo.toml")).unwrap();
    let manifest: toml::Value = toml::from_str(&manifest).unwrap();
    let release = Release::publish("");
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let filled = |key: &str| {
        let template = manifest["package"]["metadata"]["binstall"][key].as_str();
        (template.unwrap().replace("{ version }", VERSION))
            .replace("{ repo }", &format!("{}/us/tool", release.server.url))
            .replace("{ name }", "cargo-failure-classify")
            .replace("{ bin }{ binary-ext }", "cargo-failure-classify")
            .replace("{ target }", &target)
    };
    let script = "curl --fail --silent --noproxy '*' \"$0\" | tar -tzf - \"$1\"";
    let mut sh = release.machine.program("sh");
    Answer::of(sh.args(["-c", script, &filled("pkg-url"), &filled("bin-dir")])).exits(0);
}
