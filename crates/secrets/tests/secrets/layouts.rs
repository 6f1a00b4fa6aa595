//! Structures that hold secrets. `~` stands for a value, which must be redacted whole while all else stays.

use hookgate_secrets::Scanner;

use crate::samples::{ALNUM, Random};

const HEX: &str = "0123456789abcdef";
const SMALL: &str = "abcdefghijklmnopqrstuvwxyz";
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const BASE32: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const ALPHABETS: [&str; 6] = [ALNUM, HEX, SMALL, LETTERS, BASE32, BASE64];
/// What tools put before each line. `#` is its number.
const PREFIXES: [&str; 9] = [
    "    #\t",
    "    #→",
    "#:",
    "deploy/app.yml:#:",
    "deploy/app.yml-#-",
    "deploy/app.yml-",
    "+",
    "web-1  | ",
    "2026-03-01T10:00:00.123Z ",
];

/// What is left of the layout if redaction does more or less than replace the value.
fn misread(layout: &str, value: &str) -> Option<String> {
    let mut text = layout.replace('~', value);
    for finding in Scanner::default().scan(&text).into_iter().rev() {
        text.replace_range(finding.range, "~");
    }
    (text != layout).then(|| format!("{text}   with {value}"))
}

/// Tries each layout with values of each alphabet and length, and its lines behind each prefix.
fn assert_found(lengths: &[usize], layouts: &[&str]) {
    const ROUNDS: usize = 20;
    let (mut random, mut wrong) = (Random(12), Vec::new());
    for layout in layouts {
        let shapes = ALPHABETS.iter().flat_map(|alphabet| lengths.iter().map(move |&length| (alphabet, length)));
        let mut shapes = shapes.cycle().take(ALPHABETS.len() * lengths.len() * ROUNDS);
        let plain = shapes.find_map(|(alphabet, length)| misread(layout, &random.text(alphabet, length)));
        wrong.extend(plain.or_else(|| {
            PREFIXES.iter().find_map(|prefix| {
                let number =
                    |(at, line): (usize, &str)| format!("{}{line}\n", prefix.replace('#', &(at + 8).to_string()));
                misread(
                    &layout.lines().enumerate().map(number).collect::<String>(),
                    &random.text(ALNUM, *lengths.first()?),
                )
            })
        }));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Layouts that leave no doubt, so that a short value or a plain word is a secret too.
fn assert_always_found(layouts: &[&str]) {
    assert_found(&[12, 16, 40], layouts);
    let wrong: Vec<_> = layouts.iter().filter_map(|layout| misread(layout, "sunshinevalley")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Layouts in which the value could be code or a word, so that it must look generated.
fn assert_found_if_generated(layouts: &[&str]) {
    assert_found(&[24, 32, 64], layouts);
}

fn assert_kept(texts: &[&str]) {
    let mut random = Random(13);
    let texts: Vec<_> = texts.iter().map(|text| random.fill(text).replace('‹', "<")).collect();
    crate::assert_marked(&Scanner::default(), &texts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_column_under_a_secret_heading_is_redacted() {
    assert_always_found(&[
        " id | name  | password\n----+-------+---------\n  1 | alice | ~\n  2 | bob   | ~\n(2 rows)",
        " password\n----------\n ~\n(1 row)",
        "+----+----------+------+\n| id | password | role |\n+----+----------+------+\n|  1 | ~ | ops |\n+----+----------+------+",
        "┌────┬─────────┐\n│ id │ api_key │\n├────┼─────────┤\n│ 1  │ ~ │\n├────┼─────────┤\n│ 2  │ ~ │\n└────┴─────────┘",
        "| User | Password |\n|:--|:--|\n| alice | `~` |",
        "   ┌─id─┬─password─┐\n1. │  1 │ ~ │\n   └────┴──────────┘",
        "id|password|role\n1|~|ops",
        "id,user,password\n1,alice,~\n2,bob,\n3,\"Eve, Jr\",\"~\"",
        "password,user\n~,alice",
        "user;Password;url\r\nalice;~;a.example\r\n",
        "User name,Secret access key\nci,~",
        "id\tuser\tpassword\n1\talice\t~",
        "USER    PASSWORD    ROLE\nalice   ~    ops",
        "Id Name  Password\n-- ----  --------\n 1 alice ~",
        "INSERT INTO users (id, name, password) VALUES (1, 'alice', '~'), (2, lower('B'), '~');",
        "COPY public.users (id, password, role) FROM stdin;\n1\t~\tops\n2\t\\N\tdev\n\\.",
    ]);
}

#[test]
fn the_value_in_the_row_of_a_secret_name_is_redacted() {
    assert_always_found(&[
        "Key            Value\n---            -----\nREGION         eu-west-1\nDB_PASSWORD    ~\nPORT           5432",
        "│ NAME │ TYPE │ VALUE │\n├──────┼──────┼───────┤\n│ DB_PASSWORD │ text │ ~ │\n├──────┼──────┼───────┤\n│ DB_HOST │ text │ db.internal │",
        "-[ RECORD 1 ]-----\nid       | 1\npassword | ~\nrole     | operator",
        "*************************** 1. row ***************************\n      id: 1\npassword: ~",
        "    DB_PASSWORD    REG_SZ    ~",
        "name,value\nsmtp_host,mail.example\nsmtp_password,~",
    ]);
    assert_found_if_generated(&[
        "|  SecretAccessKey |  ~  |\n|  Status          |  Active  |",
        "API_TOKEN\t~\tproduction",
        "stripe_secret,~",
        "   id   name   password\n0   1  alice  ~",
        "<tr><td>DB_PASSWORD</td><td>~</td></tr>",
        "<entry key=\"password\">~</entry>",
        "INSERT INTO settings VALUES ('smtp_password', '~');",
    ]);
}

#[test]
fn a_value_in_another_field_than_its_name_is_redacted() {
    assert_always_found(&[
        "{\"Name\": \"/shop/db_password\", \"Type\": \"String\", \"Value\": \"~\"}",
        "{\n  \"Name\": \"/shop/db\",\n  \"Type\": \"SecureString\",\n  \"Value\": \"~\"\n}",
        "[{\"value\": \"~\", \"key\": \"API_TOKEN\"}, {\"value\": \"eu-west-1\", \"key\": \"REGION\"}]",
        "{\"ParameterKey\": \"DBPassword\", \"ParameterValue\": \"~\"}",
        "{\n  \"id\": \"https://shop.vault.azure.net/secrets/db/1\",\n  \"tags\": {\"a\": \"b\"},\n  \"value\": \"~\"\n}",
        "{\"db\": {\"sensitive\": true, \"type\": \"string\", \"value\": \"~\"}}",
        "{\"key\": \"stripe\", \"value\": \"~\", \"type\": \"secret\"}",
        "env:\n  - name: DB_PASSWORD\n    value: ~\n  - name: REGION\n    value: eu-west-1",
        "<key>API_TOKEN</key>\n<string>~</string>",
        "<property>\n  <name>db.password</name>\n  <value>~</value>\n</property>",
        "<add value=\"~\" key=\"Smtp:Password\" />",
        "set {\n  name  = \"auth.password\"\n  value = \"~\"\n}",
        "aws cloudformation deploy ParameterKey=DBPassword,ParameterValue=~ --region eu-west-1",
        "az keyvault secret set --name db-password --vault-name shop --value ~",
    ]);
}

#[test]
fn the_data_of_a_kubernetes_secret_is_redacted_and_its_neighbours_stay() {
    assert_always_found(&[
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: api\nstringData:\n  smtp: \"~\"\n  conf: |\n    ~\n---\nkind: ConfigMap\ndata:\n  region: eu-west-1",
        "items:\n- data:\n    region: eu-west-1\n  kind: ConfigMap\n- apiVersion: v1\n  data:\n    smtp: ~\n  kind: Secret\n- data:\n    region: eu-west-1\n  kind: ConfigMap",
        "{\n    \"data\": {\n        \"url\": \"~\",\n        \"smtp\": \"~\"\n    },\n    \"kind\": \"Secret\",\n    \"type\": \"Opaque\"\n}",
        "      {\"apiVersion\":\"v1\",\"data\":{\"smtp\":\"~\"},\"kind\":\"Secret\",\"metadata\":{\"name\":\"shop\"}}",
        "\"applied\": \"{\\\"kind\\\":\\\"Secret\\\",\\\"metadata\\\":{\\\"name\\\":\\\"shop\\\"},\\\"stringData\\\":{\\\"smtp\\\":\\\"~\\\"}}\"",
    ]);
}

#[test]
fn a_value_inside_or_below_its_name_is_redacted() {
    assert_always_found(&[
        "variable \"db_password\" {\n  type    = string\n  default = \"~\"\n}",
        "DBPassword:\n  Type: String\n  Default: ~",
        "\"adminPassword\": {\n  \"value\": \"~\"\n}",
        "password: >-\n  ~\nuser: app",
        "const clientSecret =\n  \"~\";",
        "SECRET_KEY = (\n    \"~\"\n)",
        "<Pass encoding=\"base64\">~</Pass>",
        "<wsse:Password><![CDATA[~]]></wsse:Password>",
    ]);
    assert_found_if_generated(&[
        "{\"Jwt\": {\"Issuer\": \"shop\", \"Key\": \"~\"}}",
        "encryption:\n  cipher: aes\n  key: ~",
        "[api]\nkey = \"~\"",
        "Jwt.Key=~\nJwt:Key=~\nJwt__Key=~",
        "api_keys:\n  - ~\n  - ~",
        "secrets:\n  stripe: ~\n  name: shop",
        "apiKeys = [\"~\", \"~\"]",
        "<password>\n  ~\n</password>",
        "Password:\n~",
    ]);
}

#[test]
fn a_setting_is_redacted_whatever_its_value_looks_like() {
    assert_always_found(&[
        "db:\n  password: ~\n  pool: 5",
        "password = ~",
        "spring.datasource.password=~",
        "DB_PASSWORD=~",
        "basicAuth: ~",
        "cfg={Host:db User:app Password:~ Port:5432}",
        "&{Password:~}",
        "Password: (string) (len=20) \"~\",",
        "[\"password\"]=>\n  string(20) \"~\"",
        "s:8:\"password\";s:20:\"~\";",
        "password: &shared ~",
        "ConvertTo-SecureString \"~\" -AsPlainText",
        "echo ~ | docker login --password-stdin",
        "gh secret set API_KEY --body ~",
        "map[password:~ user:app]",
        "level=info password=~ user=app",
        "password: ${DB_PASSWORD:~}",
        "curl -u \"deploy:~\" https://a.example",
        "curl -u 'deploy':'~' https://a.example",
        "curl --user \"$USER:~\" https://a.example",
        "\"command\": \"curl -u \\\"deploy:~\\\" https://a.example\"",
        "sh -c 'curl https://a.example -u deploy:~'",
        "Command '['curl', '-u', 'deploy:~', 'https://a.example']' failed",
        "CREATE USER a IDENTIFIED WITH mysql_native_password BY '~';",
    ]);
    assert_found_if_generated(&[
        "stripeKey: ~\nstripe_key = \"~\"\nStripeKey=~\nstripe-key: '~'",
        "Config(user=app, password=~, port=1)",
        "#<Config @api_key=\"~\", @port=1>",
        "[password] => ~",
        "**API key:** ~",
        "Private Key: ~",
        "the token is ~",
        "Your new password is: ~",
        "password = <<EOT\n~\nEOT",
        "1) \"password\"\n2) \"~\"",
        "curl -u ~: https://a.example",
    ]);
}

#[test]
fn passwords_with_signs_are_redacted_whole() {
    let (mut random, signs) = (Random(14), format!("{ALNUM}!#$%&*+,-.;?@^_|()"));
    for layout in ["password: ~\n", "password = ~\n", "DB_PASSWORD=~\n", "{\"password\": \"~\"}", "db.password=~\n"] {
        let mut value = || format!("{}{}{}", random.text(ALNUM, 2), random.text(&signs, 16), random.text(ALNUM, 2));
        let wrong: Vec<_> = (0..500).filter_map(|_| misread(layout, &value())).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

#[test]
fn defaults_and_arguments_in_code_are_redacted() {
    assert_always_found(&[
        "os.getenv(\"SECRET\", \"~\")",
        "os.environ.get('DB_PASSWORD', default='~')",
        "const s = process.env.JWT_SECRET || \"~\";",
        "process.env[\"API_TOKEN\"] ?? '~'",
        "password = settings.db or \"~\"",
        "env::var(\"DB_PASSWORD\").unwrap_or_else(|_| \"~\".into())",
        "System.getenv(\"DB_PASSWORD\") ?: \"~\"",
        "ENV.fetch(\"DB_PASSWORD\") { \"~\" }",
        "password: str = Field(default=\"~\")",
        "secret = os.getenv(\"JWT\", \"~\")",
        "public string ApiKey { get; set; } = \"~\";",
        "char password[] = \"~\";",
        "var apiKey string = \"~\"",
        "source.setPassword(\"~\");",
        "requests.get(url, auth=(\"deploy\", \"~\"))",
        "var jwtSecret = []byte(\"~\")",
        "#define WIFI_PASSWORD \"~\"",
        "credentials {\n  password '~'\n}",
    ]);
    assert_found_if_generated(&["client.apiKey(\"~\").build()", "if token == \"~\":", "secret = decode(\"~\")"]);
}

#[test]
fn seed_phrases_and_wallet_keys_are_redacted() {
    let words = "ripple ladder orbit velvet canyon mimic oyster tunnel harvest pledge walnut drift";
    for layout in [
        "MNEMONIC=~\nPORT=1",
        "\"seedPhrase\": \"~\"",
        "Your recovery phrase:\n\n~\n\nkeep safe",
        "Wallet.fromMnemonic('~')",
    ] {
        for phrase in [words.to_owned(), format!("{words} {words}"), words.replace(' ', ", ")] {
            assert_eq!(misread(layout, &phrase), None);
        }
    }
    let mut random = Random(15);
    let base58 = ALNUM.replace(['0', 'O', 'I', 'l'], "");
    let bytes: Vec<_> = (0..64).map(|_| random.below(256).to_string()).collect();
    assert_eq!(misread("imported ~", &format!("Kx{}", random.text(&base58, 50))), None);
    assert_eq!(misread("Private Key: ~", &random.fill("0x<hex:64>")), None);
    assert_eq!(misread("\"secretKey\": [~]", &bytes.join(",")), None);
    assert_eq!(misread("SMTP_PASSWORD=~\n", "qzxw plmk vbnr tyhg"), None);
}

#[test]
fn a_key_behind_an_unlisted_prefix_is_redacted_but_stops_nothing() {
    for shape in ["acme_<alnum:40>", "key_<hex:32>", "acme_sk_<lower:30>"] {
        let key = Random(16).fill(shape);
        assert_eq!(misread("401 for ~.", &key), None);
        assert!(!Scanner::default().scan(&key)[0].certain);
    }
    assert_kept(&["msg_<alnum:24> resp_<hex:48> cs_test_<alnum:58> pk_live_<alnum:99> build_<hex:40>"]);
}

#[test]
fn a_generated_value_under_the_name_of_a_service_is_redacted_but_stops_nothing() {
    let layouts =
        ["deepgram = ~", "\"clarifai_api\": \"~\"", "mvn -Dsonar.login=~ verify", "property 'sonar.login', '~'"];
    let mut random = Random(17);
    for shape in ["<hex:32>", "<lower:40>", "b_<alnum:44>", "<alnum:30>+<b64:12>="] {
        assert_eq!(layouts.iter().find_map(|layout| misread(layout, &random.fill(shape))), None);
    }
    assert!(!Scanner::default().scan(&random.fill("deepgram = <hex:40>"))[0].certain);
    assert_kept(&["deepgram_commit = <hex:40>\ngithub: <hex:40>\ndeepgram <hex:40>\ndatadog,<hex:32>\napi: <hex:40>"]);
}

#[test]
fn a_key_that_opens_with_its_id_is_redacted() {
    let mut random = Random(18);
    for shape in ["12|<alnum:48>", "3-<alnum:64>", "<hex:32>.<alnum:16>"] {
        assert_eq!(misread("[\"~\"]", &random.fill(shape)), None);
    }
    assert_eq!(misread("the token is ~", &random.fill("<digit:10>:B<alnum:34>")), None);
    assert_kept(&["12-<alnum:64>\n7|<alnum:40>\n\"<hex:32>.<hex:16>\" \"1-<hex:40>\""]);
}

#[test]
fn keys_in_continued_commands_paths_and_build_files_are_redacted() {
    assert_found_if_generated(&[
        "buildConfigField \"String\", \"API_KEY\", \"\\\"~\\\"\"",
        "buildConfigField('String', 'API_KEY', '\"~\"')",
        "service-pw: ~\nclient.pw = \"~\"",
    ]);
    for layout in [
        "https://thingsboard.cloud/api/v1/~/telemetry",
        "curl https://a.example \\\n-u me:~",
        "mysql \\\r\n-uapp \\\r\n-p~",
    ] {
        assert_eq!(misread(layout, &Random(19).fill("<alnum:20>")), None);
    }
}

#[test]
fn joined_words_are_a_password_in_yaml_and_a_variable_in_code() {
    for value in ["my_db_pass", "myDbPassword", "shop_db2_secret"] {
        for layout in ["db:\n  password: ~\n", "  - adminPassword: ~ # old", "    7\t  client_secret: ~\r\n"] {
            assert_eq!(misread(layout, value), None);
        }
    }
    assert_kept(&[
        "Login {\n    user,\n    password: my_db_pass\n}",
        "connect(\n  password: my_db_pass\n)",
        "  password: my_db_pass,\n",
        "    4→  // Hashed above.\n    5→  password: hashedPassword\n    6→})",
        "src/user.ts:12:    password: hashedPassword\n",
        "class A:\n    password: SecretStr\n",
    ]);
}

#[test]
fn a_short_random_value_under_a_vague_name_seldom_passes_for_words() {
    const TRIES: usize = 10_000;
    let mut random = Random(20);
    for (alphabet, most) in [(ALNUM, 6), ("abcdefghijklmnopqrstuvwxyz0123456789", 6), (SMALL, 250)] {
        let leaked: Vec<_> = (0..TRIES).filter_map(|_| misread("token: \"~\"", &random.text(alphabet, 12))).collect();
        assert!(leaked.len() <= most, "{leaked:#?}");
    }
    assert_kept(&["token: \"interpolation\"\ndest_key='Ec2SubnetIds'\nlet tokens = quote_spanned! {"]);
}

#[test]
fn stock_development_values_stay() {
    assert_kept(&[
        "POSTGRES_PASSWORD: postgres\nMYSQL_ROOT_PASSWORD=root\nRABBITMQ_DEFAULT_PASS: guest",
        "postgres://postgres:postgres@localhost/app amqp://guest:guest@localhost",
        "mysql -uroot -proot\nMINIO_SECRET_KEY=minioadmin",
        "MNEMONIC=\"test test test test test test test test test test test junk\"",
        "API_KEY=sk-aaaaaaaaaaaaaaaaaaaaaaaa\nAPI_KEY=fake-api-key",
    ]);
}

#[test]
fn code_and_tables_about_secrets_stay() {
    assert_kept(&[
        "  anthropicApiKey: process.env.ANTHROPIC_API_KEY!,\n  secret: process.env.S3_KEY!\n",
        "const user = {\n  name,\n  password: userInput\n}",
        "connect(\n    user, password, hostname,\n    timeout, retries, callback,\n)",
        "os.getenv(\"API_TOKEN\", \"\")\nos.getenv(\"DB_PASSWORD\", \"DB_PASS\")\ncheck(\"API_TOKEN\", \"must be set\")",
        "password = getpass(\"Password: \")\nsecret = load(\"shop/db\")\nif (password || \"admin1\" == user) {}",
        "| Option | Type | Description |\n|---|---|---|\n| password | string | What to sign in with |\n| timeout | duration | How long |",
        " Column   | Type\n----------+------\n password | character varying(255)\n created  | timestamp",
        "NAME          TYPE     DATA   AGE\ndb-password   Opaque   1      5d\napi-token     Opaque   1      5d",
        "NAME         UPDATED\nAPI_TOKEN    2026-03-01T10:00:00Z",
        "Password\n--------\nChoose\n",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password\n- name: REGION\n  value: eu-west-1",
        "[{\"name\": \"password\"}, {\"name\": \"region\", \"value\": \"eu-west-1\"}]",
        "kind: Secret\ndata:\n  smtp: {{ .Values.smtp | b64enc }}",
        "{\"Key\": \"uploads/<hex:32>.png\", \"key\": \"<hex:32>\", \"cacheKey\": \"<alnum:32>\", \"publicKey\": \"<b64:44>\"}",
        "seed: the value that all runs start from when they are given none of their own",
        "curl -u ‹user:password> https://a.example",
    ]);
}
