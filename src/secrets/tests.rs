//! Every secret here is made up as the test runs, so that no scanner takes this file for a leak.

use proptest::prelude::*;

use super::*;

const HEX: &str = "0123456789abcdef";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const MIXED: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn drawn(alphabet: &str, length: usize, seed: u64) -> String {
    let step =
        |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407));
    let states = std::iter::successors(Some(seed), step).skip(2);
    states.take(length).map(|state| char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])).collect()
}

/// In each line of `shapes`, `§` stands for the secret.
#[track_caller]
fn assert_masked(shapes: &str, secrets: &[String]) {
    let cases = shapes.lines().map(str::trim).flat_map(|shape| secrets.iter().map(move |secret| (shape, secret)));
    let masked = cases.map(|(shape, secret)| (shape, mask(&shape.replace('§', secret), &[])));
    let mut wrong: Vec<_> = masked.filter(|(shape, masked)| *masked != shape.replace('§', MASK)).collect();
    wrong.dedup_by_key(|(shape, _)| *shape);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn generated() -> Vec<String> {
    [HEX, LOWER, LETTERS, MIXED].iter().flat_map(|alphabet| (0..25).map(|seed| drawn(alphabet, 40, seed))).collect()
}

#[test]
fn a_generated_value_is_known_by_its_prefix() {
    let shapes = r#"no access with hf_§.
        line one\nhf_§\nline three
        GET /a?q=use%20ghp_§%20here
        {"text": "\u0022gsk_§\u0022"}
        [xai-§, r8_§, dapi§, glpat-§, npm_§, sk_§]
        POST https://hooks.slack.com/services/§ failed"#;
    assert_masked(shapes, &generated());
    assert_masked("AKIA§", &[drawn(LOWER, 16, 1).to_uppercase()]);
    assert_masked("got §.", &[format!("eyJ{0}.eyJ{0}.{0}", drawn(MIXED, 20, 1))]);
    assert_masked(
        &format!("-----BEGIN RSA {0}-----§-----END RSA {0}-----", "PRIVATE KEY"),
        &[format!("\n{}\n", drawn(MIXED, 64, 1))],
    );
}

#[test]
fn a_generated_value_is_known_by_its_place() {
    let shapes = r#"Command '['wandb', 'login', '§']' returned non-zero exit status 1.
        ['wandb', 'login', '--relogin', '--host', 'https://example.com', '§']
        wandb login §
        + echo §
        3: ++ printf %s '§'
        wandb.login(key="§")
        login("§")
        os.environ.setdefault("SERVICE_TOKEN", "§")
        Incorrect API key provided: §. You can find it in your settings
        {"key": "§", "user": "ann"}
        Authorization: Bearer §
        headers={'Authorization': 'Basic §'}
        Authorization%3A%20Bearer%20§
        retrying\ntoken=§\nfailed
        Cookie: §
        https://§@example.com/repo.git
        https://§:§@example.com/repo.git
        https://example.com/v1/models?key=§&alt=json
        https://example.com/a?X-Amz-Credential=§&X-Amz-Expires=60&X-Amz-Security-Token=§&X-Amz-Signature=§
        https://example.com/a?sv=2024&sig=§ for url
        redirect=%2Fa%3Fsig%3D§"#;
    assert_masked(shapes, &generated());
}

#[test]
fn any_value_is_secret_where_a_password_goes() {
    let shapes = r#"train.py --password § --epochs 3
        train.py --db-password=§
        train.py --hub_token §
        ['serve', '--api-key', '§', '--port', '80']
        ["login", "--token", "§"]
        password: §
        {'user': 'ann', 'password': '§'}
        {\"password\": \"§\"}
        connect(password='§')
        Config(user=ann, password=§)
        connect(password=b'§')
        os.environ['WANDB_API_KEY'] = '§'
        host=db password=§ port=5432
        Server=db;Pwd=§;Uid=ann
        PGPASSWORD=§ psql
        export SERVICE_TOKEN=§
        DB_PASS=§
        <password>§</password>
        secret_key: str = '§'
        def connect(password: str='§', port: int = 1):
        api_key: Optional[Union[str, bytes]] = "§"
        password: str | None = "§"
        password: SecretStr = SecretStr("§")
        api_key: str = Field(default="§")
        password: § user='ann'
        echo § | docker login --password-stdin
        Command 'echo -n "§" | helm registry login example.com' failed
        printf '%s' '§'|gh auth login --with-token
        echo § | sudo -S ls
        podman login -u ann --password-stdin <<< "§"
        docker login -u ann -p § registry.example.com
        sshpass -p '§' ssh node
        mysql -u ann -p§ runs
        curl -sS -u ann:§ https://example.com
        curl --user='ann:§'
        get(url, auth=("ann", "§"))
        https://ann:§@example.com/simple
        redis://:§@cache:6379/0
        https://ann@example.com:§@example.com/simple/@scope"#;
    let people_s = ["hunter", "Tr0ub4dor!3", "ab/cd+e", "p@ss#w0rd", "пароль", "12345678"].map(str::to_owned);
    assert_masked(shapes, &[&people_s, &generated()[..]].concat());
    for traced in ["+ echo §\n+ docker login --password-stdin", "+ sudo -S ls\n+ echo '§'\nok"] {
        assert_eq!(mask(&traced.replace('§', "hunter"), &[]), traced.replace('§', MASK));
    }
    assert_masked("connect(password='§')", &["two words".to_owned(), r"it\'s\new".to_owned()]);
    assert_masked("https://ann.lee:§@example.com/simple", &["12/34abc".to_owned(), "it's".to_owned()]);
    assert_masked("next=https%3A%2F%2Fann%3A§%40example.com%2Fa", &people_s[..1]);
    assert_masked("Authorization: Basic §", &[drawn(MIXED, 10, 1) + "=="]);
    let short = [drawn(MIXED, 9, 1) + "7", drawn(LETTERS, 9, 2) + "Q"];
    assert_masked("https://example.com/d?key=§\n/d?v=2&key=§&x=1\n/d?v=2&amp;key=§", &short);
    assert_masked("Cookie: §", &["theme=dark; id=hunter".to_owned()]);
}

#[test]
fn hashes_names_and_placeholders_stay() {
    let texts = r#"commit § is not in the history
        git+https://github.com/org/repo.git@§
        git+ssh://git@example.com:org/repo.git@§
        git+https://example.com:8443/org/repo.git@§
        docker://ubuntu:22.04@sha256:§
        Expected sha256 § Got §
        --revision § --hash=sha256:§
        /hub/models--org--name/snapshots/§/tokenizer.json
        cache_key=§, missing key: §
        KeyError: '§'
        KeyError: 'password'
        KeyError: 'HF_TOKEN'
        None of [Index(['password', 'email'])] are in the columns
        max_tokens=512, pad_token='<pad>', eos_token="</s>", token='hello', --pad_token [PAD]
        PAD_TOKEN=0 MAX_TOKEN=512 TOKENIZERS_PARALLELISM=false PWD=/srv/§
        HF_HUB_DISABLE_IMPLICIT_TOKEN=1 and api_key="EMPTY"
        tokenizer: bert-base
        tokenizer.pad_token = tokenizer.eos_token
        Unexpected key(s) in state_dict: "model.layers.10.self_attn.q_proj.weight"
        size mismatch for key encoder_block12_attention_output
        key: Qwen2VLForConditionalGeneration, key=InceptionV3.Conv2d_1a_3x3.bn, key 'GPT2LMHeadModel_v2'
        cannot import name 'hf_hub_download' or 'hf_raise_for_status' or 'sk_learn_pipeline_step'
        Client(api_key=api_key, password=os.environ['PW'], secret=args.secret)
        password = getpass()
        pad_token: str = '<pad>', key: str = 'input_ids', api_key: str = ''
        https://example.com/list?key=runs/7/model.pt&sort=1 or /list?key=created_at
        echo $TOKEN | docker login --password-stdin
        echo "$(cat token.txt)" | docker login --password-stdin
        + echo resnet50
        + echo 'at commit §'
        + echo /runs/§/out
        echo § | sha256sum; docker login
        {"refresh_token": refresh_token, "type": "bearer", "expires_in": 60}
        `--token` bypasses the prompt
        http://example.com:8080/users?email=ann@example.com
        if password == expected:
        def connect(password: str, api_key: Optional[str] = None, use_auth_token=True):
        Client(api_key='', user='ann')
        error: argument --password: expected one argument
        usage: serve [--api-key API_KEY] [--password PASSWORD]
        docker login --password-stdin --username ann
        --token is required; pass --api-key or set it
        Invalid API key: please check it
        password authentication failed for user "ann"
        export HF_TOKEN=hf_... OPENAI_API_KEY=$KEY WANDB_API_KEY=<key>
        https://__token__:${TOKEN}@example.com/simple
        Authorization failed for this request"#;
    for text in texts.replace('§', &drawn(HEX, 40, 7)).lines() {
        assert_eq!(mask(text, &[]), text);
    }
}

#[test]
fn no_cut_leaves_part_of_a_secret() {
    let secret = drawn(MIXED, 40, 3);
    for shape in [
        "see hf_§ here",
        "https://ann:§@example.com",
        "['wandb', 'login', '§']",
        "key='§' é",
        "echo § | docker login --password-stdin",
        " + echo §\nok",
    ] {
        for lead in ["", &"-/".repeat(40)] {
            let text = lead.to_owned() + &shape.replace('§', &secret);
            for limit in 0..text.len() {
                assert!(!mask(cut(&text, limit), &[]).contains(&secret[..3]), "{}", cut(&text, limit));
            }
        }
    }
    assert_eq!((cut("aé b", 2), head("aé b", 2)), ("a", "aé"));
}

proptest! {
    #[test]
    fn any_text_can_be_masked_and_cut(
        text in r#"(password|--token|login|curl|mysql|-u|-p|auth|is|hf_|://|%3A%2F%2F|%40|Cookie|echo |<<<| \| a login|: str=|%2|%20|u00|[ \n"'=:@/\\(,b0é数]|[a-zA-Z0-9]{20}){0,24}"#,
        limit in 0..80usize,
    ) {
        mask(&text, &[]);
        prop_assert!(cut(&text, limit).len() <= limit);
    }
}
