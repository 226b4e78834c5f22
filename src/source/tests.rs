use std::path::Path;

use super::catalog::Catalog;
use super::modules::{self, SourceFile};
use super::outline::Outline;
use super::{Change, TestIndex};
use crate::model::Files;

const TEST: &str = "#[test] fn t() {}";

fn walk(files: &[(&str, &str)], visit: impl FnMut(SourceFile)) -> anyhow::Result<()> {
    let open = |path: &Path, _: &_| {
        Ok(files
            .to_vec()
            .text(path)
            .and_then(Outline::skim)
            .map(Into::into))
    };
    modules::walk(Path::new(files[0].0), open, &|_| Vec::new(), visit)
}

/// Indexes a crate whose root is the first file.
fn index(files: &[(&str, &str)]) -> TestIndex {
    TestIndex::read(&files.to_vec(), Path::new(files[0].0))
}

#[track_caller]
fn markers(source: &str, name: &str) -> Vec<String> {
    let index = index(&[("lib.rs", source)]);
    index.find(name).expect(name).markers.clone()
}

#[test]
fn only_the_files_on_the_way_to_a_test_are_read() {
    let files = vec![
        ("lib.rs", "mod r#type; mod other;"),
        ("type.rs", "mod inline { mod leaf; }"),
        ("type/inline/leaf.rs", TEST),
        ("other.rs", TEST),
    ];
    let wanted = "r#type::inline::leaf::t";
    let index = TestIndex::read_towards(&files, Path::new("lib.rs"), [wanted].into_iter());
    assert!(index.find(wanted).is_some());
    assert_eq!(index.find("other::t"), None);
}

#[test]
fn follows_modules_as_rustc_does() {
    let root = r#"
        mod flat; mod folder; mod r#type; mod absent; mod broken;
        mod inline { mod deep; }
        #[path = "../extra/named.rs"] mod renamed;
        #[cfg_attr(unix, path = "unix.rs")] mod system;
        #[path = "elsewhere"] mod moved { mod leaf; }
        cfg_if::cfg_if! { if #[cfg(a)] { mod first; } else { mod second; } }
        with_feature! { pub mod wrapped; }
        mod pasted { include!("text.rs"); }
    "#;
    let leaves = [
        ("flat::child::t", "src/flat/child.rs"),
        ("flat::beside::t", "src/beside.rs"),
        ("flat::inner::below::t", "src/flat/inner/b.rs"),
        ("folder::child::t", "src/folder/child.rs"),
        ("r#type::t", "src/type.rs"),
        ("inline::deep::t", "src/inline/deep.rs"),
        ("renamed::child::t", "extra/child.rs"),
        ("system::t", "src/unix.rs"),
        ("moved::leaf::t", "src/elsewhere/leaf.rs"),
        ("first::t", "src/first.rs"),
        ("second::t", "src/second.rs"),
        ("wrapped::t", "src/wrapped.rs"),
        ("pasted::t", "src/text.rs"),
    ];
    let flat =
        r#"mod child; #[path = "beside.rs"] mod beside; mod inner { #[path = "b.rs"] mod below; }"#;
    let mut files = vec![
        ("src/lib.rs", root),
        ("src/flat.rs", flat),
        ("src/folder/mod.rs", "mod child;"),
        ("extra/named.rs", "mod child;"),
        ("src/broken.rs", "#[test] fn t( {"),
    ];
    files.extend(leaves.map(|(_, file)| (file, TEST)));
    let index = index(&files);
    for (name, file) in leaves {
        assert_eq!(index.find(name).expect(name).file, Path::new(file));
    }
    assert_eq!(index.find("broken::t"), None);
}

#[test]
fn too_many_modules_are_an_error_and_not_left_out() {
    let root: String = (0..10_001).map(|n| format!("mod m{n};")).collect();
    let walked = walk(&[("lib.rs", &root)], |_| {});
    assert!(walked.unwrap_err().to_string().contains("more than 20000"));
}

#[test]
fn tells_which_files_are_for_tests_alone() {
    let root = "#[cfg(all(unix, test))] mod a; #[cfg(any(unix, test))] mod b; mod c;";
    let files = [
        ("lib.rs", root),
        ("a.rs", "mod d;"),
        ("a/d.rs", ""),
        ("b.rs", ""),
        ("c.rs", "#![cfg(test)]"),
    ];
    let mut test_only = Vec::new();
    walk(&files, |file| {
        if file.module.is_test_only() {
            test_only.push(file.module.path.join("::"));
        }
    })
    .unwrap();
    assert_eq!(test_only, ["a", "c", "a::d"]);
}

#[test]
fn a_cycle_ends() {
    let index = index(&[(
        "src/lib.rs",
        r#"#[path = "../src/lib.rs"] mod again; #[test] fn t() {}"#,
    )]);
    assert!(index.find("t").is_some());
    assert_eq!(index.find("again::t"), None);
}

#[test]
fn reads_a_file_with_a_bom_a_shebang_and_crlf() {
    let text =
        "\u{feff}#!/bin/run it's\r\n#[test]\r\n#[ignore = \"needs \\\r\n  x\"]\r\nfn t() {}\r\n";
    let test = index(&[("main.rs", text)]).find("t").cloned().unwrap();
    assert_eq!((test.file, test.line), ("main.rs".into(), 5));
    assert_eq!(test.markers, [r#"#[ignore = "needs x"]"#]);
}

#[test]
fn deep_nesting_is_read_or_left_out_but_never_overflows() {
    let kinds = [
        ("(", "1", ")"),
        ("{", "1", "}"),
        ("!", "1", ""),
        ("1+", "1", ""),
        ("|a, b| ", "1", ""),
        ("return ", "1", ""),
        ("mod m {", "", "}"),
        ("if a {} else ", "{}", ""),
        ("x as A<B, ", "C", ">"),
        ("[", "1", "]"),
        ("#[a] &", "1", ""),
    ];
    for (open, middle, close) in kinds {
        for depth in [600, 1900, 20_000] {
            let body = [&open.repeat(depth), middle, &close.repeat(depth)].concat();
            let deep = format!("#[test] fn t() {{ {body} }}");
            let index = index(&[
                ("lib.rs", "mod deep; #[test] fn t() {}"),
                ("deep.rs", &deep),
            ]);
            assert!(index.find("t").is_some(), "{open}");
            Outline::parse(deep).unwrap();
        }
    }
}

#[test]
fn a_long_file_is_not_a_deep_one() {
    let source = ["/// Text.\n", "fn f() {}\n"]
        .map(|line| line.repeat(3000))
        .concat()
        + TEST;
    assert!(markers(&source, "t").is_empty());
}

#[test]
fn spells_attributes_on_one_line() {
    let source = r##"
        #[test_with::env(HOST)]
        mod m {
            #[tokio::test(flavor = "multi_thread")]
            #[should_panic(
                expected="two  spaces", // why
            )]
            #[ignore = r#"needs "x""#]
            #[cfg_attr(not(feature = "db"), ignore, inline, should_panic)]
            #[cfg_attr(unix, cfg_attr(miri, ignore = "slow"))]
            async fn t() {}
        }
    "##;
    let expected = [
        "#[test_with::env(HOST)]",
        r#"#[should_panic(expected = "two  spaces")]"#,
        r#"#[ignore = "needs \"x\""]"#,
        r#"#[cfg_attr(not(feature = "db"), ignore)]"#,
        r#"#[cfg_attr(not(feature = "db"), should_panic)]"#,
        r#"#[cfg_attr(all(unix, miri), ignore = "slow")]"#,
    ];
    assert_eq!(markers(source, "m::t"), expected);
}

#[test]
fn finds_guards_but_not_calls_of_the_code_under_test() {
    let source = r#"#[test] fn t() {
        let url = require_env!("URL");
        support::skip_if!(
            cores() <= 1,
        );
        require_program("git")?;
        if skip_unless_root() { return; }
        skip_whitespace(" a");
        skip_if_blank(&mut input);
        require_admin("guest");
        require_eq!(1, 2);
        assert!(require_env("X").is_err());
    }"#;
    let expected = [
        r#"require_env!("URL")"#,
        "support::skip_if!(cores() <= 1)",
        r#"require_program("git")"#,
        "skip_unless_root()",
    ];
    assert_eq!(markers(source, "t"), expected);
}

#[test]
fn finds_generated_tests() {
    let source = r#"
        #[rstest] #[case(1)] #[should_panic] #[case::zero(0)] #[ignore] fn r(#[case] n: u8) {}
        #[test_case(1; "one")] #[ignore] fn c(n: u8) {}
        proptest! { #![proptest_config(few())] #[test] #[ignore] fn p(n in 0..9) {} }
        #[cfg(test)] mod m { quickcheck! { fn q(n: u8) -> bool { true } } }
    "#;
    for name in ["r::case_1", "c::one", "p"] {
        assert_eq!(markers(source, name), ["#[ignore]"]);
    }
    assert_eq!(
        markers(source, "r::case_02_zero::n_1"),
        ["#[should_panic]", "#[ignore]"]
    );
    assert!(markers(source, "m::q").is_empty());
}

#[test]
fn helpers_templates_and_namesake_modules_are_not_the_test() {
    let source =
        "fn helper() {} macro_rules! m { () => { #[test] fn made() {} } } #[test] fn t() {}";
    let index = index(&[("lib.rs", source)]);
    for name in ["helper", "made", "t::other", ""] {
        assert_eq!(index.find(name), None, "{name}");
    }
}

#[test]
fn namesakes_keep_only_the_markers_that_they_share() {
    let source = r#"
        #[cfg(unix)] #[test] #[should_panic] #[ignore = "needs x"] fn t() {}
        #[cfg(windows)] #[test] #[should_panic] fn t() {}
    "#;
    assert_eq!(markers(source, "t"), ["#[should_panic]"]);
}

#[test]
fn the_index_the_catalog_and_the_split_agree_on_what_is_test_code() {
    // The source, whether `t` is test code, and whether a runner can name it.
    for (source, is_test_code, is_run) in [
        ("#[test] fn t() {}", true, true),
        ("#[tokio::test] async fn t() {}", true, true),
        ("#[cfg_attr(x, test)] fn t() {}", true, true),
        (
            "#[cfg_attr(x, cfg_attr(y, inline, a::b_test))] fn t() {}",
            true,
            true,
        ),
        ("#[rstest] #[case(1)] fn t(#[case] n: u8) {}", true, true),
        ("#[test_case(1)] fn t(n: u8) {}", true, true),
        ("#[bench] fn t(b: &mut Bencher) {}", true, true),
        ("proptest! { #[test] fn t(n in 0..9) {} }", true, true),
        ("quickcheck! { fn t(n: u8) -> bool { true } }", true, true),
        ("#[cfg(test)] fn t() {}", true, false),
        ("#[cfg(doctest)] fn t() {}", true, false),
        ("#[cfg(any(test, doctest))] fn t() {}", true, false),
        ("#[cfg(all(unix, test))] fn t() {}", true, false),
        ("#[cfg(any(unix, test))] fn t() {}", false, false),
        ("#[cfg(not(test))] fn t() {}", false, false),
        ("#[cfg_attr(test, inline)] fn t() {}", false, false),
        (
            "#[cfg_attr(test, proptest(no_params))] struct t;",
            false,
            false,
        ),
    ] {
        let manifest = ("Cargo.toml", "[package]\nname = 'kiln'");
        let files = vec![("src/lib.rs", source), manifest];
        let catalog = Catalog::read(&files, Path::new("")).unwrap();
        assert_eq!(catalog.product.is_empty(), is_test_code, "{source}");
        let split = Change::between(&files, &files, &[]).is_test_code(Path::new("src/lib.rs"), 1);
        assert_eq!(split, Some(is_test_code), "{source}");
        assert_eq!(index(&files).find("t").is_some(), is_run, "{source}");
        let is_guarded = is_run && !source.contains("bench");
        assert_eq!(!catalog.tests.is_empty(), is_guarded, "{source}");
    }
}

#[test]
fn only_a_targets_own_table_takes_its_harness_away() {
    use crate::model::{Target, TargetKind::*};
    let manifest = "[lib]\nname = 'k'\nharness = false\n[[test]]\nname = 'ui'\nharness = false";
    for (kind, name, expected) in [
        (Lib, "", true),
        (Test, "ui", true),
        (Test, "api", false),
        (Bench, "ui", false),
        (Doc, "", false),
    ] {
        let target = Target::new("kiln", kind, name);
        assert_eq!(super::has_own_harness(manifest, &target), Some(expected));
        assert_eq!(super::has_own_harness("[", &target), None);
    }
}

#[test]
fn an_item_is_told_by_its_own_keyword() {
    let source = r#"#![no_std]
        pub(crate) const unsafe extern "C" fn a() -> ! { loop { struct B { c: u8 } let d: fn() = e; } }
        ::f::g! { mod h; }
        const I: &'static str = "";
        const J: fn() = || { use k::l; m! { fn n() {} } };
        extern "C" { static mut O: u8; }
        p! { struct Q, struct R }"#;
    fn list(items: Vec<super::outline::Item>) -> String {
        let each = (items.iter())
            .map(|it| format!("{:?} {}({})", it.kind, it.name(), list(it.children())));
        Vec::from_iter(each).join(" ")
    }
    let expected = "Function a(Type B(Member c())) MacroCall g(Module h()) Constant I() \
        Constant J(Use k()) Extern (Constant O()) MacroCall p()";
    let parsed = Outline::parse(source.into()).unwrap();
    for outline in [parsed, Outline::skim(source.into())].map(Option::unwrap) {
        assert_eq!(list(super::outline::items(&outline.tokens)), expected);
    }
}

#[test]
fn a_doctest_keeps_its_lines_across_a_gap_and_a_list_is_not_code() {
    let lines = [
        (1, "1.  One"),
        (2, ""),
        (3, "    more"),
        (4, "```"),
        (5, "a"),
        (8, "b"),
        (9, "```"),
    ];
    let found = super::doctests::find(&lines.map(|(line, text)| (line, text.to_owned())));
    let code = Vec::from_iter(found.iter().flat_map(|it| &it.code).map(|(line, _)| *line));
    assert_eq!(code, [4, 5, 8]);
}
