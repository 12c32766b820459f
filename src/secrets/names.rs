//! What a name says of the value after it. In this field most tokens and keys are no secret.

#[derive(Clone, Copy, PartialEq)]
pub enum Promise {
    /// Whatever it is, it is secret.
    Password,
    /// The same, but the name is also common in messages.
    Credential,
    /// An HTTP header, whose value may start with a scheme.
    Header,
    /// `key` in an address, which is secret unless it is a name or a path.
    Query,
    /// It is secret if it looks generated.
    Perhaps,
}

/// Each is matched against the end of a name, in lower case and without its separators.
const PASSWORDS: &[&str] = &["password", "passwd", "passphrase", "sshpass"];
#[rustfmt::skip]
const CREDENTIALS: &[&str] = &[
    "secret", "apikey", "accesskey", "accesskeyid", "secretkey", "accountkey", "privatekey", "licensekey", "authkey",
    "subscriptionkey", "wandbkey", "kagglekey", "openaikey",
    "hftoken", "hubtoken", "huggingfacetoken", "apitoken", "authtoken", "accesstoken", "refreshtoken", "sessiontoken",
    "securitytoken", "bearertoken", "privatetoken", "githubtoken", "gitlabtoken", "jobtoken", "sastoken",
];
const HEADERS: &[&str] = &["authorization", "bearer", "cookie"];
const PERHAPS: &[&str] = &["token", "key", "credential", "credentials", "auth", "signature"];
/// These are only names' last words, since other words end with them.
const PERHAPS_WORDS: &[&str] = &["sig", "pat", "pass", "pwd", "pw", "session", "sessionid"];
/// Before `key`, they tell that the value is a hash or a name.
const OTHER_KEYS: &[&str] =
    &["cache", "hash", "commit", "public", "primary", "missing", "unexpected", "unknown", "object", "gpg"];
/// Before `token`, they tell that the value is a piece of text or a number.
const OTHER_TOKENS: &[&str] = &[
    "pad",
    "eos",
    "bos",
    "unk",
    "sep",
    "cls",
    "mask",
    "eot",
    "eod",
    "start",
    "end",
    "stop",
    "special",
    "image",
    "img",
    "video",
    "audio",
    "patch",
    "placeholder",
    "max",
    "min",
    "per",
    "next",
    "first",
    "last",
    "new",
    "num",
    "class",
];

/// `previous` is the word before it. `is_parameter` tells that it stands in the query of an address.
pub fn promise(name: &str, previous: &str, is_parameter: bool) -> Option<Promise> {
    let letters = || name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
    let last_letter = letters().next();
    let ends_with = |ending: &&str| {
        ending.bytes().next_back() == last_letter && letters().take(ending.len()).eq(ending.bytes().rev())
    };
    let is_among = |word: &str, words: &[&str]| words.iter().any(|other| other.eq_ignore_ascii_case(word));
    let mut words = name.rsplit(['_', '-']).filter(|word| !word.is_empty());
    let (last, qualifier) = (words.next()?, words.next());
    if PASSWORDS.iter().any(ends_with) {
        return Some(Promise::Password);
    }
    if CREDENTIALS.iter().any(ends_with) {
        return Some(Promise::Credential);
    }
    if HEADERS.iter().any(ends_with) {
        return Some(Promise::Header);
    }
    if !PERHAPS.iter().any(ends_with) && !is_among(last, PERHAPS_WORDS) {
        return None;
    }
    let is = |word: &str| last.eq_ignore_ascii_case(word);
    let qualified = |words| is_among(qualifier.unwrap_or(previous), words);
    let is_variable = qualifier.is_some() && !name.contains(char::is_lowercase);
    match () {
        () if is("key") && qualified(OTHER_KEYS) => None,
        () if is("key") && is_parameter && !qualified(&["api"]) => Some(Promise::Query),
        () if is("key") => Some(if qualified(&["api"]) { Promise::Credential } else { Promise::Perhaps }),
        () if is("token") && qualified(OTHER_TOKENS) => None,
        () if is("pwd") || is("pass") || is("pw") => {
            let is_logins = matches!(name, "Pwd" | "--pass" | "--pwd" | "--pw")
                || qualified(&["db", "mysql", "smtp", "ftp", "user", "admin", "redis"]);
            Some(if is_logins { Promise::Password } else { Promise::Perhaps }).filter(|_| name != "PWD")
        }
        () if is_parameter || name == "--token" || (is("token") && is_variable) => Some(Promise::Credential),
        () => Some(Promise::Perhaps),
    }
}
