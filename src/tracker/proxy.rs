//! Which proxy a request goes through. ureq's own choice takes `ALL_PROXY` for every scheme,
//! and connects directly if it cannot read a value.

use std::net::IpAddr;

use anyhow::{Context, Result};
use ipnet::IpNet;
use ureq::Proxy;
use url::Url;

/// The proxy, and the variable that names it.
pub fn choose(
    url: &Url,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<(String, Proxy)>> {
    let in_either_case = |name: &str| {
        let names = [name.to_uppercase(), name.to_lowercase()];
        (names.into_iter()).find_map(|name| variable(&name).map(|value| (name, value)))
    };
    // The other scheme's comes last: whoever set only that one does not expect a direct connection.
    let names = match url.scheme() {
        "https" => ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"],
        _ => ["HTTP_PROXY", "ALL_PROXY", "HTTPS_PROXY"],
    };
    let Some((name, value)) = names.into_iter().find_map(in_either_case) else {
        return Ok(None);
    };
    if let Some((_, hosts)) = in_either_case("NO_PROXY")
        && hosts
            .split([',', ' '])
            .any(|entry| !entry.is_empty() && is_covered(url, entry))
    {
        return Ok(None);
    }
    // The value is not shown, since it may hold a password.
    let proxy = Proxy::new(&value).ok().with_context(|| {
        format!("{name} is not a proxy's address; write it as http://HOST:PORT or socks5h://HOST:PORT, or list this host in NO_PROXY")
    })?;
    Ok(Some((name, proxy)))
}

/// Whether an entry of `NO_PROXY` covers the address. As for curl, a domain stands for its
/// subdomains too.
fn is_covered(url: &Url, entry: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    let bare_host = host.trim_matches(['[', ']']);
    if let Ok(range) = entry.parse::<IpNet>() {
        return bare_host
            .parse::<IpAddr>()
            .is_ok_and(|ip| range.contains(&ip));
    }
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let name = entry.strip_suffix(&port).unwrap_or(entry).to_lowercase();
    let domain = name.trim_start_matches(['*', '.']);
    name == "*" || domain == host || entry == bare_host || host.ends_with(&format!(".{domain}"))
}

#[cfg(test)]
mod tests {
    fn chosen(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| {
            let found = variables.iter().find(|(own, _)| *own == name);
            found.map(|(_, value)| value.to_string())
        };
        let proxy = super::choose(&url.parse().unwrap(), variable).unwrap();
        proxy.map(|(name, _)| name)
    }

    #[test]
    fn the_schemes_own_variable_comes_first_and_any_beats_none() {
        let all = ["HTTP_PROXY", "ALL_PROXY", "https_proxy"].map(|name| (name, "p.invalid:1"));
        for (url, variables, name) in [
            ("https://a.invalid", &all[..], "https_proxy"),
            ("https://a.invalid", &all[..2], "ALL_PROXY"),
            ("https://a.invalid", &all[..1], "HTTP_PROXY"),
            ("http://a.invalid", &all[..], "HTTP_PROXY"),
        ] {
            assert_eq!(chosen(url, variables).as_deref(), Some(name));
        }
    }

    #[test]
    fn no_proxy_lists_hosts_and_their_subdomains() {
        for (hosts, is_direct) in [
            ("other.invalid, ci.corp.invalid", true),
            ("corp.invalid", true),
            (".corp.invalid", true),
            ("*", true),
            ("orp.invalid,", false),
            ("*.CORP.invalid", true),
            ("ci.corp.invalid:443", true),
            ("ci.corp.invalid:8443", false),
        ] {
            let variables = [("HTTPS_PROXY", "p.invalid:1"), ("no_proxy", hosts)];
            let proxy = chosen("https://ci.corp.invalid/job", &variables);
            assert_eq!(proxy.is_none(), is_direct, "{hosts}");
        }
    }

    #[test]
    fn no_proxy_lists_addresses_and_ranges() {
        for (url, hosts, is_direct) in [
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://192.0.2.7", "192.0.2.8/29", false),
            ("https://192.0.2.7", "192.0.2.7", true),
            ("https://[2001:db8::7]", "2001:db8::/32", true),
            ("https://[2001:db8::7]", "2001:db8::7", true),
        ] {
            let variables = [("HTTPS_PROXY", "p.invalid:1"), ("NO_PROXY", hosts)];
            assert_eq!(chosen(url, &variables).is_none(), is_direct, "{hosts}");
        }
    }
}
