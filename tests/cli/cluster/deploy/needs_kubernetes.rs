//! The manifests, in a dry run on a real API server that has no nodes.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use super::super::rig::{Port, Process, patiently};
use super::{command, deployed, finish};
use crate::support::{Finished, column, manyply};

struct ApiServer {
    _daemons: [Process; 2],
    folder: TempDir,
    ports: [Port; 3],
}

impl ApiServer {
    fn start() -> Self {
        let (folder, ports) = (TempDir::new().unwrap(), [(); 3].map(|()| Port::reserve()));
        let run = |line: &str| finish(&mut command(folder.path(), line)).exits(0).stdout;
        run("openssl genrsa -out accounts.key 2048");
        let token = run("openssl rand -hex 16");
        let user = format!("{},admin,1,system:masters\n", token.trim());
        fs::write(folder.path().join("users.csv"), user).unwrap();
        let [store, peers] = [1, 2].map(|index| format!("http://{}", ports[index].address()));
        let daemons = [
            format!(
                "etcd --data-dir=etcd --listen-client-urls={store} --advertise-client-urls={store} \
                 --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} \
                 --initial-cluster=default={peers}"
            ),
            format!(
                "kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --secure-port={} \
                 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=tls \
                 --token-auth-file=users.csv --authorization-mode=RBAC \
                 --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=test \
                 --service-account-key-file=accounts.key \
                 --service-account-signing-key-file=accounts.key",
                ports[0].number()
            ),
        ];
        let daemons = daemons.map(|line| Process::of(&mut command(folder.path(), &line)));
        daemons[1].await_log("Serving securely", 1);
        let server = Self { _daemons: daemons, folder, ports };
        assert!(
            patiently(|| server.kubectl("get --raw=/readyz").code.filter(|&code| code == 0))
                .is_some()
        );
        server
    }

    fn kubectl(&self, line: &str) -> Finished {
        let users = fs::read_to_string(self.folder.path().join("users.csv")).unwrap();
        let kubectl = format!(
            "kubectl --server=https://{} --certificate-authority=tls/apiserver.crt --token={} \
             --warnings-as-errors {line}",
            self.ports[0].address(),
            users.split(',').next().unwrap()
        );
        finish(&mut command(self.folder.path(), &kubectl))
    }
}

#[test]
#[ignore = "needs Kubernetes"]
fn the_api_server_accepts_the_manifests() {
    let server = ApiServer::start();
    let folder = server.folder.path();
    for file in ["kustomization.yaml", "manager.yaml", "worker.yaml"] {
        fs::copy(deployed("kubernetes").join(file), folder.join(file)).unwrap();
    }
    fs::write(folder.join("token"), "open-sesame\n").unwrap();
    server.kubectl("create namespace strict").exits(0);
    server.kubectl("label namespace strict pod-security.kubernetes.io/warn=restricted").exits(0);
    let apply = "apply --namespace=strict --kustomize=. --dry-run=server --validate=strict -o json";
    let list: Value = serde_json::from_str(&server.kubectl(apply).exits(0).stdout).unwrap();
    let objects = list["items"].as_array().unwrap();
    let kinds = ["Secret", "Service", "Deployment", "StatefulSet"];
    assert_eq!(column(objects, "kind"), Value::from_iter(kinds));

    // What the server cannot know: whether the objects fit each other, and the program.
    let [worker, manager] = [2, 3].map(|index| &objects[index]["spec"]["template"]);
    assert_eq!(objects[1]["spec"]["selector"], manager["metadata"]["labels"]);
    for pod in [worker, manager].map(|template| &template["spec"]) {
        assert_eq!(pod["volumes"][0]["secret"]["secretName"], objects[0]["metadata"]["name"]);
        let arguments = pod["containers"][0]["args"].as_array().unwrap();
        let arguments = arguments.iter().map(|word| word.as_str().unwrap());
        Finished::of(manyply("").args(arguments).arg("--help")).exits(0);
    }

    // The dry run can fail: for a misspelt field, and for a pod that may gain privileges.
    let manifest = fs::read_to_string(folder.join("manager.yaml")).unwrap();
    let faults = [
        ("livenessProbe", "livelinessProbe", "livelinessProbe"),
        ("Escalation: false", "Escalation: true", "PodSecurity"),
    ];
    for (right, wrong, complaint) in faults {
        fs::write(folder.join("manager.yaml"), manifest.replace(right, wrong)).unwrap();
        server.kubectl(apply).exits(1).logs(complaint);
    }
}
