use globset::{Glob, GlobSet};

use super::*;

const NAMES: [&str; 5] = ["app", "core", "kit", "tool", "web"];

/// `web` uses `core`; `tool` uses it through a published crate; `app` uses `web`, whose tests use `kit`.
fn lock(itoa: u8) -> String {
    let packages = [
        ("app", "'web'"),
        ("core", ""),
        ("kit", "'itoa'"),
        ("tool", "'glue'"),
        ("web", "'core', 'kit'"),
    ];
    let entry = |(name, uses): (&str, &str)| {
        format!("[[package]]\nname = '{name}'\nversion = '1'\ndependencies = [{uses}]\n")
    };
    packages.map(entry).concat()
        + &entry(("glue", "'core 1'"))
        + &format!("source = 'r'\n[[package]]\nname = 'itoa'\nversion = '{itoa}'\nsource = 'r'\n")
}

fn globs(pattern: &str) -> GlobSet {
    GlobSet::new([Glob::new(pattern).unwrap()]).unwrap()
}

/// The suites that a change to the file reaches, or the doubt.
fn reached(file: &str) -> String {
    let packages = NAMES.map(|name| Package {
        id: name.into(),
        name: name.into(),
        folder: if name == "app" { "" } else { name }.into(),
        unused: BTreeSet::new(),
        dev_only: BTreeSet::from_iter((name == "web").then(|| "kit".into())),
    });
    let unit = |package: &str, kind: Option<TargetKind>, is_test, source: &str| Unit {
        package: package.into(),
        target: kind.map(|it| (it, "api".into())),
        is_test,
        unlisted: None,
        features: Vec::new(),
        sources: vec![source.into()],
    };
    let mut units = Vec::from_iter(packages.iter().map(|it| {
        unit(
            &it.name,
            Some(TargetKind::Lib),
            false,
            it.folder.join("src/lib.rs").to_str().unwrap(),
        )
    }));
    units.extend([
        unit("web", Some(TargetKind::Test), true, "web/tests/api.rs"),
        unit("tool", Some(TargetKind::Lib), false, "guide.md"),
        unit("tool", None, false, "web/schemas"),
        unit("vendored", Some(TargetKind::Lib), false, "vendor/lib.rs"),
    ]);
    let (old, new) = (lock(1), lock(2));
    let layout = Layout {
        root: Path::new(""),
        packages: &packages,
        units: &units,
        lock: &new,
        files: &vec![("kit/src/lib.rs", r#"read("../tool/tests/rates.txt")"#)],
        roles: &FileRoles {
            harmless: globs("*.md"),
            read_by: [("tool".into(), globs("assets/*"))].into(),
        },
    };
    let mut targets = NAMES
        .map(|it| Target::new(it, TargetKind::Lib, ""))
        .to_vec();
    targets.push(Target::new("web", TargetKind::Test, "api"));
    let reach = layout.reach(&vec![("Cargo.lock", &*old)], &[file.into()]);
    reach.map_or_else(
        |doubt| doubt,
        |reach| {
            Vec::from_iter(
                targets
                    .iter()
                    .filter(|it| reach.includes(it))
                    .map(Target::suite),
            )
            .join(" ")
        },
    )
}

#[test]
fn a_file_reaches_what_is_made_of_it_and_what_uses_that() {
    for (file, suites) in [
        ("src/lib.rs", "app"),
        ("core/src/lib.rs", "app core tool web web::api"),
        ("kit/src/lib.rs", "kit web web::api"),
        ("web/tests/api.rs", "web::api"),
        ("web/tests/data/page.html", "web web::api"),
        ("web/tests/data/Cargo.toml", "web web::api"),
        ("web/src/deleted.rs", "app web web::api"),
        ("web/schemas/user.json", "app tool web web::api"),
        ("tool/tests/rates.txt", "kit tool web web::api"),
        ("Cargo.lock", "kit web web::api"),
        ("README.md", ""),
        ("guide.md", "tool"),
        ("assets/logo.svg", "tool"),
    ] {
        assert_eq!(reached(file), suites, "{file}");
    }
}

#[test]
fn a_doubt_is_named() {
    for (file, doubt) in [
        ("data/rates.txt", "belongs to no package"),
        ("kit/Cargo.toml", "can change the features of any package"),
        ("kit/.cargo/config.toml", "holds settings"),
        (
            "vendor/lib.rs",
            "is part of a package outside the workspace",
        ),
    ] {
        assert_eq!(reached(file), format!("{file} {doubt}"));
    }
}
