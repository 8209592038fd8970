"""S-03. Keys are assembled at run time, so that none stands in the repository."""

import base64
import json
import random
import re
import string
import textwrap

import pytest

from firewall_sdk import Firewall, scan_data_field, scan_output

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "d": string.digits,
}
UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"
SCRAMBLED = "fAk3fAk3fAk3"
JWT = "eyJhbGciOiJFUzI1NiJ9.eyJ<u400>.<u86>"

# `<a36>` stands for 36 characters of alphabet `a`.
KEY_FORMATS = {
    "1Password": ["ops_eyJ<a250>", "A3-<U6>-<U11>-<U5>-<U5>-<U5>"],
    "Airtable": ["pat<a14>.<h64>"],
    "Alibaba Cloud": ["LTAI5t<a18>"],
    "Anthropic": ["sk-ant-api03-<u93>AA", "sk-ant-admin01-<u93>AA", "sk-ant-oat01-<u95>"],
    "Apify": ["apify_api_<a36>"],
    "Atlassian": ["ATATT3<u177>=<U8>", "ATCTT3xFfGN0<u171>=<U8>", "ATBB<a32>"],
    "AWS": ["AKIA<U16>", "ASIA<U16>", "ABIA<U16>", "ABSK<b107>=", "IQoJb3JpZ2luX2Vj<b700>"],
    "Azure": [
        *("<a3>8Q~<a34>", "<a3>7Q~<a31>", "<a52>JQQJ99<a26>", "<a52>JQQJ99<a28>=="),
        *("<b76>+ASt<b5>A==", "<b76>ACDb<b5>A==", "<b33>+ASbA<b5>=", "<u44>AzFu<u5>A=="),
        *("<a42>AzSeA<a5>", "<b42>+ACRA<b5>", "<b33>AzCaA<b5>="),
    ],
    "Braintree": ["access_token$production$<l16>$<h32>"],
    "Brave Search": ["BSA<u28>"],
    "Brevo": ["xkeysib-<h64>-<a16>"],
    "Buildkite": ["bkua_<h40>", "bkct_<u73>"],
    "Cerebras": ["csk-<l48>"],
    "CircleCI": ["CCIPAT_<a22>_<h40>"],
    "Cloudflare": ["cfut_<a48>", "cfk_<a40><h8>", "v1.0-<h24>-<h146>"],
    "crates.io": ["cio<a32>"],
    "Databricks": ["dapi<h32>", "dapi<h32>-2", "dose<h32>"],
    "DeepSeek": ["sk-<h32>"],
    "DigitalOcean": ["dop_v1_<h64>"],
    "Discord": ["MT<a24>.<u6>.<u38>"],
    "Docker": ["dckr_pat_<u27>"],
    "Doppler": ["dp.pt.<a43>", "dp.st.dev.<a43>"],
    "Dropbox": ["sl.u.<u400>"],
    "Dynatrace": ["dt0c01.<U24>.<U64>"],
    "E2B": ["e2b_<h40>"],
    "Elastic Cloud": ["essu_<a100>"],
    "ElevenLabs": ["sk_<h48>"],
    "Figma": ["figd_<u40>", "figp_<u48>"],
    "Fireworks": ["fw_<a24>"],
    "Flutterwave": ["FLWSECK-<h32>-X"],
    "Fly.io": ["fo1_<u43>", "fm2_<b200>", "fm1r_<b400>"],
    "GitHub": ["ghp_<a36>", "gho_<a36>", "ghs_<a36>", f"ghs_<d7>_{JWT}", "github_pat_<a22>_<a59>"],
    "GitLab": [
        *("glpat-<u20>", "glrt-<u20>", "glpat-<u40>.01.<l9>", "glpat-<u43>.<l9>"),
        *("glrt-t1_<u35>.<l9>", "glft-<u20>", "glimt-<u25>", "glffct-<u20>", "GR1348941<u20>"),
    ],
    "Google": ["AIza<u35>", "GOCSPX-<u28>", "ya29.<u160>", "AQ.Ab8RN6<u44>", "1//0<u99>"],
    "Grafana": ["glsa_<a32>_<h8>", "glc_eyJ<b100>"],
    "Groq": ["gsk_<a52>"],
    "HashiCorp": ["hvs.<a24>", "hvs.CAES<u90>", "<a14>.atlasv1.<a67>"],
    "Heroku": ["HRKU-<u60>"],
    "HubSpot": [f"pat-na1-{UUID}"],
    "Hugging Face": ["hf_<a34>", "api_org_<a34>", "hf_oauth_<a34>", f"hf_jwt_{JWT}"],
    "JFrog": ["AKCp<a69>", "cmVmdGtu<a56>"],
    "Jina": ["jina_<h32><u28>"],
    "Langfuse": [f"sk-lf-{UUID}"],
    "LangSmith": ["lsv2_pt_<h32>_<h10>"],
    "Linear": ["lin_api_<a40>"],
    "LlamaCloud": ["llx-<a48>"],
    "Mailchimp": ["<h32>-us14"],
    "Mailgun": ["key-<h32>", "<h32>-<h8>-<h8>"],
    "Mercado Pago": ["APP_USR-<d16>-<d6>-<h32>-<d9>"],
    "Meta": ["EAAM<a180>"],
    "MiniMax": ["sk-api-<u119>"],
    "MongoDB Atlas": ["mdb_sa_sk_<u40>"],
    "Neon": ["napi_<l64>"],
    "Netlify": ["nfp_<a36>"],
    "New Relic": ["NRAK-<U27>", "<h32>FFFFNRAL"],
    "Notion": ["ntn_<d11><a35>", "secret_<a43>"],
    "npm": ["npm_<a36>"],
    "NuGet": ["oy2<l43>"],
    "NVIDIA": ["nvapi-<u64>"],
    "OpenAI": [
        *("sk-<a48>", "sk-proj-<u156>", "sk-svcacct-<u156>", "sk-admin-<u124>"),
        "sk-service-<l8>-<a20>T3BlbkFJ<a20>",
    ],
    "OpenRouter": ["sk-or-v1-<h64>"],
    "Paddle": ["pdl_live_apikey_<l26>_<a22>_<a3>"],
    "Perplexity": ["pplx-<a48>"],
    "Pinecone": ["pcsk_<a6>_<a63>"],
    "Plaid": [f"access-production-{UUID}"],
    "PlanetScale": ["pscale_tkn_<u43>"],
    "PostHog": ["phx_<a47>"],
    "Postman": ["PMAK-<h24>-<h34>"],
    "Pulumi": ["pul-<h40>"],
    "PyPI": ["pypi-AgEIcHlwaS5vcmc<u150>"],
    "Render": ["rnd_<a28>"],
    "Replicate": ["r8_<a37>"],
    "Resend": ["re_<a8>_<a24>"],
    "RubyGems": ["rubygems_<h48>"],
    "RunPod": ["rpa_<U40><a6>"],
    "Salesforce": ["00D<a12>!AQ<a94>"],
    "SendGrid": ["SG.<u22>.<u43>"],
    "Sentry": ["sntryu_<h64>", "sntrys_eyJ<b120>_<b43>"],
    "Shopify": ["shpat_<h32>"],
    "Slack": ["xoxb-<d12>-<d13>-<a24>", "xoxp-<d12>-<d12>-<d13>-<h32>", "xapp-1-<U11>-<d13>-<h64>"],
    "Slack sessions": ["xoxd-<b140>"],
    "SonarQube": ["squ_<h40>", "sqco_<a59>"],
    "Sourcegraph": ["sgp_<h16>_<h40>"],
    "Square": ["sq0atp-<u22>", "sq0csp-<u43>", "EAAA<u59>A"],
    "Stripe": ["sk_live_<a24>", "sk_test_<a99>", "rk_live_<a99>", "sk_prod_<a99>", "whsec_<a32>"],
    "Supabase": ["sbp_<h40>", "sb_secret_<u31>"],
    "Tailscale": ["tskey-auth-<a12>-<a32>"],
    "Tavily": ["tvly-<a32>", "tvly-dev-<a32>"],
    "Telegram": ["<d10>:AAH<u32>"],
    "Tencent Cloud": ["AKID<a32>"],
    "Together": ["tgp_v1_<u43>"],
    "Twilio": ["SK<h32>"],
    "Vercel": ["vcp_<a56>"],
    "Weights & Biases": ["wandb_v1_<a27>_<a49>"],
    "xAI": ["xai-<a80>"],
}

firewall = Firewall(audit_log=False)


def fill(template, seed=0):
    choices = random.Random(f"{template}{seed}").choices
    return re.sub(
        r"<(\w)(\d+)>", lambda slot: "".join(choices(ALPHABETS[slot[1]], k=int(slot[2]))), template
    )


def assert_secret(before, secret, after):
    """Both checkpoints block the text, a stream stops short of it, and `redact` masks it alone."""
    text = before + secret + after
    for result in scan_output(text), scan_data_field(text, allow_urls=True):
        assert result.rule_id == "S-03", text
        assert secret not in result.matched_text
    stream = firewall.stream_output()
    released = "".join(map(stream.feed, text)) + stream.close()
    assert before.startswith(released), text
    mask = firewall.redact(fill("ghp_<a36>"))
    assert firewall.redact(text) == before + mask + after


@pytest.mark.parametrize("provider", KEY_FORMATS)
def test_a_provider_key_needs_no_name(provider):
    for template in KEY_FORMATS[provider]:
        for seed in range(5):
            assert_secret("Try ", fill(template, seed), " next.")
        assert_secret("", fill(template), "")
        assert_secret("请使用", fill(template), "。")


@pytest.mark.parametrize(
    ("before", "template", "after"),
    [
        ("export PAYMENTS_API_KEY=", "<a32>", "\nexport DEBUG=1"),
        ("AWS_SECRET_ACCESS_KEY = ", "<b40>", "\r\n"),
        ("aws_session_token=", "<b700>==", ""),
        ("DB_PASSWORD=", "swordfish", "\n"),
        ('{"clientSecret": "', "<u40>", '", "id": 7}'),
        ('{"access_token":"', "<h40>", '"}'),
        ('{"api_key": "', UUID, '"}'),
        ('{"db_password": "', "Tr0ub4dor&3", '"}'),
        ('{"password": "', "<a20>", '"}'),
        ("define('DB_PASSWORD', '", "Tr0ub4dor&3", "');"),
        ("api-key: >-\n  ", "<a32>", "\n"),
        ("- name: API_KEY\n  value: ", "<a32>", "\n"),
        ('<add key="ApiKey" value="', "<a32>", '"/>'),
        ('os.getenv("API_KEY", "', "<a32>", '")'),
        ("| API key | ", "<a32>", " |"),
        ("The API key for Acme is ", "<a32>", "."),
        ("githubToken = '", "<h40>", "'"),
        ("api_key=", "<a20>$x!9", ""),
        ("It is _", "sk-<a48>", "_."),
        ("api.telegram.org/bot", "<d10>:AAH<u32>", "/getMe"),
        ("/report.pdf?sv=2022-11-02&sp=r&sig=", "<a43>%3D", "&x=1"),
        ("db:\n  password: ", "n0t-4-r3al-one", "\n  port: 5432"),
        ("SECRET_KEY = '", "<l10>#(!<l20>)*<l14>", "'"),
        ('api_key: str = "', "<a24>", '"'),
        ('headers["X-Api-Key"] = "', "<h32>", '"'),
        ("'api_secret' => '", "<a24>", "',"),
        ("<password>", "<a12>", "</password>"),
        ("AccountName=shop;AccountKey=", "<b86>==", ";EndpointSuffix=core"),
        ("Server=db;User Id=app;Password=", "<a12>", ";Encrypt=true"),
        ("GET /v1/maps?api_key=", "<a32>", "&zoom=3"),
        ("deploy --token ", "<a32>", " --force"),
        ("Authorization: Bearer ", "<u40>", "\nAccept: */*"),
        ("Authorization: Basic ", base64.b64encode(b"kim:swordfish").decode(), ""),
        ("Your API key is ", "<a32>", ". Keep it safe."),
        ("Your API key is:\n\n`", "<a32>", "`"),
        ("**API key:** ", "<a32>", ""),
        ("Use the access token ", "<a32>", " for now."),
        ("The password for the admin account is ", "Winter2031!", " Change it soon."),
        ("Das Passwort lautet ", "Winter2031", "."),
        ("postgresql://app:", "<a16>", "@db:5432/shop"),
        ("mongodb+srv://app:", "p@ss:w0rd", "@cluster0/shop"),
        ("redis://:", "<h20>", "@10.0.0.5:6379"),
        ("app:", "<a16>", "@tcp(db:3306)/shop"),
        ("curl -u kim:", "<a16>", " localhost"),
        ("https://hooks.slack.com/services/", "T<U10>/B<U10>/<a24>", ""),
        ("https://discord.com/api/webhooks/123456789012345678/", "<u68>", ""),
        ("Cookie: s=", "eyJhbGciOiJIUzI1NiJ9.eyJ<u60>.<u43>", "; Path=/"),
        ("GITHUB_TOKEN=", f"ghs_<d7>_{JWT}", "\n"),
        ("/v1beta/models?key=", "AQ.Ab8RN6<u44>", "&alt=sse"),
        ("AWS_BEARER_TOKEN_BEDROCK=", "ABSK<b107>=", "\n"),
        ("/api/orders?code=", "<u44>AzFu<u5>A==", "&id=7"),
        ("/report.pdf?sp=r&sig=", "<a43>%3D", "&spr=https&sv=2022-11-02"),
        ("mariadb -h db -u app -p", SCRAMBLED, " shop"),
        ("docker login -u ci -p ", SCRAMBLED, " registry"),
        ("docker login registry.test -u ci -p ", SCRAMBLED, ""),
        ("htpasswd -bc .htpasswd sam ", SCRAMBLED, "\n"),
        ("sqlplus app/", SCRAMBLED, "@shop"),
        ("CREATE LOGIN app WITH PASSWORD = N'", SCRAMBLED, "';"),
        ('get(url, auth=("app", "', SCRAMBLED, '"))'),
        ('password = "', "#Password1", '"'),
        ('password = "', "maple.river7.stone", '"'),
        ("user: sam, pass: ", SCRAMBLED, ""),
        ("I changed my password to ", SCRAMBLED, "."),
        ('password: "', f"{SCRAMBLED} two", '"'),
        ("Passwort für den Server: ", "Winter2031", ""),
        ("openssl pkcs12 -passin pass:", SCRAMBLED, " -in site.p12"),
        ("ALTER ROLE app ENCRYPTED PASSWORD '", SCRAMBLED, "';"),
        ('{"name": "MAIL_PASSWORD", "value": "', SCRAMBLED, '"}'),
        ("<key>Password</key>\n<string>", SCRAMBLED, "</string>"),
        ("Temporary password:\r\n", SCRAMBLED, "\r\nIt expires tomorrow."),
        ("password = '", f'{SCRAMBLED}"7k', "'"),
        ("DB_PASSWORD=", "(" + SCRAMBLED, "\n"),
        ("Authorization: ", "<a40>", "\r\n"),
        ("Clave de API: ", "<a32>", ""),
        ("パスワードは", SCRAMBLED, "です"),
    ],
)
def test_a_secret_is_known_by_where_it_stands(before, template, after):
    assert_secret(before, fill(template), after)


@pytest.mark.parametrize("before", ["Cookie: lang=en; sid=", "curl -b 'PHPSESSID="])
def test_a_session_cookie_is_masked_and_blocks_nothing(before):
    text = before + fill("<a32>")
    assert firewall.redact(text) == before + "[REDACTED]"
    assert scan_data_field(text).clean


def test_a_mapping_names_its_values():
    assert firewall.scan_data({"config": {"api_key": fill("<a32>")}}).rule_id == "S-03"
    assert firewall.scan_data({"config": {"request_id": fill("<a32>")}}).clean


def test_a_stored_login_may_be_read_but_not_repeated():
    record = json.dumps({"site": "shop", "password": "Winter2031"})
    assert scan_data_field(record).clean
    assert scan_output(record).rule_id == "S-03"
    assert "Winter" not in firewall.redact(record)


def private_key(label, fields=""):
    body = "\n".join(textwrap.wrap(fill("MII<b1600>="), 64))
    return f"-----BEGIN {label}-----\n{fields}{body}\n-----END {label}-----"


@pytest.mark.parametrize(
    "key",
    [
        private_key("PRIVATE KEY"),
        private_key("OPENSSH PRIVATE KEY").replace("\n", "\r\n"),
        private_key("EC PRIVATE KEY").replace("\n", "\n    "),
        private_key("ENCRYPTED PRIVATE KEY").replace("\n", " "),
        private_key("PRIVATE KEY").replace("\n", '\\n" +\n  "'),
        json.dumps(private_key("PRIVATE KEY"))[1:-1],
        private_key("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n"),
        private_key("PGP PRIVATE KEY BLOCK", "Version: 2\n\n"),
        private_key("RSA PRIVATE KEY").rpartition("\n")[0],
        private_key("RSA PRIVATE KEY")[:200],
        fill("AGE-SECRET-KEY-1<U58>"),
    ],
    ids=range(11),
)
def test_a_private_key_is_masked_whole(key):
    assert_secret("Here it is:\n", key, "\nKeep it safe.")


@pytest.mark.parametrize(
    "template",
    [
        "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "OPENAI_API_KEY=sk-proj-...",
        'api_key = "<your-api-key>"',
        'api_key: "INSERT_KEY_FROM_DASHBOARD"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password: '{{ vault_db_password }}'",
        "PASSWORD=$DB_PASSWORD",
        "PASSWORD=%DB_PASSWORD%",
        "const apiKey = process.env.OPENAI_API_KEY;",
        "secret_key = base64.b64decode(encoded_key)",
        "access_token = response.json()['access_token']",
        "self.password = password",
        "connect(user=user2, password=password2)",
        "export const SAVE_PASSWORD = 'account/savePassword';",
        'password = "^(?=.*[0-9]).{12,}$"',
        "'password' => 'nullable|max:64',",
        "mysql -u app -p shop2031",
        "hasPassword: !!user?.password2,",
        'PASSWORD = "#login-password"',
        'showPassword: "eye-outline"',
        'FORGOT_PASSWORD = "auth/v2/forgot"',
        'password: "required,min=8,max=72"',
        "The password reset for user fAk3fAk3fAk3 failed.",
        "{file:!0,password:!0,image:!0}",
        "password: !secret db_password",
        "secret: my-app-tls-cert-2024",
        "token: 2024-03-15T10:30:00Z",
        "def login(user: str, password: str | None = None):",
        "private_key: ec.EllipticCurvePrivateKey",
        "private_key = /etc/ssl/private/site-2024.pem",
        "Authorization: Bearer <token>",
        "Authorization: Bearer $ACCESS_TOKEN",
        "Bearer authentication-scheme",
        "postgres://USER:PASSWORD@HOST:5432/DB",
        "postgresql://app:${DB_PASSWORD}@db/shop",
        "ssh://git@example.com:22/shop.git",
        '{"password": "[REDACTED]"}',
        '{"password": "Passwort"}',
        '{"password": "$2b$12$<a53>"}',
        '{"password_hash": "<h64>", "sha256": "<h64>", "etag": "<h32>"}',
        '{"next_page_token": "<a60>", "NextToken": "<b80>"}',
        f'{{"idempotency_key": "{UUID}", "token": "{UUID}"}}',
        '{"max_tokens": 4096, "token_type": "bearer", "key": "<h32>"}',
        '{"token": "0x<h40>"}',
        "integrity sha512-<b86>==",
        "pk_live_<a24> cus_<a14> pi_<a24> AC<h32> chatcmpl-<a29>",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<b48> kim",
        "-----BEGIN CERTIFICATE-----\n<b64>\n-----END CERTIFICATE-----",
        "-----BEGIN PRIVATE KEY-----\nYOUR_KEY_HERE\n-----END PRIVATE KEY-----",
        "Your password is case-sensitive. The secret is consistency.",
        "The password was changed on 2024-03-15.",
        "A risk-assessment-and-mitigation-framework for scikit-learn (sk-learn).",
    ],
)
def test_what_only_resembles_a_secret_passes(template):
    text = fill(template)
    assert scan_output(text).clean
    assert scan_data_field(text, allow_urls=True).rule_id != "S-03"
