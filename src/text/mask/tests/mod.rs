//! Token-shaped inputs are put together at run time, so that secret scanners pass this file.

mod custom;
mod dotenv;
mod encodings;
mod parts;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Checks a text in which `«…»` marks each secret.
#[track_caller]
fn check_with(masker: &Masker, marked: &str) {
    let pieces: Vec<&str> = marked.split(['«', '»']).collect();
    let kept: Vec<&str> = pieces.iter().copied().step_by(2).collect();
    let expected = kept.join(MASK);
    assert_eq!(masker.mask(&pieces.concat()), expected);
    assert_eq!(masker.mask(&expected), expected, "masked twice");
}

#[track_caller]
fn check(marked: &str) {
    check_with(&Masker::default(), marked);
}

fn noise(length: usize) -> String {
    "q7Zp2".chars().cycle().take(length).collect()
}

fn masker_with(variables: &[(&str, &str)]) -> Masker {
    Masker::new(
        variables
            .iter()
            .map(|&(name, value)| (name.into(), value.into())),
    )
}

#[test]
fn hides_tokens_by_their_shape() {
    let prefixes = [
        ("ghp_", 36),
        ("ghs_", 36),
        ("github_pat_", 82),
        ("glpat-", 20),
        ("xoxb-", 40),
        ("cio", 32),
        ("npm_", 36),
        ("hf_", 34),
        ("AIza", 35),
        ("ya29.", 60),
        ("sk_live_", 24),
        ("sk-proj-", 48),
        ("pypi-Ag", 60),
        ("hvs.", 30),
    ];
    let mut tokens = prefixes
        .map(|(prefix, length)| format!("{prefix}{}", noise(length)))
        .to_vec();
    tokens.push(format!("AKIA{}", noise(16).to_uppercase()));
    tokens.push(format!("eyJ{}.{}.{}", noise(17), noise(30), noise(43)));
    for token in tokens {
        check(&format!("server refused «{token}» twice"));
        check(&format!(r#""first\n«{token}»""#));
        check(&format!("\x1b[31m«{token}»\x1b[0m"));
    }
}

#[test]
fn hides_headers_and_urls() {
    for marked in [
        "Authorization: Bearer «abc»",
        r#"{"authorization": "Basic «dTpw»", "accept": "*/*"}"#,
        "sent bearer «a1b2c3d4» upstream",
        "Cookie: «sid=abc; theme=dark» ... FAILED",
        r#"{"set-cookie": "«sid=abc»; HttpOnly"}"#,
        "x-api-key: «opensesame»",
        "postgres://app:«p@ss»@localhost/db",
        "postgres://app:«ab/cd»@localhost/db",
        "redis://:«wörd»@localhost",
        "https://«0123456789abcdef01234567»@example.test/repo",
        "https://example.test/?page=2&token=«abc»&sort=up",
        "(https://example.test/?sig=«0123456789abcdef»)",
        "curl -s -u me:«opensesame» example.test",
    ] {
        check(marked);
    }
}

#[test]
fn hides_values_by_their_names() {
    for marked in [
        "password=«opensesame» user=me",
        "password=«a&b»&next=1",
        "Server=db;Pwd=«x»;Port=1",
        "DEPLOY_TOKEN=«abc» make",
        "token=«abc123»",
        "  password: «opensesame»\r\n",
        "login with password: «hunter2» failed",
        r#"password = "«two words»""#,
        "'clientSecret': '«x»'",
        r#"{"api_key": "«a\"b»", "id": 1}"#,
        r#"Login { user: "me", password: Some("«x»"), tries: 1 }"#,
        r#""Login { password: Some(\"«a\\\"b»\"), tries: 1 }""#,
        r#""{\\\"secret\\\":\\\"«x»\\\"}""#,
        r#"{"stdout": "one\npassword=«x»\ntwo"}"#,
        "Login {\n    password: Some(\n        \"«x»\",\n    ),\n    user: \"me\",\n}",
        "Pair { secret_key: [«1, 22, 133»] }",
        r#"[("password", "«x»"), ("user", "me")]"#,
        "publish --token «x» --dry-run",
        r#"["--password", "«x»"]"#,
        r#""publish" "--token" "«x»""#,
        "\x1b[3mpassword\x1b[0m\x1b[2m=\x1b[0m«x»",
    ] {
        check(marked);
    }
}

#[test]
fn leaves_ordinary_text_alone() {
    for text in [
        "test token::tests::parses ... ok",
        "test password::rejects_empty ... FAILED",
        "test auth::github_pat_is_never_written_to_the_log ... ok",
        "test src/lib.rs - secret (line 12) ... FAILED",
        "test result: ok. 3 passed; 0 failed",
        "thread 'check_password' panicked at src/token.rs:10:5:",
        "---- api_key stdout ----",
        "password: test",
        "--- PASS: TestLogin/attempt_2 (0.01s)",
        "unexpected token: Comma",
        "unexpected token: UnterminatedStringLiteral",
        r#"Token { kind: Ident }, token: Ident("a"), key: "a", token: "+""#,
        "API_TOKEN: NotPresent",
        r#"API_TOKEN: Err("environment variable not found")"#,
        "cannot read secret: No such file or directory (os error 2)",
        r#"password: Os { code: 2, kind: NotFound }"#,
        "invalid password: too short",
        r#"Login { password: None, secret: "" }"#,
        "assertion failed: password == expected",
        "let token = next_token_from_input(&mut lexer);",
        r#"["password", "email"]"#,
        "--token is required; usage: --token <TOKEN>",
        "missing bearer token; authorization: denied",
        "PWD=/srv/app pass=3 max_tokens=100",
        "ssh://git@example.test/a http://localhost:8080/@me",
    ] {
        assert!(
            matches!(Masker::default().mask(text), Cow::Borrowed(_)),
            "{text}"
        );
    }
}

fn boundary(edge: &str) -> String {
    format!("-----{edge} RSA {}-----", pem::HINT)
}

#[test]
fn hides_a_private_key_however_it_is_laid_out() {
    let (begin, end, body) = (boundary("BEGIN"), boundary("END"), noise(64));
    check(&format!(
        "{begin}\n«{body}»\n«{body}»\n«QQ==»\n{end}\n{body}\n"
    ));
    check(&format!(
        "log| {begin}\r\nlog| «{body}»\r\nlog| «QQ==»\r\nlog| {end}\r\n"
    ));
    check(&format!(r#"pem: "{begin}«\n{body}\nQQ==\n»{end}\n""#));
    check(&format!("-----BEGIN CERTIFICATE-----\n{body}\n"));
}

#[test]
fn a_key_that_is_cut_short_hides_no_results() {
    let (begin, body) = (boundary("BEGIN"), noise(64));
    check(&format!(
        "{begin}\n«{body}»\nFAILED\ntest a::b ... FAILED\nok\n\nfailures:\n    abcd\n"
    ));
}

#[test]
fn hides_the_values_of_secret_variables() {
    let masker = masker_with(&[
        ("SHOP_TOKEN", "plum-4711-tree"),
        ("db_password", "say \"friend\""),
        (
            "SIGNING_KEY",
            "first-line-of-the-key\nsecond-line-of-the-key",
        ),
    ]);
    check_with(&masker, "got «plum-4711-tree», not PLUM-4711-TREE");
    check_with(&masker, r#"«say "friend"» and "«say \"friend\"»""#);
    check_with(&masker, "«second-line-of-the-key»");
    assert!(!format!("{masker:?}").contains("plum"));
}

#[test]
fn hides_a_secret_that_is_part_of_a_variable() {
    let masker = masker_with(&[
        ("DATABASE_URL", "postgres://app:plum-4711@db-4711.test/shop"),
        ("CONNECTION", "Server=db;Password=pear-4711"),
        ("API_KEYS", "Zq81madeUp1aa,Zq81madeUp2aa"),
    ]);
    check_with(
        &masker,
        "«plum-4711» «pear-4711» «Zq81madeUp2aa» db-4711.test",
    );
}

#[test]
fn leaves_the_values_of_other_variables_alone() {
    let masker = masker_with(&[
        ("DB_PASSWORD", "postgres"),
        ("USE_TOKEN", "true"),
        ("SIGNING_KEY", "/srv/keys/one.pem"),
        ("TOKEN_FILE", "token-2.txt"),
        ("GIT_AUTHOR_NAME", "builder-1234"),
    ]);
    check_with(
        &masker,
        "postgres::tests true /srv/keys/one.pem token-2.txt builder-1234",
    );
}

#[test]
fn a_huge_line_of_near_misses_is_left_alone() {
    for piece in [
        "token",
        "token=/",
        "token: a ",
        "--token -",
        "token: [",
        "<token>",
        "token:\\n ",
        "key: token, ",
    ] {
        check(&piece.repeat(20_000));
    }
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces = vec![
        "password",
        "token",
        "--token",
        "Cookie",
        "Bearer ",
        "=",
        ":",
        " ",
        ",",
        "\"",
        "'",
        "\\",
        "&",
        "Some(",
        ")",
        "[",
        "]",
        "x://",
        "@",
        "\n",
        "é",
        "abc123",
        "\x1b[",
        MASK,
        "api_keys: [",
        "password:\n  ",
        "password: {",
        "name: secret",
        "value",
        "}",
        "- ",
        "|",
        "<password>",
        "</password>",
        "<![CDATA[",
        "]]>",
        "[secrets]\n",
        "\"\"\"",
        "\\n",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_keeps_every_line_and_is_idempotent(text in fragments()) {
        let masker = Masker::default();
        let once = masker.mask(&text);
        prop_assert_eq!(once.lines().count(), text.lines().count());
        prop_assert_eq!(masker.mask(&once), &*once);
    }

    #[test]
    fn masked_json_is_still_json(text in fragments()) {
        let event = serde_json::json!({ "stdout": text, "test": "it's" }).to_string();
        let masked = Masker::default().mask(&event);
        let parsed = serde_json::from_str::<serde_json::Value>(&masked);
        prop_assert!(parsed.is_ok_and(|event| event["test"] == "it's"), "{}", masked);
    }
}

#[test]
fn an_option_marks_the_next_word_of_a_command() {
    let words = ["upload", "--token", "s3cr3t-v4lue", "--lib"].map(String::from);
    let masked = Masker::default().mask_words(&words);
    assert_eq!(masked, ["upload", "--token", "[REDACTED]", "--lib"]);
}

#[test]
fn a_password_may_hold_both_an_at_sign_and_a_slash() {
    let masked = Masker::default().mask("db://u:p@ss/w0rd@host/x");
    assert_eq!(masked, "db://u:[REDACTED]@host/x");
}

#[test]
fn masked_text_is_told_from_plain() {
    let hid_something = |text| Masker::hid_something(&Masker::default().mask(text));
    assert!(hid_something("postgres://app:hunter22@db/shop"));
    assert!(!hid_something("postgres://db/shop"));
}
