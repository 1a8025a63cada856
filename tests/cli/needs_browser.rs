//! The report in a real browser: Debian's `chromium`, headless, driven over a pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Finished, manyply};

const STUDY: &str = r#"
version = 1
name = "<script>console.error('ran')</script>"
runs = 2
hash = "4MiB"

[[experiment]]
name = "<img src=missing.png>"
work = [
    { game = "connect4", position = "44", name = "=1+1", depths = [8, 10] },
    { game = "checkers", depths = [6], plies = 3 },
]
series = [
    { mode = "threads", cores = [2, 48, 64], name = "<script>" },
    { mode = "flat", machines = [1, 40], cores = [1], switches = ["no-table", "no-share-bounds"] },
    { mode = "hybrid", machines = [2, 8], cores = [4] },
]
"#;

/// Finds the charts, and every text in one that leaves it or touches another.
const INSPECTION: &str = r#"(() => {
    document.querySelectorAll("details").forEach(details => details.open = true);
    const faults = [];
    for (const svg of document.querySelectorAll("figure svg")) {
        const frame = svg.getBoundingClientRect();
        const texts = [...svg.querySelectorAll("text")]
            .map(text => [text.textContent.trim(), text.getBoundingClientRect()])
            .filter(([text]) => text);
        texts.forEach(([text, a], index) => {
            if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
                faults.push(`${text} leaves its chart`);
            for (const [other, b] of texts.slice(0, index))
                if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
                    faults.push(`${text} touches ${other}`);
        });
    }
    const drawn = svg => svg.getBoundingClientRect().height > 50 && svg.querySelectorAll("*").length > 10;
    return {
        charts: [...document.querySelectorAll("figure svg")].filter(drawn).map(svg => svg.parentNode.ariaLabel),
        faults,
        heading: document.querySelector("h1")?.textContent,
        injected: document.querySelectorAll("script, img").length,
    };
})()"#;

/// Speaks the DevTools protocol, whose messages each end with a zero byte.
struct Browser {
    process: Child,
    messages: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    events: Vec<Value>,
}

/// What opening a page did.
struct Visit {
    requests: Vec<String>,
    complaints: Vec<Value>,
    page: Value,
}

impl Browser {
    fn start(profile: &Path) -> Self {
        // It talks on the descriptors 3 and 4. No name resolves, so its own services reach nothing.
        let script = "exec chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
            --remote-debugging-pipe --disable-background-networking --no-proxy-server \
            --host-resolver-rules='MAP * ~NOTFOUND' --window-size=1280,1000 \
            --user-data-dir=\"$0\" 3<&0 4>&1 </dev/null >/dev/null 2>&1";
        let mut command = Command::new("sh");
        command.args(["-c", script]).arg(profile).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let messages = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, messages, session: Value::Null, calls: 0, events: Vec::new() };

        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.messages.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "chromium did not answer; is it installed?");
        serde_json::from_slice(&bytes).unwrap()
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        let pipe = self.process.stdin.as_mut().unwrap();
        pipe.write_all(format!("{call}\0").as_bytes()).expect("chromium runs");
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn visit(&mut self, file: &Path) -> Visit {
        self.events.clear();
        let address = format!("file://{}", file.display());
        self.call("Page.navigate", json!({"url": address}));
        let evaluate = |expression| json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let loaded = "new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())";
        self.call("Runtime.evaluate", evaluate(loaded));
        let page = self.call("Runtime.evaluate", evaluate(INSPECTION))["result"]["value"].take();

        let of = |method: &'static str| {
            self.events.iter().filter(move |event| event["method"] == method)
        };
        let requests = of("Network.requestWillBeSent")
            .map(|event| event["params"]["request"]["url"].as_str().unwrap());
        let complaints = ["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"];
        Visit {
            requests: requests
                .filter(|&url| url != address && url != "data:,")
                .map(str::to_owned)
                .collect(),
            complaints: complaints.into_iter().flat_map(of).cloned().collect(),
            page,
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It exits once its pipe is closed.
        drop(self.process.stdin.take());
        let _ = std::io::copy(&mut self.messages, &mut std::io::sink());
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_shows_its_charts_with_no_error_and_no_request() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("study.toml"), STUDY).unwrap();
    Finished::of(manyply("compare --study study.toml --report report.html").current_dir(&folder))
        .exits(0);
    let mut browser = Browser::start(&path("profile"));

    // A page with each fault shows that they would be seen.
    let faulty =
        "<img src=missing.png><figure><svg><text y=20>a</text><text y=22>b</text></svg></figure>";
    fs::write(path("faulty.html"), faulty).unwrap();
    let Visit { requests, complaints, page } = browser.visit(&path("faulty.html"));
    assert!(requests.len() == 1 && !complaints.is_empty(), "{requests:?} {complaints:?}");
    assert_eq!((&page["faults"], &page["injected"]), (&json!(["b touches a"]), &json!(1)));

    let Visit { requests, complaints, page } = browser.visit(&path("report.html"));
    assert!(requests.is_empty() && complaints.is_empty(), "{requests:?} {complaints:?}");
    assert_eq!((&page["faults"], &page["injected"]), (&json!([]), &json!(0)));
    assert_eq!(page["heading"], "<script>console.error('ran')</script>");
    let charts = page["charts"].as_array().unwrap();
    let kinds = [
        "Speed-up: connect4, =1+1",
        "Efficiency",
        "Relative speed-up of each game: <script>",
        "Time by depth",
        "Time of each move",
        "Nodes: ",
        "Peak memory",
        "Gantt",
        "Messages",
        "Computation against communication",
    ];
    for kind in kinds {
        let found = charts.iter().any(|chart| chart.as_str().unwrap().starts_with(kind));
        assert!(found, "no {kind:?} among {charts:#?}");
    }
}
