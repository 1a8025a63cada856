//! `--device gpu`, on whatever adapter there is. With none, these tests fail.

use serde_json::json;

use crate::levels::{assert_sequential, run_study};
use crate::support::{Finished, answer, assert_fields, column, feed, manyply, run};

#[test]
#[ignore = "needs a Vulkan adapter"]
fn results_name_the_adapter_and_say_when_it_is_software() {
    let perft = "perft czech-draughts --depth 6 --divide";
    let found = answer(&format!("{perft} --device gpu --mapping piece --adapter LLVMpipe"));
    let expected = json!({"count": 36768, "device": "gpu", "mapping": "piece", "software": true});
    assert_fields(&found, expected);
    assert_eq!(found["moves"], answer(perft)["moves"]);

    let (name, options) = (found["adapter"].as_str().unwrap(), "--device gpu --adapter llvmpipe");
    run(&format!("{perft} {options}")).exits(0).prints(name).prints("a software adapter");
    feed(&format!("search connect4 --depth 2 --file - {options}"), "44\n").exits(0).logs(name);
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn a_search_gives_the_sequential_answer() {
    for game in ["czech-draughts", "checkers", "connect4"] {
        assert_sequential(&format!("{game} --board midgame --depth 5"), "--device gpu");
    }
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn each_way_to_have_no_gpu_gives_its_reason() {
    let perft = |options| manyply(&format!("perft --depth 7 --device gpu {options}"));
    let fails = |command: &mut _, message| drop(Finished::of(command).exits(1).logs(message));
    fails(&mut perft("chess"), "chess has no GPU kernel");
    fails(&mut perft("checkers:10x10"), "checkers:10x10 has no GPU kernel");
    fails(&mut perft("connect4 --mapping cell"), "use --mapping board");
    fails(&mut perft("connect4 --adapter 99"), "the adapters: 0: ");
    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "/dev/null"));
    fails(perft("connect4").envs(no_driver), "no adapter was found");
    for waits in ["0", "5"] {
        fails(perft("connect4").env("MANYPLY_LOSE_GPU_AFTER", waits), "the GPU was lost");
    }
}

#[test]
#[ignore = "needs a Vulkan adapter"]
fn the_study_runs_every_mapping_and_names_the_adapter() {
    let found = run_study(&["gpu"]).logs("the GPU rows ran on ").object();
    let rows = found["rows"].as_array().unwrap().iter().filter(|row| row["device"] == "gpu");
    assert_eq!(column(rows, "mapping"), json!(["board", "cell", "piece"].repeat(4)));
}
