use super::*;

/// Each finding, with `!` before one that confirms.
fn findings(error: &str, markers: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("here.json"), "").unwrap();
    let tool = folder.path().join("plotter");
    process::link_program(&env::current_exe().unwrap(), &tool).unwrap();
    let variable = |name: &str| match name {
        "PATH" => Some(folder.path().into()),
        "TIDE_KEY" => Some("hush".into()),
        "TZ" => Some("Asia/Tokyo".into()),
        _ => None,
    };
    let mut failure = Failure::default();
    failure.error.trusted = error.into();
    failure.markers = markers.iter().map(|&marker| marker.into()).collect();
    let show = |it: Probe| format!("{}{}", if it.confirms { "!" } else { "" }, it.finding);
    let probes = probe(&failure, folder.path(), &variable);
    probes.into_iter().map(show).collect()
}

#[test]
fn what_an_error_names_is_checked() {
    for (error, expected) in [
        ("TIDE_URL must be set: NotPresent", "!`TIDE_URL` is not set"),
        (
            "environment variable `TIDE_KEY` is wrong",
            "`TIDE_KEY` is set",
        ),
        ("Could not find `protoc`.", "!`protoc` is not on PATH"),
        (
            "cannot spawn dot: No such file or directory",
            "!`dot` is not on PATH",
        ),
        ("sh: 1: dot: not found", "!`dot` is not on PATH"),
        (
            "failed to run `plotter a.csv`: No such file",
            "`plotter` is on PATH",
        ),
        (
            "data/a.csv: No such file or directory",
            "!`data/a.csv` does not exist",
        ),
        (
            "open \"my data/a\": NotFound",
            "!`my data/a` does not exist",
        ),
        ("I/O error on here.json: No such file", "`here.json` exists"),
        (
            "target/out.csv: No such file",
            "`target/out.csv` does not exist",
        ),
        ("unknown time zone", "`TZ` is \"Asia/Tokyo\""),
        (
            "bad locale",
            "no variable sets the locale, so the system's default applies",
        ),
    ] {
        assert_eq!(findings(error, &[]), [expected], "{error}");
    }
}

#[test]
fn what_a_marker_names_is_checked() {
    let markers = [
        r#"require_env!("TIDE_URL", CONSTANT)"#,
        "#[test_with::env(TIDE_URL, TIDE_KEY)]",
        "#[test_with::executable(plotter)]",
    ];
    let expected = [
        "!`TIDE_URL` is not set",
        "`TIDE_KEY` is set",
        "`plotter` is on PATH",
    ];
    assert_eq!(findings("", &markers), expected);
}

#[test]
fn an_error_that_names_nothing_local_gets_no_probe() {
    for error in [
        "called `Result::unwrap()` on an `Err` value: NotPresent",
        r#"Os { code: 2, kind: NotFound, message: "No such file or directory" }"#,
        "failed to spawn process: No such file or directory",
        "MAX_DEPTH exceeded in data/a.csv",
        "https://tides.invalid/a.csv: NotFound",
    ] {
        assert_eq!(findings(error, &["#[ignore]"]), [""; 0], "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_measured() {
    let findings = findings("No space left on device (os error 28)", &[]);
    assert!(matches!(&findings[..], [only] if only.ends_with("MiB free")));
}
