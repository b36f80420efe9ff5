//! TLS and proxies: to PostgreSQL in each `sslmode`, and to a webhook's receiver.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::{
    postgres::Cluster,
    routes::Peer,
    site::{SELLER, Site, eventually, fa3, repository},
};

/// Two CAs, and three kinds of certificate for `localhost` with one key.
fn make_certificates(site: &Site) {
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let sign = "x509 -req -in server.csr -CA ca.pem -CAkey ca.key";
    site.write("names", "subjectAltName=DNS:localhost");
    for line in [
        format!("req -x509 {key} -keyout ca.key -out ca.pem -subj /CN=CA"),
        format!("req -x509 {key} -keyout other.key -out other.pem -subj /CN=CA"),
        format!("req {key} -keyout server.key -out server.csr -subj /CN=localhost"),
        format!("{sign} -extfile names -out modern.pem"),
        format!("{sign} -out bare.pem"),
        "req -x509 -key server.key -out self.pem -subj /CN=localhost".to_owned(),
    ] {
        assert!(site.command("openssl").args(line.split(' ')).output().unwrap().status.success(), "{line}");
    }
}

/// Each case is also put to `psql`, so libpq itself says what is right.
#[test]
#[ignore = "needs PostgreSQL's programs and openssl"]
fn each_sslmode_means_what_it_means_in_libpq() {
    let (site, cluster) = (Site::new().with("HOME", "."), Cluster::new());
    make_certificates(&site);
    let file = |name| std::fs::read(site.path(name)).unwrap();
    let serve = |certificate, ssl: &str, kind: &str| {
        cluster.reconfigure(&[
            ("server.crt", &file(certificate)),
            ("server.key", &file("server.key")),
            ("postgresql.auto.conf", format!("ssl = {ssl}").as_bytes()),
            ("pg_hba.conf", format!("{kind} all all 127.0.0.1/32 trust").as_bytes()),
        ]);
    };
    let kwit = |url: &str, variables: &[(&str, &str)]| {
        let mut command = site.command(crate::site::KWIT);
        command.arg("status").env("KWIT_DATABASE_URL", url).envs(variables.iter().copied());
        command.output().unwrap().status.success()
    };
    let url = |host, query: &str| format!("{}?{query}", cluster.url().replace("127.0.0.1", host));
    let connects = |host, query: &str| {
        let url = url(host, query);
        let by_libpq = site.command("psql").args([&url, "-c", "SELECT"]).output().unwrap().status.success();
        assert_eq!(kwit(&url, &[]), by_libpq, "{url}");
        u8::from(by_libpq)
    };
    let modes = |host, roots: &str| {
        ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]
            .map(|mode| connects(host, &format!("sslmode={mode}{roots}")))
    };

    serve("modern.pem", "off", "host");
    assert_eq!(modes("localhost", "&sslrootcert=ca.pem"), [1, 1, 1, 0, 0, 0]);
    serve("modern.pem", "on", "hostnossl");
    assert_eq!(modes("localhost", ""), [1, 1, 1, 0, 0, 0]);
    serve("modern.pem", "on", "host");
    assert_eq!(modes("localhost", "&sslrootcert=other.pem"), [1, 1, 1, 0, 0, 0]);

    for (certificate, root) in [("self.pem", "self.pem"), ("bare.pem", "ca.pem"), ("modern.pem", "ca.pem")] {
        serve(certificate, "on", "hostssl");
        let roots = format!("&sslrootcert={root}");
        assert_eq!(
            (connects("localhost", "connect_timeout=20"), modes("localhost", "")),
            (1, [0, 1, 1, 1, 0, 0])
        );
        assert_eq!(modes("localhost", &roots), [0, 1, 1, 1, 1, 1], "{certificate}");
        assert_eq!(modes("127.0.0.1", &roots), [0, 1, 1, 1, 1, 0], "{certificate}");
        assert_eq!(modes("localhost", "&sslrootcert=other.pem"), [0; 6], "{certificate}");
    }

    // libpq has this from version 16.
    let by_system = url("localhost", "sslrootcert=system");
    assert!(!kwit(&by_system, &[]) && kwit(&by_system, &[("SSL_CERT_FILE", "ca.pem")]));
}

#[tokio::test]
#[ignore = "needs the Python peers"]
async fn a_webhook_goes_over_https_directly_or_by_the_proxy_and_only_to_a_trusted_receiver() {
    let (keys, mut python) = (Site::new(), Command::new("python3"));
    python.arg("-B").arg(repository("peers/https_receiver.py")).arg(keys.path(""));
    let mut peer = Peer::start(python.stderr(Stdio::null()));
    let ports = peer.next();
    let (local, ca) = (format!("localhost:{}", ports["receiver"]), keys.path("ca.pem"));

    for (host, trusts) in [(&*local, false), (&local, true), ("receiver.invalid", true)] {
        let site = Site::new().with("HTTPS_PROXY", &format!("http://127.0.0.1:{}", ports["proxy"]));
        let site = if trusts { site.with("SSL_CERT_FILE", ca.to_str().unwrap()) } else { site };
        let server = site.serve();
        let hook = json!({"url": format!("https://{host}/hook"), "events": ["invoice.accepted"]});
        let (_, hook) = server.post("/webhooks", hook).await;
        server.post("/invoices/xml", fa3(SELLER, "1")).await;

        let (log, expected) = (
            format!("/webhooks/{}/deliveries", hook["id"].as_str().unwrap()),
            ["UnknownIssuer", "delivered"],
        );
        let is_logged =
            async || server.get(&log).await.to_string().contains(expected[usize::from(trusts)]).then_some(());
        eventually("a delivery", is_logged).await;
        if host != local {
            assert_eq!(peer.next()["tunnel"], "CONNECT receiver.invalid:443 HTTP/1.1");
        }
        if trusts {
            assert_eq!(peer.next(), json!({"host": host, "type": "invoice.accepted"}));
        }
    }
}
