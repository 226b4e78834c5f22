//! The variables of dotenv files.

use super::*;

fn masker_of(source: VariableSource, lines: &[&str]) -> Masker {
    let mut variables = Vec::new();
    for line in lines {
        let (name, value) = line.split_once('=').unwrap();
        variables.push((name.to_owned(), value.to_owned()));
    }
    Masker::default().with_variables(variables, source)
}

#[test]
fn a_random_value_in_a_private_file_is_secret_under_any_name() {
    for value in [
        "q7made0up4z9xk2",
        "acme_q7madeUp4z9Xk2",
        "3f2a9c1e-7b4d-4e8a-9f6c-1d2e3a4b5c6d",
        "xK9f-2mQ7-pL4z-8wR3",
        "x7$Kq!9z#Lm2w4",
        "q7made/Up4z9+Xk2q7madeUp4z9Xk2",
    ] {
        let line = format!("PARTNER={value}");
        let private = masker_of(VariableSource::PrivateFile, &[&line]);
        check_with(&private, &format!("got «{value}»"));
        check_with(&masker_of(VariableSource::Environment, &[&line]), value);
        check_with(&masker_of(VariableSource::CommittedFile, &[&line]), value);
    }
}

#[test]
fn the_random_parts_of_a_private_value_are_secret_alone() {
    let lines = [
        "HEADER=Partner q7madeUp4z9Xk1",
        r#"ACCOUNT={"site":"https://shop.test","sig":"q7madeUp4z9Xk2"}"#,
        "LOGIN=builder:q7madeUp4z9Xk3@db.test",
        "SHOP_SECRET=q7madeUp4z9Xk4==",
    ];
    check_with(
        &masker_of(VariableSource::PrivateFile, &lines),
        "Partner «q7madeUp4z9Xk1» «q7madeUp4z9Xk2» builder «q7madeUp4z9Xk3» «q7madeUp4z9Xk4»",
    );
}

#[test]
fn a_password_may_look_a_little_like_a_place() {
    let lines = ["A_PASSWORD=correct/horse", "B_PASSWORD=made.upword"];
    let masker = masker_of(VariableSource::PrivateFile, &lines);
    check_with(&masker, "«correct/horse» «made.upword»");
}

#[test]
fn ordinary_settings_in_a_private_file_stay_readable() {
    for line in [
        "DATABASE=shop.c9akciq32x7z.eu-west-1.db.example.test",
        "BROKER=b1x7z9k2m4q8w.example.test:9092",
        "DB_HOST=3f2a9c1e7b4d",
        "PEER=[2001:db8:85a3::8a2e:370:7334]:443",
        "PORT=54321",
        "RUST_LOG=shop_server=debug,h2c=info,k8s=warn",
        "API=https://example.test/v1/q7madeUp4z9Xk2",
        "FIXTURES=/srv/q7madeUp4z9Xk2",
        "FIXTURES=data/3f2a9c1e7b4d/orders",
        "FIXTURES=data/Q7madeUp4z9Xk2.json",
        "SUITE=e2e_k8s_i18n_tests",
        "TARGET=x86_64-unknown-linux-gnu",
        "SENDER=b2b4u2day1shop@example.test",
        "STARTED=2024-01-02T03:04:05Z",
        "GOOGLE_APPLICATION_CREDENTIALS=keys/service-account.json",
        "PRIVATE_KEY=certs/development.pem",
        "PASSWORD_RESET_DOMAIN=accounts.example.test",
        "SIGNING_KEY=-----BEGIN CERTIFICATE-----",
    ] {
        let (_, value) = line.split_once('=').unwrap();
        check_with(&masker_of(VariableSource::PrivateFile, &[line]), value);
    }
}

#[test]
fn only_what_looks_like_a_real_key_is_secret_in_a_committed_file() {
    let lines = [
        "DB_PASSWORD=integration_test",
        "API_KEY=dummy-key-1234",
        "JWT_SECRET=e2e_k8s_i18n_tests",
        "DATABASE_URL=postgres://app:password123@db/shop",
        "SHOP_SECRET=q7madeUp4z9Xk2",
    ];
    check_with(
        &masker_of(VariableSource::CommittedFile, &lines),
        "integration_test::a dummy-key-1234 e2e_k8s_i18n_tests password123 «q7madeUp4z9Xk2»",
    );
}
