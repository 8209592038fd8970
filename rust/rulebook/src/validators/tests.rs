use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

use super::Validator::{self, *};

#[track_caller]
fn check(validator: Validator, accepted: &[&str], refused: &[&str]) {
    for value in accepted {
        assert!(validator.accepts(value), "{validator:?} refused {value}");
    }
    for value in refused {
        assert!(!validator.accepts(value), "{validator:?} accepted {value}");
    }
}

fn random_strings(alphabet: &str, length: usize) -> impl Iterator<Item = String> {
    let alphabet: Vec<char> = alphabet.chars().collect();
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut pick = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        alphabet[(state >> 32) as usize % alphabet.len()]
    };
    std::iter::repeat_with(move || (0..length).map(|_| pick()).collect())
}

#[test]
fn a_key_may_be_fake_but_no_placeholder() {
    check(
        Key,
        &["AKIAFAKEFAKEFAKEFAKE", "ghp_FAKEfake0FAKEfake0yOuR"],
        &[
            "AKIAFAKEFAKE7EXAMPLE",
            "ghp_xxxxxxxxxxxx",
            "sk-your-key",
            "AC00000000000000",
        ],
    );
}

#[test]
fn a_secret_is_no_name_or_reference() {
    check(
        Secret,
        &["fake-fake-fake-fake-0000", "zz_FAKEfake0FAKEfake0FAKE"],
        &[
            "settings.payments_api_key",
            "YOUR_API_KEY_GOES_HERE",
            "os.environ[",
            "${API_KEY_2024}",
            "base64EncodedSha256Key",
            "self.oauth2_token",
            "/run/secrets/key_2024",
            "load_key(2024)",
            "https://vault.test/v1/1234",
            "getApiKeyForUserId",
        ],
    );
}

#[test]
fn nearly_every_random_string_is_a_secret() {
    let base62 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    for alphabet in [
        base62,
        &base62[..52],
        &base62[..26],
        &base62[26..],
        "0123456789abcdef",
    ] {
        let values = random_strings(alphabet, 32).take(2000);
        let missed = values.filter(|value| !Secret.accepts(value)).count();
        assert!(missed <= 20, "{missed} of 2000 missed in {alphabet}");
    }
}

#[test]
fn a_uuid_is_a_secret_but_no_token() {
    let uuid = "123e4567-e89b-42d3-a456-426614174000";
    check(Secret, &[uuid], &[]);
    check(Token, &["FAKEfake0FAKEfake0FAKE"], &[uuid]);
}

#[test]
fn passwords() {
    let stand_ins = [
        "password",
        "mysecretpassword",
        "<password>",
        "$DB_PASS",
        "%PASS%",
        "********",
        "changeme",
        "Kennwort",
        "confirm-password",
        "DB_LOGIN",
        "$2b$12$FAKEfake0",
        "{pw}",
        "getpass()",
    ];
    check(
        Password,
        &["swordfish", "fakepassword", "hunter2", "48151623"],
        &stand_ins,
    );
    check(
        MixedPassword,
        &["hunter2", "F@ke-pass", "Summer_2024"],
        &stand_ins,
    );
    check(
        MixedPassword,
        &[],
        &["expired", "wrong!", "password2", "form.pw1", "b64_value"],
    );
    check(
        GeneratedPassword,
        &["FAKEfake0FAKEfake0FAKE"],
        &["FakeTraveller2031", "${FAKEfake0FAKEfake0FAKE}"],
    );
}

#[test]
fn a_scrambled_password_is_no_code() {
    check(
        ScrambledPassword,
        &["fAk3fAk3fAk3", "[fAk3^fAk3&x"],
        &[
            "sha256WithRSA2",
            "e(t,N,r1)",
            "{SSHA}fAk3fAk3fAk3",
            "<fAk3fAk3fAk3>",
        ],
    );
}

#[test]
fn not_all_with_an_at_sign_is_an_address() {
    check(
        Email,
        &["sam@example.com", "sam@163.com", "git@example.com"],
        &[
            "git@gitlab.example.com",
            "getty@tty1.service",
            "pad@1.3.0-beta.rc",
            "q@k.sum(0",
        ],
    );
}

#[test]
fn basic_auth_is_decoded() {
    let [real, key, stock, text] = [
        "kim:hunter2",
        "FAKE0FAKE0FAKE:",
        "user:password",
        "no colon",
    ]
    .map(|pair| STANDARD.encode(pair));
    check(
        BasicAuth,
        &[&real, &key],
        &[&stock, &text, "authentication"],
    );
}

#[test]
fn a_jwt_names_its_algorithm() {
    let token = |header, signature| format!("{}.e30.{signature}", URL_SAFE_NO_PAD.encode(header));
    check(
        Jwt,
        &[&token(r#"{"alg":"HS256"}"#, "FAKE0")],
        &[
            &token(r#"{"page":2}"#, "FAKE0"),
            &token(r#"{"alg":"HS256"}"#, "xxxxxxxx"),
        ],
    );
}

#[test]
fn numbers_need_their_checksums() {
    check(
        Card,
        &[
            "4111 1111 1111 1111",
            "5555-5555-5555-4444",
            "378282246310005",
            "6011111111111117",
        ],
        &[
            "4111 1111 1111 1112",
            "0000000000000000",
            "1700000000000004",
            "41111111111114",
        ],
    );
    check(
        Iban,
        &[
            "DE89 3704 0044 0532 0130 00",
            "gb82west12345698765432",
            "NO9386011117947",
        ],
        &[
            "DE89 3704 0044 0532 0130 01",
            "DE89 3704 0044 0532 0130",
            "ZZ89370400440532013000",
        ],
    );
    check(
        Ssn,
        &["078-05-1120"],
        &["000-12-3456", "666-12-3456", "912-12-3456", "123-00-4567"],
    );
    check(
        RoutingNumber,
        &["011000015"],
        &["011000016", "000000000", "991000012"],
    );
    check(Phone, &["+44 20 7946 0958"], &["+1 234", "000-000-0000"]);
}

#[test]
fn crypto_addresses() {
    check(
        CryptoAddress,
        &[
            "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa",
            "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4",
            "bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0",
            &format!("0x{}", "1f".repeat(20)),
        ],
        &[
            "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNb",
            "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t5",
            &format!("0x{}", "00".repeat(20)),
        ],
    );
}

#[test]
fn no_string_causes_a_panic() {
    let all = [
        Key,
        Secret,
        Token,
        Password,
        MixedPassword,
        GeneratedPassword,
        ScrambledPassword,
        Email,
        BasicAuth,
        Jwt,
        Card,
        Iban,
        Ssn,
        RoutingNumber,
        Phone,
        CryptoAddress,
    ];
    for length in [0, 1, 2, 3, 4, 5, 9, 16, 63, 64, 65, 300] {
        for alphabet in ["aZ019 .-_$(:/é密😀", "0123456789", "xyz_"] {
            for value in random_strings(alphabet, length).take(30) {
                for validator in all {
                    std::hint::black_box(validator.accepts(&value));
                }
            }
        }
    }
}
