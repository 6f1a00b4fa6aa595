use hookgate_secrets::{Scanner, is_secret_name};

use crate::samples::Random;

/// `~` in a case stands for a random value.
fn assert_marked(cases: &[&str]) {
    let value = Random(5).fill("<alnum:24>");
    let cases: Vec<String> = cases.iter().map(|case| case.replace('~', &value)).collect();
    crate::assert_marked(&Scanner::default(), &cases.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn values_under_secret_names_are_found_in_every_file_format() {
    assert_marked(&[
        "DB_PASSWORD=«correcthorse»\r\nPORT=1",
        "export JWT_SECRET='«plain-words-only»'",
        "PGPASSWORD=«a&B9;x7Q!» psql",
        "DB_PASS=«hunter2»",
        "DB_PASSWORD=«somewhere»",
        "db_password = «Tr0ub4dor&3»",
        "GH_PAT=«~»",
        "password:«a~»",
        "secret: «onlysmallletters»",
        "token = \"«qzmxnwbvkcjrlhtgpfdsyoeuia»\"",
        "SECRET_KEY_BASE=«~»",
        "MAPS_KEY=«~»",
        "aws_secret_access_key = «~/+~»",
        "HEROKU_API_KEY=«01234567-89ab-cdef-0123-456789abcdef»",
        r#"{"apiKey":"«~»","port":1}"#,
        r#"{"password": "«a\"b\"c1»"}"#,
        r#"{"body":"{\"client_secret\":\"«~»\"}"}"#,
        r#"{"auths":{"r":{"auth":"«~==»"}}}"#,
        r#"[{"name": "API_TOKEN", "value": "«~»"}]"#,
        "db:\n  password: «sunshine»\n  user: app",
        "config.yml:3:  password: «hunter2» # old",
        "  - name: DB_PASSWORD\n    value: «hunter2»",
        "api_key: |\n  «~»\nnext: 1",
        "    client-key-data: «~==»",
        "password = \"«correct horse battery staple»\"",
        "ADMIN_PASSWORD=\"«Xk3 9fj2&gY7nEc»\"",
        "token = \"\"\"«~»\"\"\"",
        "spring.datasource.password=«sunshine»",
        "//registry.example/:_authToken=«~»",
        "<password>«sunshine»</password>",
        r#"<add key="ApiKey" value="«~»"/>"#,
        "const API_KEY: &str = \"«~»\";",
        "config['password'] = '«hunter2»'",
        "token := \"«~»\"",
        "connect(user='a', password='«hunter2»')",
        "machine h login me password «sunshine»",
        "ENV API_TOKEN «~»",
        "level=error msg=denied token=«~» code=401",
        "\x1b[34mpassword\x1b[0m: \x1b[32m«hunter2»\x1b[0m",
    ]);
}

#[test]
fn passwords_in_urls_connection_strings_and_headers_are_found() {
    assert_marked(&[
        "postgres://app:«p@ss1»@db:5432/shop",
        "redis://:«sunshine»@cache",
        "amqp://app:«a1/~»@queue",
        "https://«~»@git.example/x.git",
        "Server=db;User Id=sa;Password=«sunshine»;Database=shop",
        "AccountName=a;AccountKey=«~==»;EndpointSuffix=b",
        "app:«hunter2»@tcp(db:3306)/shop",
        "db:5432:shop:app:«sunshine»",
        "GET /v1?user=a&access_token=«~»&page=2",
        "https://a.example/b?sv=1&sig=«~%3D»",
        "> Authorization: Basic «dXNlcjpwYXNzMQ==»",
        r#"{"Authorization": "Bearer «~»"}"#,
        "Authorization: «~»",
        "sent Bearer «~» twice",
        "x-api-key: «~»",
        "Authorization: Basic «dXNlcjpwYXNz»",
        "Uid=a;Pwd=«sunshine»;",
        "https://me:«sesame»@a.example",
        "Cookie: theme=dark; sid=«~»",
    ]);
}

#[test]
fn secrets_on_command_lines_are_found_and_the_commands_around_them_stay() {
    assert_marked(&[
        "tool --password «hunter2» --verbose",
        "tool --api-key=«~» run",
        "mysql -u root -p«hunter2» shop",
        "docker exec mysql mysql -p'«hunter 2»' shop",
        "curl -s -u me:«sunshine» https://a.example",
        "curl https://a.example \\\n  --user 'me:«sunshine»'",
        "curl -H 'Authorization: token «~»' https://a.example",
        "TOKEN=«abcd1234» make deploy",
        "TOKEN=«abcd1234»;rm -rf build",
        "TOKEN=«abcd1234»&&reboot",
        "sshpass -p «sunshine» ssh -p 22 host",
        "docker login -u me -p «sunshine» registry.example",
        "redis-cli -a «sunshine» ping",
        "aws configure set aws_secret_access_key «~»",
        "CREATE USER a IDENTIFIED BY '«sunshine»';",
        "ALTER ROLE a WITH PASSWORD '«sunshine»';",
    ]);
}

#[test]
fn references_code_and_messages_stay() {
    assert_marked(&[
        "DB_PASSWORD=${DB_PASSWORD}",
        "DB_PASSWORD=${DB_PASSWORD:-}",
        "TOKEN=$(cat token.txt)",
        "TOKEN=`cat_the_token`",
        "PASSWORD=\"$1\"",
        "API_KEY=$OTHER_KEY",
        "API_KEY=your-api-key-here",
        "API_KEY=\nPORT=80808080",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password: \"{{ vault_password }}\"",
        "password: ********",
        "PWD=/home/dev/app2",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/Key2024a.json",
        "postgres://app:${PASSWORD}@db/shop",
        "http://localhost:8080/@scope/pkg",
        "    password: String,",
        "    password: Option<String>,",
        "  password: string",
        "    password = getpass()",
        "    self.password = value",
        "password = os.environ['PASSWORD']",
        "const apiKey = process.env.API_KEY;",
        "login(user=user, password=password)",
        "if password == other1 {",
        "ACCESS_TOKEN = \"access_token\"",
        "token = \"identifier\"",
        "\"password\": \"Enter your password\"",
        "\"password\": \"パスワード\"",
        "max_tokens: 100000000",
        "--- PASS: TestBase64Url2 (0.00s)",
        "error: invalid password: mismatch",
        "tests/auth.py::test_password FAILED",
        "src/token.rs:120:14: error: expected token",
        "  --password PASSWORD   the password",
        "docker login --password-stdin",
        "mysql -p shop",
        "docker run --name mongo -p 27017:27017 mongo",
        "curl -u \"$USER:$PASS\" https://a.example",
        "Authorization: Bearer $TOKEN",
        "id-token: write",
        "let pat = \"~\";",
        "const NEW_PASSWORD: u16 = 4097u16;",
        "arn:aws:secretsmanager:r:1:secret:shop-Ab12Cd34Ef",
        "Authorization: Bearer ACCESS_TOKEN",
        "pub const NO_TOKEN: Status = 0xC000007C_u32 as _;",
        "    password = base64.b16encode(bytes)",
    ]);
}

#[test]
fn names_are_judged_by_their_last_words() {
    let names = "DB_PASSWORD apiKey x-auth-token PGPASSWORD client_secret GITHUB_TOKEN STRIPE_KEY API_KEY_2 \
        PWD OLDPWD PATH key monkey public_key max_tokens password_file SSH_AUTH_SOCK bypass author";
    let secret: Vec<_> = names.split(' ').filter(|name| is_secret_name(name)).collect();
    assert_eq!(secret, names.split(' ').take(8).collect::<Vec<_>>());
}

#[test]
fn a_value_is_judged_under_its_key() {
    let scanner = Scanner::default();
    assert_eq!(scanner.redact_under("password", "hunter2"), "<REDACTED:password>");
    assert_eq!(scanner.redact_under("Authorization", "Bearer abcd1234"), "Bearer <REDACTED:token>");
    assert_eq!(scanner.redact_under("password", "${PASSWORD}"), "${PASSWORD}");
    assert_eq!(scanner.redact_under(&format!("{}_password", "é".repeat(9000)), "hunter2"), "<REDACTED:password>");
    assert_eq!(scanner.redact_under("user", "hunter2"), "hunter2");
}
