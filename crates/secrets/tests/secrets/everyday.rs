//! Text as tools print it and people write it. Every `<alphabet:length>` is filled at random, and `‹` stands for `<`.

use hookgate_secrets::Scanner;

use crate::samples::Random;

fn assert_marked(cases: &[&str]) {
    let mut random = Random(11);
    let cases: Vec<String> = cases.iter().map(|case| random.fill(case).replace('‹', "<")).collect();
    let scanner = Scanner::default().with_personal_data(true);
    crate::assert_marked(&scanner, &cases.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn credentials_in_their_real_layouts_are_found_to_the_last_byte() {
    assert_marked(&[
        "401 for «AQ.Ab8RN6<url:44>»",
        "401 for «sk-ant-usr-<url:95>»",
        "401 for «sk-ant-new01-<url:95>»",
        "401 for «sk-ant-api03-<url:93>AA»",
        "401 for «ghs_<digit:6>_eyJ<url:30>.eyJ<url:200>.<url:86>»",
        "401 for «glpat-<url:40>.01.<lower:9>»",
        "401 for «xoxe.xoxp-1-<upper:164>»",
        "401 for «xoxb-<digit:12>-<digit:13>-<alnum:24>»",
        "401 for «dapi<hex:32>»-2",
        "401 for «HRKU-AA<url:58>»",
        "401 for «dp.st.prd_eu.<alnum:43>»",
        "401 for «hcbik_<lower:58>»",
        "401 for «t1.<url:60>==.<url:86>==»",
        "401 for «<alnum:52>JQQJ99<alnum:28>==»",
        "401 for «<b64:16>+/<b64:15>AzCa<b64:6>=»",
        "401 for «00D<alnum:12>!AQ<alnum:40>.<word:53>»",
        "401 for «EAAA<alnum:20>-<alnum:39>»",
        "401 for «EAAA<alnum:180>»",
        "401 for «sntrys_eyJ<b64:120>=_<b64:43>»",
        "401 for «pylf_v1_us_<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>_<alnum:44>»",
        "https://api.telegram.org/bot«<digit:11>:AA<url:33>»/getMe",
        "https://a.webhook.office.com/webhookb2/x/IncomingWebhook/«<hex:32>/<hex:8>-<hex:4>/V2<url:44>»",
        "?X-Amz-Security-Token=«IQoJb3JpZ2lu<alnum:120>%2B<alnum:60>%3D»&X-Amz-Expires=60",
    ]);
}

#[test]
fn settings_in_env_files_and_configuration_are_found() {
    assert_marked(&[
        "\u{feff}DB_PASSWORD=«Summer2024!»\r\n",
        "DB_PASSWORD=«<alnum:6>(<alnum:4>;x&y=<alnum:5>»\nPORT=1",
        "DB_PASSWORD=«<alnum:8>,abc|def»\nPORT=1",
        "DB_PASSWORD=«$<alnum:10>#1»",
        "SMTP_PASSWORD=\"«abcd efgh ijkl mnop»\"",
        "BUNDLE_GEMS__EXAMPLE__COM: \"deploy:«sunshine»\"\nBUNDLE_MIRROR__ALL: \"https://a.example\"",
        "weatherapikey=«<hex:32>»",
        "DB_PW=«<alnum:14>»",
        "WEBHOOK_SECRET_V2=«<hex:32>»",
        "API_KEY_OPENAI=«<alnum:32>»",
        "DB_PASSWORD_REPLICA=«<alnum:14>»",
        "API_KEYS=«<alnum:24>,<alnum:24>»",
        "AUTH_SALT=«<alnum:40>»",
        "RAILS_MASTER_KEY=«<hex:32>»",
        "PRIVATE_KEY=«0x<hex:64>»",
        "OTEL_EXPORTER_OTLP_HEADERS=api-key=«<hex:32>»",
        "declare -x NPM_TOKEN=\"«<alnum:20>»\"",
        "$env:API_TOKEN = \"«<alnum:20>»\"",
        "     3\tpassword: «sunshine»",
        "     3→password: «sunshine»",
        "access_token=«sdf12345df» # old",
        "web-1  | DB_PASSWORD=«sunshine»",
        "# password: «<alnum:12>»",
        "  password: «Summer2024!»",
        "  password: «my_db_pass_1»",
        "  password: «12345678»",
        "      POSTGRES_PASSWORD: «shop_secret»",
        "      - MYSQL_ROOT_PASSWORD=«rootpw»",
        "  password: ${DB_PASSWORD:-«<alnum:14>»}",
        "requirepass «<alnum:20>»",
        "PrivateKey = «<b64:43>=»",
        "define('DB_PASSWORD', '«<alnum:14>»');",
        "os.environ.setdefault(\"API_TOKEN\", \"«<alnum:24>»\")",
        "headers.set(\"Authorization\", \"Basic «<b64:23>=»\")",
        "{'db': {'passwd': '«hunter2»'}}",
        "client_secret = \"«<url:40>»\" # rotated",
        "  + password = \"«<alnum:16>»\"",
    ]);
}

#[test]
fn secrets_in_the_output_of_docker_kubectl_curl_and_cloud_tools_are_found() {
    assert_marked(&[
        "\"Env\": [\n  \"POSTGRES_PASSWORD=«sunshine»\",\n  \"PATH=/usr/bin\"\n]",
        "[POSTGRES_PASSWORD=«sunshine» PATH=/usr/bin]",
        "docker run -e \"DB_PASSWORD=«hunter2»\" app",
        "    Environment:\n      DB_PASSWORD:  «sunshine»\n      API_TOKEN:    ‹set to the key 'token' in secret 'api'>",
        "data:\n  password: «c3Vuc2hpbmU=»\n  tls.key: «LS0tLS1CRUdJTiBQUklWQVRF<b64:200>»\nkind: Secret",
        "  .dockerconfigjson: «eyJhdXRocyI6<b64:80>»",
        "kubectl create secret generic db --from-literal=password=«sunshine»",
        "helm install db --set auth.rootPassword=«sunshine»,auth.database=shop",
        "kubeadm join 10.0.0.1:6443 --token «<lower:6>.<lower:16>» --discovery-token-ca-cert-hash sha256:<hex:64>",
        "> Proxy-Authorization: Basic «<b64:23>=»\r\n> PRIVATE-TOKEN: «<url:20>»\r\n",
        "* [HTTP/2] [1] [authorization: Bearer «<alnum:30>»]",
        "* [HTTP/2] [1] [x-api-key: «<alnum:30>»]",
        "> Authorization: Token «token=<alnum:20>»",
        "> Authorization: Client «<alnum:30>»",
        "‹ set-cookie: session=«<alnum:32>»; Path=/; HttpOnly",
        "curl -d 'grant_type=password&username=a&password=«sunshine»' https://a.example",
        "\"SecretAccessKey\": \"«<b64:40>»\",",
        "\"SecretString\": \"«<alnum:20>»\",",
        "ACCESSKEY\t«AKIA<upper:16>»\t2026-01-02T03:04:05+00:00\t«<b64:40>»\tActive",
        "CREDENTIALS\t«ASIA<upper:16>»\t«<b64:40>»",
        "Endpoint=sb://a.example/;SharedAccessKeyName=Root;SharedAccessKey=«<b64:43>=»",
        "Unseal Key 1: «<b64:44>»",
        "Initial Root Token: «<alnum:26>»",
        "API key: «<alnum:32>»",
        "token                «<alnum:26>»\ntoken_duration       768h",
        "openssl pkcs12 -export -passout pass:«sunshine» -out a.p12",
    ]);
}

#[test]
fn secrets_in_stack_traces_and_connection_strings_are_found() {
    assert_marked(&[
        "OperationalError: could not connect: host=db user=app password=«sunshine» dbname=shop",
        "java.sql.SQLException: jdbc:mysql://db/shop?user=app&password=«sunshine»&ssl=true\n\tat a.B.c(B.java:12)",
        "jdbc:sqlserver://db;user=sa;password={«sun;shine1»};encrypt=true",
        "jdbc:oracle:thin:app/«sunshine»@db:1521/shop",
        "Password=«sunshine»;Server=db",
        "cache:6380,password=«<alnum:20>=»,ssl=True",
        "mongodb+srv://app:«p%40ss#1»@cluster0.a.example/shop",
        "Config { user: \"app\", password: Some(\"«hunter2»\"), port: 1 }",
        "Config{User:app Password:«hunter2» Port:1}",
        "Settings(db_password='«hunter2»', debug=True)",
        "  headers: { Authorization: \x1b[32m'Bearer «<alnum:30>»'\x1b[39m },",
        "\x1b[34;1m\"token\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"«<alnum:30>»\"\x1b[0m",
        "パスワード: «<alnum:12>»",
        "パスワード：«Summer2024!»です",
        "APIキー：«<alnum:32>»",
    ]);
}

#[test]
fn personal_data_is_found_as_people_write_it() {
    assert_marked(&[
        "マイナンバーは«１２３４　５６７８　９０１８»です",
        "個人番号（マイナンバー）：«123456789018»",
        "山田,«1234-5678-9018»,«09012345678»",
        "TEL «03(1234)5678» / «0120-123-456» / «090 1234 5678»",
        "電話：«０９０ー１２３４ー５６７８»、«０３−１２３４−５６７８»",
        "連絡先は«taro@mail.example»まで",
        "mailto:«taro@mail.example»?subject=a",
        "«+1 (415) 555-0132», «+44 20 7946 0958», «+49 (0)30 123456», «+33 1 23 45 67 89», «1-800-555-0132»",
        "1,«4242424242424242»,12/30,«3782 822463 10005»,«3530-1113-3330-0000»",
        "カード番号«４２４２ ４２４２ ４２４２ ４２４２»",
        "IBAN: «FR14 2004 1010 0505 0001 3M02 606», «NL91ABNA0417164300»",
    ]);
}

#[test]
fn lockfiles_logs_and_test_reports_stay() {
    assert_marked(&[
        "\"js-tokens\": \"^4.0.0\",\n\"registry-auth-token\": \"^5.0.2\",\n\"@octokit/auth-token\": \"5.1.1-beta.2\"",
        "\"generate-password\": \"^1.7.1\",\n\"secret\": \">=1.0.0\",\n\"next-auth\": \"5.0.0-beta.25\"",
        "  '@inquirer/password': 4.0.10(@types/node@22.1.0)\n  '@inquirer/password@4.0.10':",
        "      '@inquirer/password': 4.0.10",
        "    \"@inquirer/password\" \"^4.0.10\"",
        "rpassword = \"7.3.1\"\nsecret = { version = \"1\" }",
        "resolved \"https://a.example/js-tokens-4.0.0.tgz#<hex:40>\"",
        "<hex:7> fix(auth): refresh token before expiry\n<hex:7> password: validate length",
        "Merge pull request #12 from me/fix-token-refresh\nindex <hex:7>..<hex:7> 100644",
        "test auth::tests::rejects_wrong_password ... FAILED",
        "FAILED tests/test_auth.py::test_reset_password - AssertionError: assert 401 == 200",
        "--- FAIL: TestToken/expired_token (0.01s)\n    token_test.go:42: token: expired",
        "test_password: FAILED\ncheck_secret: PASSED\ntest_api_key: AssertionError",
        "src/password.ts:12:5 - error TS2322\n    at hashPassword (/app/src/password.js:10:15)",
        "bin/reset-password:12: warning\n/etc/passwd:1:root:x:0:0",
        "cat: /etc/passwd: Permission denied\npasswd: files systemd",
        "SyntaxError: Unexpected token: punc\nerror: unexpected token: `Ident2`",
        "Access denied for user 'app'@'localhost' (using password: YES)",
        "FATAL:  password authentication failed for user \"app\"",
        "secret/db-password created\n  secretName: shop-tls-2024\n  imagePullSecret: regcred-prod-1",
        "  existingSecret: postgres-credentials\n  automountServiceAccountToken: false",
        "pod/api-<hex:9>-<lower:5>   1/1   Running   0   5d\nkube-api-access-<lower:5>",
        "real 0m1.234s, 1234567890 bytes, pid 4194304, 2026-01-02T03:04:05Z, v10.200.3000",
        "-rw-r--r-- 1 dev dev 1048576 Jan  2 03:04 secret.key",
        "golang.org/x/net@v0.1.0 pkg@1.2.3-rc.beta actions/checkout@v4.main",
        "Tests: 120 passed, 100 200 3000 ms",
    ]);
}

#[test]
fn ordinary_code_stays() {
    assert_marked(&[
        "def login(user: str, password: SecretStr, token: Optional[str] = None):",
        "    password: Mapped[str] = mapped_column(String(128))",
        "    password: SecretStr\n    api_key: constr(min_length=8)",
        "    password=password1,\n    secret=settings.oauth2_secret,",
        "password = form.password1.data\nsecret = b64decode(raw)",
        "SECRET_KEY=os.getenv(\"SECRET_KEY\")",
        "API_KEY = os.getenv(\"API_KEY\", \"default\")",
        "data.get(\"password\", \"username\")\nfields = (\"password\", \"password2\")",
        "const { password: hashedPassword, token: t } = user;",
        "  password: z.string().min(8),\n  password: req.body.password,\n  password: password1,",
        "  password: string;\n  secret: Uint8Array;\n  privateKey: Ed25519PrivateKey;",
        "‹Input password={password} type=\"password\" autoComplete=\"current-password\" />",
        "def sign(self, private_key: ed25519.Ed25519PrivateKey, data):",
        "HEX_PAT = \"[0-9A-Fa-f]{1,4}\"\nconst QUOTED_STRING_TOKENS = /^[\\u0009\\u0020-\\u007E]+$/",
        "Password string `json:\"password\" db:\"password_hash\"`",
        "Password: cfg.DB.Password,\nToken: oauth2.Token{},",
        "private static final String PASSWORD_PARAM = \"j_password\";",
        "let secret: [u8; 32] = rng.gen();\n    secret: Secret256,",
        "  password: ‹%= ENV['DB_PASSWORD'] %>\n  password: !secret db_password\n  password: *db_password",
        "password = var.db_password\npassword = random_password.db1.result",
        "password VARCHAR(255) NOT NULL,\nUPDATE users SET password = $1 WHERE id = $2",
        "PASSWORD_MIN_LENGTH=12\nTOKEN_URL=https://a.example/t\nSECRET_NAME=prod-db-2024\nAPI_KEY_ID=<alnum:20>",
        "TOKEN_SHA256=<hex:64>\nSECRET_VERSION=<hex:32>\nTOKEN_ADDRESS=0x<hex:40>",
        "set PASSWORD=%DB_PASSWORD%\nPASSWORD=$env:DB_PASSWORD\nPASSWORD=\"${1:?usage}\"",
        "printf(\"password=%s\\n\", password);\nf\"password={password}\"",
        "パスワード: 必須\nパスワード：8文字以上",
        "\"forgotPassword\": \"Forgot?\", \"confirmPassword\": \"Confirm\", \"password\": \"Passwort\"",
    ]);
}
