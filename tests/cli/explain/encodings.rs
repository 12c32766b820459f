//! Logs that are not UTF-8.

use encoding_rs::{EUC_KR, GBK, IBM866, SHIFT_JIS, WINDOWS_1251};

use super::inputs::gzip;
use super::{JSON, assert_blames, explain, steps, traceback};
use crate::support::Sandbox;

const MESSAGE: &str = "ShardError: D:/数据/a.pt";

fn log() -> String {
    steps(0..20_000) + &traceback().replace(super::ROOT, MESSAGE)
}

#[test]
fn the_option_names_a_code_page_and_nothing_is_guessed() {
    let bytes = GBK.encode(&log()).0.into_owned();
    let sandbox = Sandbox::new();
    sandbox.write("job.log", &bytes);
    sandbox.write("job.log.gz", gzip(&bytes));
    for path in ["job.log", "job.log.gz", "-"] {
        let named = sandbox.pipe(&[JSON, &["--encoding", "gbk", path]].concat(), &bytes);
        assert_blames(&named, MESSAGE);
        assert!(!named.stdout.contains("--encoding"));
    }
    let unnamed = explain(&bytes);
    assert_blames(&unnamed, "ShardError: D:/\u{fffd}");
    assert!(unnamed.json()["skipped"].to_string().contains("--encoding"));
}

#[test]
fn a_mark_decides_before_the_option() {
    let text = format!("\u{feff}{}{}", "читаем данные\n".repeat(50), log());
    let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [little, big, text.into_bytes()] {
        assert_blames(&explain(&bytes), MESSAGE);
        let finding = assert_blames(&Sandbox::new().pipe(&[JSON, &["--encoding", "gbk"]].concat(), &bytes), MESSAGE);
        assert_eq!(finding["evidence"][0]["line"], 20_058);
    }
}

#[test]
fn a_localised_message_gets_the_same_rule_in_its_code_page() {
    let dll = |reason| format!("ImportError: DLL load failed while importing _core: {reason}");
    let (missing, procedure) = ("import.dll-missing", "import.dll-procedure-missing");
    for (encoding, line, rule) in [
        (GBK, dll("找不到指定的模块。"), missing),
        (GBK, dll("找不到指定的程序。"), procedure),
        (GBK, dll("动态链接库(DLL)初始化例程失败。"), "import.dll-init-failed"),
        (GBK, dll("%1 不是有效的 Win32 应用程序。"), "import.dll-wrong-bitness"),
        (EUC_KR, dll("지정된 모듈을 찾을 수 없습니다."), missing),
        (EUC_KR, dll("지정된 프로시저를 찾을 수 없습니다."), procedure),
        (EUC_KR, dll("DLL 초기화 루틴을 실행할 수 없습니다."), "import.dll-init-failed"),
        (SHIFT_JIS, dll("指定されたモジュールが見つかりません。"), missing),
        (WINDOWS_1251, dll("Не найден указанный модуль."), missing),
        (WINDOWS_1251, dll("Не найдена указанная процедура."), procedure),
        (IBM866, dll("Не найден указанный модуль."), missing),
        (IBM866, dll("Не найдена указанная процедура."), procedure),
        (GBK, "OSError: 无法加载[WinError 127] 找不到指定的程序。".to_owned(), procedure),
        (GBK, "ops.c:1:10: fatal error: zlib.h: 没有那个文件或目录".to_owned(), "extension.header-missing"),
    ] {
        for outcome in [explain(&line), explain(encoding.encode(&line).0)] {
            assert_eq!(outcome.rules(), [rule], "{line} in {}", encoding.name());
        }
    }
}
