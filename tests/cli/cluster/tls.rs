//! TLS, with certificates made for each test.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::json;
use tempfile::TempDir;

use super::rig::{Port, Process, SMALL, sequential};
use crate::support::{answer, assert_fields, run};

const SEARCH: &str = "search connect4 --depth 6";

/// The files `ca`, and `cert` and `key` for a manager.
pub struct Certificates(TempDir);

impl Certificates {
    /// A certificate for `host`, which is first shown to `change`.
    pub fn new(host: &str, change: impl FnOnce(&mut CertificateParams)) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "authority");
        let issuer = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let (key, mut own) =
            (KeyPair::generate().unwrap(), CertificateParams::new([host.to_owned()]).unwrap());
        change(&mut own);
        let own = own.signed_by(&key, &issuer).unwrap();
        let made = Self(tempfile::tempdir().unwrap());
        for (name, pem) in [("ca", issuer.pem()), ("cert", own.pem()), ("key", key.serialize_pem())]
        {
            fs::write(made.path(name), pem).unwrap();
        }
        made
    }

    pub fn loopback() -> Self {
        Self::new("127.0.0.1", |_| ())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// The manager's options.
    pub fn serve(&self) -> String {
        format!("--tls-cert '{}' --tls-key '{}'", self.path("cert"), self.path("key"))
    }

    /// A client's or a worker's option.
    pub fn trust(&self) -> String {
        format!("--tls-ca '{}'", self.path("ca"))
    }
}

/// Asserts that every kind of caller ends with `reason`. None falls back or dials again.
#[track_caller]
fn assert_refused(port: &Port, options: &str, reason: &str) {
    for command in ["status", &format!("{SEARCH} --fallback"), &format!("worker {SMALL}")] {
        Process::start(&port.client(&format!("{command} {options}")))
            .finish()
            .exits(1)
            .logs(reason);
    }
}

#[test]
fn a_search_runs_over_tls_and_nothing_runs_without() {
    let (port, certificates) = (Port::reserve(), Certificates::loopback());
    let (manager, trust) = (port.manager(&certificates.serve()), certificates.trust());
    let search = port.client(&format!("{SEARCH} {trust}"));
    assert_fields(&answer(&search), json!({"fallback": true}));
    let _worker = port.worker(&format!("{SMALL} {trust}"));
    manager.await_log("standby=false", 1);

    assert_refused(&port, "", "TLS is needed: give --tls-ca");
    assert_refused(&port, &Certificates::loopback().trust(), "is not signed by any in --tls-ca");
    manager.await_log("TLS failed", 1);
    let found = answer(&search);
    assert_fields(&found, sequential(SEARCH));
    assert_fields(&found, json!({"workers": 1, "fallback": false}));
}

#[test]
fn a_certificate_must_be_current_and_name_the_manager() {
    let expired = |own: &mut CertificateParams| own.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let authority =
        |own: &mut CertificateParams| own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    for (certificates, reason) in [
        (Certificates::new("head", |_| ()), "not valid for name"),
        (Certificates::new("127.0.0.1", expired), "expired"),
        (Certificates::new("127.0.0.1", authority), "CA:FALSE"),
    ] {
        let port = Port::reserve();
        let _manager = port.manager(&certificates.serve());
        assert_refused(&port, &certificates.trust(), reason);
    }
}

#[test]
fn a_client_that_wants_tls_takes_nothing_less() {
    let port = Port::reserve();
    let _manager = port.manager("");
    assert_refused(&port, &Certificates::loopback().trust(), "it does not speak TLS");
}

#[test]
fn unusable_files_are_bad_input() {
    let (port, ours, theirs) =
        (Port::reserve(), Certificates::loopback(), Certificates::loopback());
    let [cert, key, missing] = ["cert", "key", "missing"].map(|name| ours.path(name));
    for (cert, key, reason) in [
        (&cert, &theirs.path("key"), "the key is not that of the first certificate"),
        (&key, &key, "there is no certificate"),
        (&cert, &cert, "there is no private key"),
        (&missing, &key, "cannot read the --tls-cert file"),
    ] {
        let line = port.manager_line(&format!("--tls-cert '{cert}' --tls-key '{key}'"));
        Process::start(&line).finish().exits(2).logs(reason);
    }
    Process::start(&port.manager_line(&format!("--tls-cert '{cert}'"))).finish().exits(2);
    run(&port.client(&format!("status --tls-ca '{key}'"))).exits(2).logs("there is no certificate");
}
