//! Gateways that prove their names to each other, with certificates that are made here.

use crate::process::Process;
use crate::rig::{Computer, assert_crosses, endpoint};
use serde_json::json;
use std::path::Path;

const NEW_CERTIFICATE: &str = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";

fn authority() -> Computer {
    let authority = Computer::new("authority");
    let line = format!("{NEW_CERTIFICATE} -subj /CN=authority -keyout ca.key -out ca.pem");
    Process::start(authority.command("openssl", &line)).succeeds();
    authority
}

/// A computer with a certificate from `issuer`, and a `tls.json5` that believes those from `trusted`.
fn certified(name: &str, common_name: &str, issuer: &Path, trusted: &Path) -> Computer {
    let (computer, issuer) = (Computer::new(name), issuer.display());
    let line = format!(
        "{NEW_CERTIFICATE} -subj /CN={common_name} -keyout own.key -out own.pem -CA {issuer}/ca.pem -CAkey {issuer}/ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    );
    Process::start(computer.command("openssl", &line)).succeeds();
    let tls = json!({
        "root_ca_certificate": trusted.join("ca.pem"),
        "enable_mtls": true,
        "listen_private_key": "own.key",
        "listen_certificate": "own.pem",
        "connect_private_key": "own.key",
        "connect_certificate": "own.pem",
    });
    computer.write("tls.json5", &json!({"transport": {"link": {"tls": tls}}}).to_string());
    computer
}

#[test]
fn topics_cross_tls_only_between_holders_of_a_trusted_certificate() {
    let (authorities, at) = ([authority(), authority()], endpoint().replace("tcp", "tls"));
    let [ours, theirs] = authorities.each_ref().map(|authority| authority.folder.path());
    let ground = certified("ground", "ground", ours, ours);
    let gateway = ground.gateway(&format!("--config tls.json5 --listen {at} --import *"));
    let line = format!("--config tls.json5 --connect {at} --export *");

    let stranger = certified("stranger", "stranger", theirs, ours);
    let _refused = stranger.gateway(&line);
    gateway.stderr.await_text("invalid peer certificate");
    certified("wary", "wary", ours, theirs).gateway(&line).stderr.await_text("invalid peer certificate");

    let rover = certified("rover", "rover", ours, ours);
    let _accepted = rover.gateway(&line);
    assert_crosses(&mut rover.advertise("state"), &mut ground.subscribe("rover/state"), 1);
    assert_eq!(ground.links().len(), 1);
}

#[test]
fn the_manuals_access_control_ties_a_name_to_a_certificate() {
    let (authority, at) = (authority(), endpoint().replace("tcp", "tls"));
    let ours = authority.folder.path();
    let rover = certified("rover", "rover", ours, ours);
    let block = include_str!("../../../../docs/zenoh.md").split_once("```json5\naccess_control").unwrap().1;
    let tls = std::fs::read_to_string(rover.folder.path().join("tls.json5")).unwrap();
    rover.write("tls.json5", &format!("{{access_control{}{}", block.split_once("```").unwrap().0, &tls[1..]));
    let _gateway = rover.gateway(&format!("--config tls.json5 --listen {at} --accept ground/motor"));
    let line = format!("--config tls.json5 --connect {at} --send motor");

    // Were its name believed, it would be the namesake of the real one, which could then not link.
    let impostor = certified("ground", "guest", ours, ours);
    let unheard = impostor.gateway(&line);
    unheard.stderr.await_text("serving");
    let ground = certified("ground", "ground", ours, ours);
    let _heard = ground.gateway(&line);
    let (command, mut motor) = (impostor.advertise("rover/motor"), rover.subscribe("motor"));
    assert_crosses(&mut ground.advertise("rover/motor"), &mut motor, 1);
    assert_eq!((command.demand().subscribers, rover.links().len()), (0, 1));
}

#[test]
fn a_private_key_in_the_configuration_stays_out_of_the_log() {
    const KEY: &str = "c2VjcmV0c2VjcmV0";
    let (rover, at) = (Computer::new("rover"), endpoint().replace("tcp", "tls"));
    let tls = json!({"enable_mtls": true, "connect_private_key_base64": KEY, "connect_certificate_base64": "AAAA"});
    rover.write("tls.json5", &json!({"transport": {"link": {"tls": tls}}}).to_string());
    let gateway = rover.gateway(&format!("--config tls.json5 --connect {at}"));
    gateway.stderr.await_text("No private key found");
    assert!(!gateway.stderr.text().contains(KEY));
}
