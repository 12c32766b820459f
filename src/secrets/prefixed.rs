//! Secrets that say what they are by how they begin. The beginning stays, to show which kind it was.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::chance::is_generated;
use super::run;

/// What a token may hold besides letters and digits, and the beginnings of such tokens.
#[rustfmt::skip]
const VENDORS: &[(&str, &[&str])] = &[
    ("_-", &[
        // Models, experiment trackers and GPU clouds.
        "hf_", "api_org_", "sk-", "sk_", "gsk_", "xai-", "r8_", "nvapi-", "pplx-", "wandb_v1_", "lsv2_", "tvly-", "pcsk_",
        "fw_", "tgp_v1_", "csk-", "jina_", "rpa_", "KGAT_", "dapi", "pnu_",
        // Code hosts and registries.
        "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "pypi-Ag", "npm_", "rubygems_", "CLOJARS_", "dckr_pat_",
        "AKCp", "cmVmd", "sgp_", "GR1348941",
        // Clouds.
        "AIza", "GOCSPX-", "LTAI", "doo_v1_", "dop_v1_", "dor_v1_", "HRKU-", "fo1_", "sha256~", "tk-us-", "pul-", "ico-",
        // Other services.
        "rk_live_", "rk_test_", "rk_prod_", "whsec_", "sq0atp-", "sq0csp-", "shpat_", "shpca_", "shppa_", "shpss_",
        "xapp-", "xkeysib-", "lin_api_", "ntn_", "PMAK-", "rdme_", "sntryu_", "glsa_", "p8e-", "EZAK", "EZTK",
        "shippo_live_", "shippo_test_", "FLWSECK_TEST-", "FLWSECK-", "sm_aat_", "sm_pat_", "sm_sat_", "s-s4t2",
        "AGE-SECRET-KEY-", "SK", "EAA", "ZXlK",
    ]),
    ("_-.=", &[
        "glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "glft-", "glffct-", "glimt-", "gloas-", "glsoat-", "glagent-",
        "xoxa-", "xoxb-", "xoxe-", "xoxe.", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "ya29.", "hvs.", "hvb.", "SG.", "dp.pt.",
        "dt0c01.", "atlasv1.", "pscale_tkn_", "pscale_oauth_", "pscale_pw_", "fio-u-", "duffel_test_", "duffel_live_",
        "ATATT", "pat.", "sat.",
    ]),
    ("_-+/=", &["ABSK", "bedrock-api-key-", "glc_", "sntrys_", "ops_eyJ", "fm1a_", "fm1r_", "fm2_", "eyJrIjoi"]),
    // Addresses that let anyone who knows them post.
    ("_-+/@:", &[
        "hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/",
        "discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "webhook.office.com/webhookb2/",
    ]),
    ("_-:", &["api.telegram.org/bot"]),
];

/// These begin 20 capitals or digits.
const AWS: &[&str] = &["AKIA", "ASIA", "ABIA", "ACCA", "A3T"];
const SHORTEST_BODY: usize = 12;

pub fn find(text: &[u8], found: &mut Vec<Range<usize>>) {
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let secret = token(rest).or_else(|| aws_key(rest)).or_else(|| azure_secret(rest)).or_else(|| web_token(rest));
        found.extend(secret.as_ref().map(|secret| at + secret.start..at + secret.end));
        at += secret.map_or(run(rest, |byte| byte.is_ascii_alphanumeric()) + 1, |secret| secret.end);
    }
    found.extend(private_keys(text));
}

fn token(text: &[u8]) -> Option<Range<usize>> {
    // Most words are too short, or start unlike any vendor's prefix.
    let start = text.get(..SHORTEST_BODY + 3)?;
    static STARTS: LazyLock<FxHashSet<&[u8]>> =
        LazyLock::new(|| VENDORS.iter().flat_map(|(_, prefixes)| *prefixes).map(|it| &it.as_bytes()[..2]).collect());
    if start.contains(&b' ') || !STARTS.contains(&start[..2]) {
        return None;
    }
    let mut prefixes =
        VENDORS.iter().flat_map(|(others, prefixes)| prefixes.iter().map(move |it| (others, it.as_bytes())));
    prefixes.find_map(|(others, prefix)| {
        let rest = (prefix[0] == text[0]).then(|| text.strip_prefix(prefix))??;
        let body = str::from_utf8(&rest[..body_length(rest, others)]).ok()?;
        is_body(body, prefix).then(|| prefix.len()..prefix.len() + body.len())
    })
}

/// The likelier a prefix is to begin an ordinary name, the more is asked of what follows it.
fn is_body(body: &str, prefix: &[u8]) -> bool {
    let is_unbroken = body.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part.len() >= 30);
    match prefix {
        [_, last] | [_, _, last] if last.is_ascii_alphanumeric() => body.len() >= 32 && is_generated(body),
        [.., last] if last.is_ascii_alphanumeric() => {
            let is_mixed = body.contains(char::is_uppercase) && body.contains(char::is_numeric);
            body.len() >= 16 && (is_mixed || is_generated(body))
        }
        _ if prefix.len() > 4 && body.len() >= 16 && body.contains(char::is_uppercase) => true,
        _ => is_unbroken || is_generated(body),
    }
}

/// Without the full stop of a sentence.
fn body_length(text: &[u8], others: &str) -> usize {
    const LONGEST: usize = 1 << 14;
    let text = &text[..text.len().min(LONGEST)];
    let length = run(text, |byte| byte.is_ascii_alphanumeric() || others.as_bytes().contains(&byte));
    text[..length].iter().rposition(|byte| !b".:".contains(byte)).map_or(0, |last| last + 1)
}

fn aws_key(text: &[u8]) -> Option<Range<usize>> {
    let has_prefix = AWS.iter().any(|prefix| text.starts_with(prefix.as_bytes()));
    let length = has_prefix.then(|| run(text, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()))?;
    (length >= 20).then_some(4..length)
}

fn azure_secret(text: &[u8]) -> Option<Range<usize>> {
    let length = matches!(text, [_, _, _, b'0'..=b'9', b'Q', b'~', ..]).then(|| body_length(text, "_-.~"))?;
    (length >= 34).then_some(0..length)
}

/// A JSON Web Token is a JSON object in base 64, and further parts after dots.
fn web_token(text: &[u8]) -> Option<Range<usize>> {
    let length = text.starts_with(b"eyJ").then(|| body_length(text, "_-.=/"))?;
    (length >= 20 && text[..length].contains(&b'.')).then_some(0..length)
}

fn private_keys(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const TITLE: &[u8] = b"PRIVATE KEY";
    memmem::find_iter(text, "-----BEGIN ").filter_map(move |at| {
        let line = &text[at..text.len().min(at + 60)];
        let title_end = memmem::find(line, TITLE)? + TITLE.len();
        let start = at + title_end + memmem::find(&line[title_end..], b"-----")? + 5;
        Some(start..memmem::find(&text[start..], b"-----END").map_or(text.len(), |length| start + length))
    })
}
