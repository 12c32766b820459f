//! JUnit XML: a test case for each finding, which fails if the finding fails the run.

use super::{Style, repair, text, words};
use crate::model::{Finding, Report, Severity, Skipped};

pub fn render(report: &Report, failing: Option<Severity>) -> String {
    let fails = |finding: &Finding| failing.is_some_and(|least| finding.severity >= least);
    let suite = format!("mldoctor.{}", report.command);
    let mut cases: Vec<_> =
        report.findings.iter().map(|finding| finding_case(&suite, finding, fails(finding))).collect();
    if cases.is_empty() {
        cases.push(case(&suite, &report.command, "", &element("system-out", "", &words::verdict(report))));
    }
    for Skipped { what, why } in &report.skipped {
        let outcome = if what == Skipped::UNREADABLE { "error" } else { "skipped" };
        cases.push(case(&suite, what, "", &element(outcome, &attribute("message", why), "")));
    }

    let errors = report.skipped.iter().filter(|it| it.what == Skipped::UNREADABLE).count();
    let counts = format!(
        r#"tests="{}" failures="{}" errors="{errors}""#,
        cases.len(),
        report.findings.iter().filter(|finding| fails(finding)).count()
    );
    let skipped = report.skipped.len() - errors;
    let mut overview = text::overview(report, Style::PLAIN);
    overview.extend(report.repair.iter().map(|it| repair::text(it, Style::PLAIN) + &it.summary));
    let overview = escape(&overview);
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mldoctor\" {counts}>\n  \
         <testsuite name=\"{suite}\" {counts} skipped=\"{skipped}\">\n{}    \
         <system-out>{overview}</system-out>\n  </testsuite>\n</testsuites>\n",
        cases.concat()
    )
}

fn finding_case(suite: &str, finding: &Finding, fails: bool) -> String {
    let details = text::finding(finding, None, Style::PLAIN);
    let body = if fails {
        let attributes = attribute("message", &finding.title) + &attribute("type", finding.severity.name());
        element("failure", &attributes, &details)
    } else {
        element("system-out", "", &details)
    };
    // CI servers merge cases of one name, so the name tells the findings of one rule apart.
    let mut name = format!("{}: {}", words::tag(finding), finding.title);
    let mut place = String::new();
    if let Some(location) = &finding.location {
        name += &format!(" ({})", words::place(location));
        place.extend(location.file.iter().map(|file| attribute("file", file)));
        place
            .extend(location.line.filter(|_| location.cell.is_none()).map(|line| attribute("line", &line.to_string())));
    }
    case(suite, &name, &place, &body)
}

fn case(suite: &str, name: &str, place: &str, body: &str) -> String {
    format!("    <testcase classname=\"{suite}\"{}{place}>\n      {body}\n    </testcase>\n", attribute("name", name))
}

fn element(name: &str, attributes: &str, text: &str) -> String {
    format!("<{name}{attributes}>{}</{name}>", escape(text))
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escape(value).replace('"', "&quot;").replace('\n', "&#10;"))
}

/// Control codes, which XML cannot hold at all, are gone before any format is written.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
