//! `merge-urb-writes`

use shaderkiln::Passes;

use super::script::{check_rows, intel};

fn check(stage: &str, rows: &[(&str, &str)]) {
    check_rows(stage, &intel(Passes::MERGE_URB_WRITES), rows);
}

#[test]
fn writes_join_by_pairs_of_slots() {
    let rows = [
        ("write 0.y; write 0.w", "0/0A"),
        ("write 4.xy; write 4.yz", "4/07"),
        ("write 5.xyzw; write 4.x", "4/F1"),
        ("write 4.xyzw; write 5.xyzw; write 6.xyzw", "4/FF; 6/0F"),
        ("write 4.xyzw; write 6.xyzw", ""),
        ("write i.xyzw; write i+1.xyzw", "1*i+0/FF"),
        ("write 2*i|1.x; write 2*i.x", "2*i+0/11"),
        ("write i|1.x; write i.y", ""),
        ("write 4.xyzw; write 5.xyzwXYZW; write 7.xyzw", "4/FF; 6/FF"),
        ("write 4.x; write i.y; write 5.x", "1*i+0/02; 4/11"),
        ("write 4.x; write 4.xyzwXYZW; write 4.y", "4/FF"),
        ("write 2047.X; write 2047.Y", "2048/03"),
        ("write 4.x; read 9.x; write 5.x", "read 9/01; 4/11"),
        ("write 4.x; read 4.x; write 5.x", "4/11"),
        ("write 4.x; read 4.xy; write 5.x", "read 4/02; 4/11"),
        ("write 4.x; %k = and %i, 1; write k.x; write 5.x", "1*i+0/01; 4/11"),
    ];
    check("vertex", &rows);
}

#[test]
fn no_channel_is_delayed_past_what_may_touch_or_see_it() {
    let ray = "query_initialize @query, @scene, 0, 255, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 9.0";
    let rows = [
        "write 4.x; write i.x; write 5.x",
        "write 4.x; write 4.?; write 4.y",
        "write 4.x; read i.x; write 5.x",
        "write 4.x; read 4.?; write 5.x",
        "write 4.x; barrier control; write 5.x",
        "write 4.x; barrier output; write 5.x",
    ];
    check("tessellation_control", &rows.map(|script| (script, "")));
    check("geometry", &[("write 4.x; emit_vertex; write 5.x; emit_vertex", "")]);
    check("geometry", &[("write 4.x; end_primitive; write 5.x; emit_vertex", "")]);
    let call = format!("{ray}; write 4.x; %more = query_proceed bool @query; write 5.x");
    check("vertex", &[(&call, "4/01; traverse; 5/01")]);
}

#[test]
fn a_group_stays_open_across_flow_that_leaves_it_alone() {
    let rows = [
        ("write 4.x; if; write 9.x; end; write 5.x", "branch; 9/01; 4/11"),
        ("write 4.x; loop; read 9.x; end; write 5.x", "branch; read 9/01; 4/11"),
        ("write 4.x; if; read 4.x; end; write 5.x", "branch; 4/11"),
        ("write 4.x; if; write 4.x; end; write 5.x", ""),
        ("if; write 4.x; else; write 4.y; end; write 5.x", ""),
        ("write 4.x; loop; read 4.x; write 4.x; end; write 5.x", ""),
        ("loop; write 4.x; break; write 5.x; end", ""),
    ];
    check("vertex", &rows);
}
