//! The workspaces that the pages' examples take for granted.

use serde_json::json;

use crate::init::with_ours_installed;
use crate::server::{Server, reply};
use crate::support::{Answer, Project};

pub const LIBRARY: &str = "src/lib.rs";

const DOUBLE: &str = "\
pub fn double(n: u32) -> u32 {
    n * 2
}

#[test]
fn doubles() {
    assert_eq!(double(3), 6);
}
";

/// The second test passes and fails by turns.
const TROUBLED: &str = r#"
#[test] fn rounds_up() { assert_eq!(1999, 2000) }
#[test] fn saves_an_order() {
    if std::fs::remove_dir("target/turn").is_ok() { panic!("the order is lost") }
    std::fs::create_dir("target/turn").unwrap();
}"#;

const PRICING: &str = "
#[test] fn a_pair_costs_double() { assert_eq!(cart::double(2), 4) }
#[test] fn a_pair_never_costs_less() { for n in 0..9 { assert!(cart::double(n) >= n) } }";

const SPECIFICATION: &str =
    "AUTH-001: Five wrong tries lock an account.\n\nAUTH-003: A lock ends after an hour.\n";

const CARGO_LOG: &str = "running 1 test\ntest doubles_one ... FAILED\n";
const JUNIT: &str = "<testsuite><testcase name='doubles'><failure/></testcase></testsuite>";

/// Go and nextest may not be installed, so saved output stands in for them.
const STAND_INS: &str = r#"
go() { cat "$LOGS/go-plain.log"; }
cargo() { if [ "$1" = nextest ]; then cat "$LOGS/nextest-old-final-output.log"; else command cargo "$@"; fi; }
"#;

pub struct Scene {
    pub project: Project,
    home: Project,
    /// Both a GitHub with no issues and a Jenkins with one red build.
    server: Server,
}

pub fn of_page(name: &str) -> Scene {
    match name {
        "README.md" => {
            let scene = Scene::new(Project::copy_of("example"));
            scene.after("mkdir testdata; ln -s .. testdata/example", 0)
        }
        "docs/output.md" => Scene::new(Project::copy_of("example")),
        "docs/repro.md" => Scene::new(Project::copy_of("reproducers")),
        "docs/specifications.md" => cart("", &[("docs/spec/auth.md", SPECIFICATION)]),
        "docs/gate.md" => cart(DOUBLE, &[("tests/pricing.rs", PRICING)]),
        "docs/copies.md" => cart(DOUBLE, &[]).after("cargo failure-classify drill", 0),
        "docs/history.md" => after_troubled_runs(3),
        "docs/classes.md" | "docs/trackers.md" => after_troubled_runs(2),
        _ => with_logs(DOUBLE),
    }
}

/// A green workspace, with the ignored reproducer that the blanks name.
pub fn for_any_command() -> Scene {
    let reproducer =
        "#[test] #[ignore] fn doubles_one() { assert_eq!(double(1), 3, \"off by one\") }";
    with_logs(&format!("{DOUBLE}{reproducer}"))
}

/// The test that the guide fixes.
pub fn with_a_flaky_test() -> Scene {
    let guide = include_str!("../../../docs/fix-a-flaky-test.md");
    let (_, library) = guide.split_once("```rust\n").unwrap();
    cart(library.split_once("```").unwrap().0, &[])
}

pub fn after_a_slip() -> Scene {
    let scene = cart(DOUBLE, &[]);
    scene.project.git("switch -qc prices");
    scene
        .project
        .edit(LIBRARY, "n * 2", "n + 2")
        .git("commit -qam 'Tidy the prices'");
    scene.project.commit();
    scene
}

fn with_logs(library: &str) -> Scene {
    let jenkins = json!({"suites": [{"cases": [{"name": "doubles", "status": "FAILED"}]}]});
    let files = [
        ("ci.log", CARGO_LOG),
        // Gzip is told by content, so the name is enough.
        ("job.log.gz", CARGO_LOG),
        ("target/surefire-reports/TEST-cart.xml", JUNIT),
        ("target/nextest/ci/junit.xml", JUNIT),
        ("testReport.json", &jenkins.to_string()),
    ];
    cart(library, &files)
}

fn after_troubled_runs(runs: usize) -> Scene {
    let run = |scene: Scene, _| scene.after("cargo failure-classify --lib", 101);
    (0..runs).fold(cart(TROUBLED, &[]), run)
}

fn cart(library: &str, files: &[(&str, &str)]) -> Scene {
    let project = Project::with_lib(library);
    project.edit("Cargo.toml", "demo", "cart");
    for (path, text) in files {
        project.write(path, text);
    }
    Scene::new(project)
}

impl Scene {
    fn new(project: Project) -> Self {
        project.commit();
        let server = Server::start(|request, _| match request.url.path() {
            "/search/issues" => reply("200 OK", json!({"total_count": 0, "items": []})),
            "/job/cart/1/api/json" => reply("200 OK", json!({"result": "FAILURE"})),
            "/job/cart/1/consoleText" => reply("200 OK", CARGO_LOG),
            _ => reply("404 Not Found", ""),
        });
        Self {
            project,
            home: Project::empty(),
            server,
        }
    }

    fn after(self, line: &str, code: i32) -> Self {
        self.run(line).exits(code);
        self
    }

    /// Stdout has both streams, as a terminal does.
    pub fn run(&self, line: &str) -> Answer {
        let build = format!("{}/job/cart/1/", self.server.url);
        let mut sh = with_ours_installed(&self.project, "sh");
        sh.env("HOME", self.home.root())
            .env_remove("XDG_CACHE_HOME")
            .env_remove("CARGO_FAILURE_CLASSIFY_CACHE")
            .envs([
                (
                    "LOGS",
                    concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/logs"),
                ),
                ("RUST_TEST_THREADS", "1"),
                ("CARGO_PROFILE_DEV_DEBUG", "line-tables-only"),
                ("GITHUB_API_URL", &self.server.url),
                ("BUILD_URL", &build),
                ("EXAMPLE_URL", &build),
                ("EXAMPLE_FILE", "ci.log"),
                ("EXAMPLE_TEST", "doubles_one"),
                ("EXAMPLE_REGEX", "off.by.one"),
                ("EXAMPLE_SHELL", "bash"),
            ]);
        Answer::of(sh.args(["-c", &format!("exec 2>&1{STAND_INS}{line}")]))
    }
}
