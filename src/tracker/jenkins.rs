//! Reads the results of a Jenkins build.

use std::io::BufReader;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use url::Url;

use super::http::{Client, basic, below, variable};
use crate::model::{Ending, Failure, Language, OwnError, Results};
use crate::parse::{self, Joined};

const TIMEOUT: Duration = Duration::from_secs(300);
const LARGEST_REPLY: u64 = 1 << 30;

#[derive(Deserialize)]
struct Status {
    number: Option<u64>,
    #[serde(default)]
    building: bool,
    result: Option<String>,
    /// A matrix build's configurations.
    #[serde(default)]
    runs: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    number: u64,
    url: String,
    result: Option<String>,
}

pub struct Build {
    pub results: Option<Results>,
    pub is_finished: bool,
}

pub fn is_url(input: &str) -> bool {
    input.starts_with("http://") || input.starts_with("https://")
}

/// `page` is any page of a build or of its job.
pub fn read(page: &str, language: Option<Language>) -> Result<Build> {
    let url = build_address(page)?;
    // In a Jenkins job the credentials are that controller's.
    let is_theirs = variable("JENKINS_URL")
        .is_none_or(|own| Url::parse(&own).is_ok_and(|own| own.origin() == url.origin()));
    let credentials = variable("JENKINS_USER")
        .zip(variable("JENKINS_TOKEN"))
        .filter(|_| is_theirs);
    let client = Client {
        authorization: credentials.map(|(user, token)| basic(&user, &token)),
        credentials_hint:
            "set JENKINS_USER and JENKINS_TOKEN, and check that JENKINS_URL, if set, is this host"
                .to_owned(),
        timeout: TIMEOUT,
    };
    let status: Option<Status> = client.json(&below(
        &url,
        "api/json",
        &[("tree", "number,building,result,runs[number,url,result]")],
    ))?;
    let status = status.context("Jenkins has no such build, or hides it from you; for a multibranch job, give a branch's address")?;

    // A configuration that this build skipped is listed with an older number.
    let own_runs = status
        .runs
        .iter()
        .filter(|run| Some(run.number) == status.number);
    let mut parts: Vec<_> = own_runs
        .filter_map(|run| Some((axes(run)?, run.result.as_deref())))
        .collect();
    // The build itself counts too, unless a configuration accounts for how it ended.
    let result = status.result.as_deref();
    if !parts.iter().any(|(_, own)| *own == result) {
        parts.push(("", result));
    }
    let mut joined = Joined::default();
    for (axes, result) in parts {
        let has_failed = result.is_some_and(|result| result != "SUCCESS");
        let mut results = results(&client, &below(&url, axes, &[]), has_failed, language)?;
        let names_none = results.as_ref().is_none_or(|it| it.failures.is_empty());
        if has_failed && names_none {
            let message = format!(
                "the build ended as {}, and names no failing test",
                result.unwrap_or_default()
            );
            results.get_or_insert_default().failures.push(Failure {
                suite: format!("jenkins {axes}").trim_end().into(),
                ending: Ending::Unnamed,
                error: OwnError {
                    message,
                    ..OwnError::default()
                },
                ..Failure::default()
            });
        }
        results
            .into_iter()
            .for_each(|results| joined.add(axes, results));
    }
    Ok(Build {
        results: (!joined.is_empty()).then(|| joined.finish()),
        is_finished: !status.building && result.is_some_and(|result| result != "ABORTED"),
    })
}

/// Only the `os=linux` part is taken: the host in Jenkins' own links may not be the one that we use.
fn axes(run: &Configuration) -> Option<&str> {
    run.url.rsplit('/').find(|segment| segment.contains('='))
}

/// The test report, or the console if there is none or it does not explain a failed build.
fn results(
    client: &Client,
    build: &Url,
    has_failed: bool,
    language: Option<Language>,
) -> Result<Option<Results>> {
    let report = client.get(&below(build, "testReport/api/json", &[]), LARGEST_REPLY)?;
    let report = report
        .map(|body| parse::jenkins::read(BufReader::new(body), language))
        .transpose()
        .context("cannot read its test report")?;
    if report
        .as_ref()
        .is_some_and(|report| !has_failed || !report.failures.is_empty())
    {
        return Ok(report);
    }
    let console = client.get(&below(build, "consoleText", &[]), LARGEST_REPLY)?;
    let console = console
        .map(|body| parse::read_log(body, language))
        .transpose()
        .context("cannot read its console")?;
    Ok(console.flatten().or(report))
}

/// The segments are kept as they were typed, since a branch's name is escaped twice in them.
pub fn build_address(page: &str) -> Result<Url> {
    let mut url = Url::parse(page).context("it is not a URL")?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "give credentials in JENKINS_USER and JENKINS_TOKEN, not in the URL"
    );
    let segments: Vec<_> = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let first = segments
        .iter()
        .position(|segment| *segment == "job")
        .unwrap_or(segments.len());
    let folders = segments[first..]
        .chunks_exact(2)
        .take_while(|pair| pair[0] == "job")
        .count();
    ensure!(
        folders > 0,
        "it is not the address of a Jenkins job or build, which contains /job/NAME; download any other log first"
    );
    let (job, rest) = segments.split_at(first + 2 * folders);
    let is_build = |segment: &&str| {
        segment.parse::<u64>().is_ok() || segment.starts_with("last") && segment.ends_with("Build")
    };
    let mut kept: Vec<_> = rest
        .iter()
        .copied()
        .take_while(|segment| is_build(segment) || segment.contains('='))
        .collect();
    if !kept.iter().any(is_build) {
        kept.push("lastCompletedBuild");
    }
    url.set_path(&[job, &kept].concat().join("/"));
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_page_leads_to_its_build() {
        for (page, build) in [
            (
                "ci/job/shop/12/testReport/(root)/a/?x=1#y",
                "/ci/job/shop/12",
            ),
            (
                "job/shop/job/fix%252Fcart/7/console",
                "/job/shop/job/fix%252Fcart/7",
            ),
            ("job/job/1/testReport/job/tests/", "/job/job/1"),
            ("job/shop/os=linux/3/", "/job/shop/os=linux/3"),
            (
                "view/all/job/shop/",
                "/view/all/job/shop/lastCompletedBuild",
            ),
        ] {
            assert_eq!(
                super::build_address(&format!("https://ci.invalid/{page}"))
                    .unwrap()
                    .path(),
                build
            );
        }
    }
}
