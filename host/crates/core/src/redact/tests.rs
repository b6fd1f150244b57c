//! Every secret here is put together at run time, so that no scanner takes this file for a leak.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn text(words: &str) -> Cow<'_, str> {
    Redactor::default().text(words)
}

fn random(length: usize) -> String {
    "Zq7Lm2Xc9Rt4".chars().cycle().take(length).collect()
}

fn marker(word: &str) -> String {
    format!("-----{word} RSA PRIVATE KEY-----")
}

fn tokens() -> Vec<(&'static str, String)> {
    [
        ("Anthropic API key", "sk-ant-api03-", random(90)),
        ("API key", "sk-", "0a1b".repeat(8)),
        ("API key", "sk-proj-", random(48)),
        ("GitHub token", "ghp_", random(36)),
        ("GitHub token", "github_pat_11AB_", random(60)),
        ("GitLab token", "glpat-", random(20)),
        ("Slack token", "xoxb-1234567890-", random(24)),
        ("Google API key", "AIza", random(35)),
        ("AWS access key", "AKIA", random(16).to_uppercase()),
    ]
    .map(|(kind, prefix, body)| (kind, format!("{prefix}{body}")))
    .into()
}

#[test]
fn tokens_are_found_wherever_they_stand() {
    for (kind, token) in tokens() {
        for line in ["@", "+@", "-@", "key = \"@\";", "é@é", "a\\n@\\n", "?k%3D@&x", "It is @."] {
            assert_eq!(text(&line.replace('@', &token)), line.replace('@', MARK));
            assert_eq!(find_secret(&line.replace('@', &token)), Some(kind), "{line} with {token}");
        }
    }
}

#[test]
fn passwords_and_header_values_go_but_are_not_conclusive() {
    let web_token = format!("eyJ{0}.eyJ{0}.{0}", random(20));
    for (line, secret) in [
        ("postgres://app:§@db:5432/main", "p@ss-w0rd"),
        ("Authorization: Bearer §", &random(24)),
        ("Authorization: Basic §", &random(24)),
        ("cookie §", &web_token),
        ("password = \"§\"", "hunter22"),
        ("dbPassword := '§'", "correct-horse-battery"),
        (r#"{\"password\": \"§\"}"#, "hunter22"),
        ("config['api_key'] = '§'", &random(20)),
        ("DB_PASSWORD=§\nPORT=1", "hunter22!"),
        ("aws_secret_access_key = §", &random(40)),
        ("DB_PASSWORD=§", "correcthorsebattery"),
        ("API_TOKEN=§", "orange-tiger-42"),
        ("  password: §", "hunter22"),
        ("password = §", "correct-horse-battery"),
        ("Server=db;Password=§;Pooling=true", "Tr0ub4dor!3"),
        ("AccountName=shop;AccountKey=§;", &(random(42) + "==")),
        ("api_key = §", "qzkxvmwplrtbnhdf"),
        ("secret = '§'", "abcdefghijklmnopqrstuvwx"),
    ] {
        assert_eq!(text(&line.replace('§', secret)), line.replace('§', MARK));
        assert_eq!(find_secret(&line.replace('§', secret)), None);
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let digest = crate::digest::sha256("");
    for line in [
        "token = parse(x)",
        "token = base64url_decode_v2_b64(x)",
        "token = \"identifier\"",
        "token = next_token",
        "token = self.previous_significant_token",
        "let token = tokenAfterTheOpeningParenthesis;",
        "access_token: response.data.accessToken,",
        "secret: my-app-database-credentials",
        "secret = /run/secrets/database_password",
        "token = XMLHttpRequestToken",
        "token = Keyword.Type",
        "password = new_password2",
        "password = password2",
        "password: Option<String>",
        "password: Argon2Hash",
        "password = args.password",
        "password = row[2]",
        "connect(PASSWORD=database_secret, TOKEN=DEFAULT_TOKEN_NAME)",
        "GITHUB_TOKEN=secrets.GITHUB_TOKEN",
        "password = os.environ[\"X\"]",
        "password: String,",
        "if password == \"hunter22\":",
        "print(\"password: \" + password + \"!\")",
        "{\"password\": \"required\", \"new_password\": \"New password\"}",
        "PASSWORD = \"user_password\"",
        "PASSWORD=${DB_PASSWORD_2}",
        "api_key = \"your-api-key-0123456789\"",
        "Authorization: Bearer ${TOKEN}, with Bearer authentication",
        "https://user:${PASSWORD}@example.com:8080/a@b and ssh://git@example.com:22/x",
        "class=\"sk-spinner-double-bounce-large\" task-0123456789abcdef0123456789",
        "npm_config_update_notifier_enabled_by_default",
        &format!("sk-{} ghp_{} AKIA{}", "x".repeat(40), "X".repeat(36), "IOSFODNN7EXAMPLE"),
        &format!("sha256: {digest} tree={} job-{}", &digest[..40], &digest[..32]),
        &format!("\"signature\": \"{0}+/{0}==\"", random(60)),
        &format!("if line == \"{}\" {{\n    open();\n}} else if line == \"{}\" {{", marker("BEGIN"), marker("END")),
    ] {
        assert!(matches!(text(line), Cow::Borrowed(_)), "{line} became {}", text(line));
        assert_eq!(line.lines().find_map(find_secret), None, "{line}");
    }
}

#[test]
fn a_private_key_goes_line_by_line_with_either_marker() {
    let (begin, end) = (marker("BEGIN"), marker("END"));
    let key = [begin.clone(), random(64), random(64), random(22) + "==", end.clone()];
    let clean = [begin.clone(), MARK.into(), MARK.into(), MARK.into(), end.clone()];
    for joint in ["\n", "\r\n", "\n+", "\n-", "\n  12\t", "\\n", "\\n\" +\n  \""] {
        for part in [0..5, 0..3, 1..5] {
            assert_eq!(text(&key[part.clone()].join(joint)), clean[part].join(joint), "{joint:?}");
        }
    }
    assert!(!text(&key.join(" ")).contains("Zq7"));
    assert_eq!(text(&format!("{begin}\n{}\n{end}", random(16))), format!("{begin}\n{MARK}\n{end}"));
    for line in [begin.clone(), format!("KEY = \"\"\"{begin}"), key.join("\\n")] {
        assert_eq!(find_secret(&line), Some("private key"));
    }
}

#[test]
fn a_remembered_key_is_redacted_in_text_and_json() {
    let mut redactor = Redactor::default();
    redactor.learn_key("\"Bearer made-up-run-time-key-1\"\n");
    let mut value = serde_json::json!({"rows": ["xmade-up-run-time-key-1x", 1]});
    assert!(redactor.json(&mut value) && !redactor.json(&mut value));
    assert_eq!(value, serde_json::json!({"rows": ["x[REDACTED]x", 1]}));
}

#[test]
fn names_of_secret_variables() {
    for name in ["GITHUB_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "db_pass", "SECRET_KEY_BASE", "API_KEY_2"] {
        assert!(names::is_secret(name), "{name}");
    }
    for name in ["PWD", "SSH_AUTH_SOCK", "GITREINS_MAX_INPUT_TOKENS", "TOKEN_URL", "GIT_CONFIG_KEY_0", "BYPASS"] {
        assert!(!names::is_secret(name), "{name}");
    }
}

/// With work that grew faster than the text, this would never end.
#[test]
fn long_runs_of_near_misses_pass_unchanged() {
    for piece in ["sk-", "token=", "PASSWORD=", "password:' ", "://", "Bearer ", "eyJ.", "=", &marker("END")] {
        let long = piece.repeat(500_000 / piece.len());
        assert!(text(&long) == long, "{piece}");
    }
}

impl PublicText for &'static str {
    fn holds(&self, values: &[&str]) -> Vec<bool> {
        values.iter().map(|value| self.contains(value)).collect()
    }
}

/// A redactor that knows what `collect` gathers, on a machine whose paths all start with `/nix`.
fn knowing(collect: impl FnOnce(&mut Collector), public: &'static str) -> Redactor {
    let is_path = |word: &str| word.starts_with("/nix/");
    let (mut collector, mut redactor) = (Collector::new(&is_path), Redactor::default());
    collect(&mut collector);
    redactor.learn_private(&PrivateValues::new(collector.finish()).unwrap(), public);
    redactor
}

#[test]
fn the_values_of_a_file_are_private_in_any_format() {
    for secret in [&random(20), "0a1b".repeat(8).as_str(), "orange-tiger-42", "Summer2024", "p4$$w0rd!x"] {
        for file in [
            "§\n",
            "db_login = \"§\" # in use",
            "{\"a\":{\"login\":\"§\",\"b\":1}}",
            "logins:\n  - §\n",
            "[main]\r\nlogin = §\r\n",
            "login: '§'",
            "<server><login>§</login></server>",
            "db.test:5432:shop:app:§",
            "machine db.test login me password §",
            "url = postgres://app:§@db.test/shop",
            "dsn: Server=db;User Id=app;Pwd=§;",
        ] {
            let redactor = knowing(|collector| collector.file(&file.replace('§', secret)), "");
            assert_eq!(redactor.text(&format!("cannot use {secret}.")), format!("cannot use {MARK}."), "{file}");
        }
    }
}

#[test]
fn a_short_password_is_private_beside_its_name() {
    let redactor = knowing(|collector| collector.file("password: tiger\nuse_token: false"), "");
    let shown = "password: tiger\nuse_token: false\na tiger; password: tigers_password";
    assert_eq!(redactor.text(shown), shown.replacen("tiger", MARK, 1));
}

#[test]
fn a_password_of_letters_is_private_wherever_its_format_names_it() {
    for password in ["plumtreehouse", "plumtree"] {
        for form in [
            "machine db.test login me password §",
            "machine db.test\n  login me\n  password §\n",
            "db.test:5432:shop:app:§",
            "passphrase: >-\n  §\nstage: production\n",
        ] {
            let file = form.replace('§', password);
            assert_eq!(knowing(|collector| collector.file(&file), "").text(&file), form.replace('§', MARK));
        }
        let redactor = knowing(|collector| collector.git_setting("sendemail.smtppass", password), "");
        assert_eq!(redactor.text(&format!("smtpPass = {password}")), format!("smtpPass = {MARK}"));
    }
    let note = "The password requirements changed.";
    assert_eq!(knowing(|collector| collector.file(note), "").text(note), note);
    let key = "core.repositoryformatversion";
    assert_eq!(knowing(|collector| collector.git_setting(key, "0"), "").text(key), key);
}

#[test]
fn a_passphrase_in_a_variable_of_any_name_is_private() {
    for value in ["orange-tiger-42", "Summer2024", "correct-horse-battery-staple"] {
        assert_eq!(knowing(|collector| collector.variable(value), "").text(value), MARK);
    }
}

#[test]
fn ordinary_values_stay_readable() {
    let of_variables = [
        "en_US.UTF-8",
        "xterm-256color",
        "1.95.0-x86_64-unknown-linux-gnu",
        "feature/PROJ-1234-retry-uploads",
        "py311-django42-postgres15",
        "/nix/store/0c4n8hx7wq2m9zr1b5k3-bash/bin:/usr/bin",
        "-O2 -L/nix/store/0c4n8hx7wq2m9zr1b5k3-zlib/lib",
        "dev1@example.org",
    ];
    let of_files = [
        "production",
        "configuration",
        "connection refused by the server",
        "tests.test_calc.TestSubtraction",
        "user_not_found",
        "getElementsByClassName",
        "src/utf8/decode2.py",
        "3.11.10-slim",
        "^18.2.0-rc.1",
        "2024-01-15T10:30:45Z",
        "--max-old-space-size=4096",
        "http://localhost:3000/api/v2",
        "/nix/store/0c4n8hx7wq2m9zr1b5k3-bash/bin",
    ];
    for value in of_variables.iter().chain(&of_files) {
        assert_eq!(knowing(|collector| collector.variable(value), "").text(value), *value);
    }
    for value in of_files {
        let file = format!("first = {value}\n\"second\": \"{value}\"\n{value}\n");
        assert_eq!(knowing(|collector| collector.file(&file), "").text(&file), file);
    }
}

#[test]
fn what_the_work_spells_out_stays_readable_unless_it_is_surely_a_secret() {
    let file = "bucket = shop-assets-2\napi_key = Zq7Lm2Xc9Rt4Zq7L";
    let redactor = knowing(|collector| collector.file(file), file);
    assert_eq!(redactor.text("shop-assets-2 Zq7Lm2Xc9Rt4Zq7L"), format!("shop-assets-2 {MARK}"));
}

fn fragments() -> impl Strategy<Value = String> {
    let fixed = ["\n", "\\n", " ", "\"", "'", "=", ":", "@", "+", "é", "a://u:", "password", "TOKEN", "Bearer ", MARK];
    let mut all: Vec<String> = fixed.map(String::from).into();
    all.extend([marker("BEGIN"), marker("END"), random(8), random(64)]);
    all.extend(tokens().into_iter().map(|(_, token)| token).take(4));
    prop::collection::vec(prop::sample::select(all), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_key_beside_a_secrets_name_goes_whatever_its_letters(
        key in "[A-Za-z0-9+/]{40}|[A-Za-z]{40}|[a-z]{40}|[A-Z0-9]{40}|[a-f0-9]{40}|/[A-Za-z0-9+/]{39}",
    ) {
        prop_assume!(!is_placeholder(&key));
        for line in ["aws_secret_access_key = §", "AWS_SECRET_ACCESS_KEY=§", "{\"SecretAccessKey\": \"§\"}", "token: §,"] {
            let holding = line.replace('§', &key);
            prop_assert_eq!(text(&holding), line.replace('§', MARK));
        }
    }

    #[test]
    fn a_random_key_in_a_variable_is_private(key in "[A-Za-z0-9]{32}|[a-f0-9]{32}|[A-Za-z0-9_-]{43}") {
        let redactor = knowing(|collector| collector.variable(&format!("https://queue.test/{key}?retry=1")), "");
        prop_assert_eq!(redactor.text(&key), MARK);
    }

    #[test]
    fn no_file_makes_the_collector_panic_or_the_redactor_loop(file in fragments(), input in fragments()) {
        let redactor = knowing(|collector| collector.file(&file), "");
        let once = redactor.text(&input);
        prop_assert!(matches!(redactor.text(&once), Cow::Borrowed(_)));
    }

    #[test]
    fn redaction_is_idempotent_and_keeps_the_lines(input in fragments()) {
        let once = text(&input);
        prop_assert!(matches!(text(&once), Cow::Borrowed(_)));
        prop_assert_eq!(once.matches('\n').count(), input.matches('\n').count());
    }
}
