//! Secrets that only cargo's configuration, ours or a dotenv file tells of. All are made up.

use walkdir::WalkDir;

use crate::support::{Answer, Project};

const CONFIG: &str = ".config/failure-classify.toml";
const CARGO_CONFIG: &str = ".cargo/config.toml";
const PRINTS_VARIABLES: &str = r#"
#[test]
fn connects() {
    let names = ["SHOP_API_KEY", "SHOP_PASSWORD", "SHOP_TOKEN", "SHOP_REGION"];
    panic!("refused {}", names.map(|it| std::env::var(it).unwrap_or_default()).join(" and "));
}
"#;
const PATTERNS: &str = r#"
[mask]
add = ['ACME-\w+', 'pin (\d+)']
exempt = ['password=demo\S*']
"#;
const MESSAGE: &str = "ACME-madeUp1 pin 80417 password=demo1 password=madeUp2";
const MASKED: &str = "[REDACTED] pin [REDACTED] password=demo1 password=[REDACTED]";

#[track_caller]
fn assert_nothing_leaked(project: &Project, answer: &Answer) {
    let shown = format!("{}{}", answer.stdout, answer.stderr);
    assert!(!shown.contains("madeUp"), "{shown}");
    for entry in WalkDir::new(project.path("target/failure-classify")) {
        let path = entry.unwrap().into_path();
        let stored = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(!stored.contains("madeUp"), "{}: {stored}", path.display());
    }
}

#[test]
fn the_secrets_that_cargo_sets_are_masked() {
    let project = Project::with_lib(PRINTS_VARIABLES);
    project.write(
        CARGO_CONFIG,
        r#"[env]
SHOP_API_KEY = "Zq81madeUp1"
SHOP_PASSWORD = { value = "Zq81madeUp2", force = true }
SHOP_REGION = "north-4711"
"#,
    );
    let answer = project.run(r#"--config 'env.SHOP_TOKEN="Zq81madeUp3"' --parallel -v"#);
    let masked = "refused [REDACTED] and [REDACTED] and [REDACTED] and north-4711";
    assert_nothing_leaked(&project, &answer.exits(101).says(masked));

    let log = project.cargo("test").stdout;
    assert!(log.contains("Zq81madeUp1"));
    project.write("saved.log", log);
    assert_nothing_leaked(
        &project,
        &project.run("log saved.log --format full").exits(0),
    );
}

#[test]
fn so_are_those_of_the_version_that_an_experiment_runs() {
    let project = Project::with_lib(PRINTS_VARIABLES);
    project.write(CARGO_CONFIG, "[env]\nSHOP_TOKEN = 'Zq81madeUpOld'\n");
    project.commit().edit(CARGO_CONFIG, "Old", "New");
    let answer = project.run("--diagnose --base HEAD --reruns 1 --format full -v");
    assert_nothing_leaked(&project, &answer.exits(101));
    assert!(project.stored("output.log").contains("Experiment"));
}

#[test]
fn the_configuration_adds_and_exempts_patterns() {
    let source = "#[test] fn pays() { panic!(\"{}\", include_str!(\"message\")); }";
    let project = Project::with_lib(source);
    project
        .write("src/message", MESSAGE)
        .write(CONFIG, PATTERNS);
    assert_nothing_leaked(
        &project,
        &project.run("--format full").exits(101).says(MASKED),
    );

    project.write("saved.log", project.cargo("test").stdout);
    let answer = project.run("log saved.log --format full").exits(0);
    assert_eq!(answer.test("pays")["message"], MASKED);
    assert_nothing_leaked(&project, &answer);

    project
        .run("override pays --class IO_BACKEND --why 'ACME-madeUp1 expired'")
        .exits(0);
    assert!(project.read(CONFIG).contains("[REDACTED] expired"));
}

#[test]
fn a_bad_pattern_stops_the_command() {
    let project = Project::empty();
    project.write("saved.log", "");
    project.write(CONFIG, "[mask]\nadd = [\n  'a+',\n  'b*',\n]\n");
    (project.run("log saved.log").exits(1))
        .says("failure-classify.toml:4: `add` under [mask] has a pattern that matches the empty")
        .says("fix: ");
}

/// Repeats each value of the files that `LOADS` names, and then deletes the files.
const LOADS_FILES: &str = r#"
#[test]
fn pays() {
    let mut values = Vec::new();
    for file in std::env::var("LOADS").unwrap().split(' ') {
        let text = std::fs::read_to_string(file).unwrap();
        values.extend(text.lines().map(|line| line.split_once('=').unwrap().1.to_owned()));
        std::fs::remove_file(file).unwrap();
    }
    panic!("refused {}.", values.join(" "));
}
"#;
const REPEATS_A_KEY: &str = r#"
pub fn pay() {
    let text = std::fs::read_to_string(".env").unwrap();
    panic!("refused {}.", text.trim().split_once('=').unwrap().1);
}
#[test]
fn pays() { pay() }
"#;

#[test]
fn dotenv_files_are_read_before_the_tests_wherever_those_find_them() {
    let project = Project::empty();
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    project
        .write("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n")
        .write("crates/shop/Cargo.toml", manifest)
        .write("crates/shop/src/lib.rs", LOADS_FILES)
        .write("../.env", "A_TOKEN=madeUp-1\n")
        .write(".env.local", "B_TOKEN=madeUp-2\n")
        .write("crates/.env", "C_TOKEN=madeUp-3\n")
        .write("crates/shop/test.env", "PARTNER=q7madeUp4z9Xk2\n")
        .write(
            "crates/shop/tests/.env",
            "E_TOKEN=madeUp-5\nHOST=db1.test\n",
        );
    let files = "../../../.env ../../.env.local ../.env test.env tests/.env";
    let mut command = project.command("--lib -v --output junit=target/failure-classify/junit.xml");
    command.env("LOADS", files).env("GITHUB_ACTIONS", "true");
    let summary = project.path("target/failure-classify/summary.md");
    let answer = Answer::of(command.env("GITHUB_STEP_SUMMARY", &summary));
    let masked = format!("refused {}db1.test.", "[REDACTED] ".repeat(5));
    assert_nothing_leaked(&project, &answer.exits(101).says(&masked));
    assert!(summary.exists());
}

#[test]
fn every_command_masks_what_an_ignored_dotenv_file_holds() {
    let project = Project::with_lib(REPEATS_A_KEY);
    project
        .write(".gitignore", ".env\n*.log\n")
        .write(".env", "SHOP_SECRET=madeUp-4711\n")
        .write("saved.log", project.cargo("test").stdout)
        .commit()
        .write("src/unstaged.rs", "");
    for command in [
        "--lib --staged",
        "--lib --diagnose --base HEAD --reruns 1",
        "log saved.log --format full",
        "repro pays --expect refused --runs 1",
    ] {
        let answer = project.run(command).says("refused [REDACTED].");
        assert_nothing_leaked(&project, &answer);
    }

    let another = "#[test] fn pays_again() { demo::pay() }";
    project.write("tests/again.rs", another);
    let answer = project.run("gate check --base HEAD --format full -v");
    assert_nothing_leaked(&project, &answer.says("refused [REDACTED]."));
}

/// What `log` shows of a test's message.
fn shown_by_log(project: &Project, message: &str) -> String {
    let log = format!(
        "running 1 test\ntest pays ... FAILED\n\nfailures:\n\n---- pays stdout ----\n\
         thread 'pays' panicked at src/lib.rs:1:1:\n{message}\n\nfailures:\n    pays\n\n\
         test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n"
    );
    project.write("saved.log", log);
    let answer = project.run("log saved.log --format full").exits(0);
    answer.test("pays")["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_committed_dummy_stays_readable_until_it_is_replaced() {
    let project = Project::with_lib("");
    project
        .write(".env", "A_SECRET=integration_test\nB_SECRET=fill-me-in\n")
        .write("tests/keys.env", "C_SECRET=q7madeUp4z9Xk2\n")
        .write(".env.example", "D_SECRET=your-secret-here\n");
    let message = "integration_test madeUp-1 q7madeUp4z9Xk2 your-secret-here";
    let without_git = "[REDACTED] madeUp-1 [REDACTED] your-secret-here";
    assert_eq!(shown_by_log(&project, message), without_git);

    project
        .commit()
        .edit(".env", "fill-me-in", "madeUp-1")
        .write(".env.local", project.read(".env.example"));
    let with_git = "integration_test [REDACTED] [REDACTED] your-secret-here";
    assert_eq!(shown_by_log(&project, message), with_git);
}

#[test]
fn an_encoded_value_is_masked() {
    let project = Project::empty();
    project.write(".env", "SHOP_SECRET='madeUp/4711'\n");
    let shown = shown_by_log(&project, "sent madeUp%2F4711 as bWU6bWFkZVVwLzQ3MTE=");
    assert_eq!(shown, "sent [REDACTED] as bWU6[REDACTED]");
}

#[cfg(unix)]
#[test]
fn what_is_no_dotenv_file_does_not_hold_up_the_others() {
    let project = Project::with_lib("");
    Answer::of(project.program("mkfifo").arg(".env")).exits(0);
    let huge = std::fs::File::create(project.path(".env.huge")).unwrap();
    huge.set_len(8 << 30).unwrap();
    let text = "\u{feff}SHOP_SECRET=madeUp-4711\r\n".encode_utf16();
    let utf16: Vec<u8> = text.flat_map(u16::to_le_bytes).collect();
    project
        .write("python.env/pyvenv.cfg", "")
        .write(".env.windows", utf16);
    assert_eq!(shown_by_log(&project, "got madeUp-4711"), "got [REDACTED]");
}
