//! Each report in full, and the nearest correct code, which must draw none.

use cuf_sim::{Device, Label, Launch};

/// Runs `body` as lines 1, 2, ... of `k.cuf`, and returns the report or "". `out` is 256 zeroed bytes of a larger
/// allocation, `s` is 256 shared bytes, `t` and `b` are the thread and the block, and `own` is `s + 4 * t`.
fn report(blocks: u32, threads: u32, body: &[&str]) -> String {
    let lines: String = body.iter().zip(1..).map(|(line, number)| format!(".loc 1 {number} 1\n{line}\n")).collect();
    let text = format!(
        r#".version 7.8 .target sm_90 .address_size 64 .file 1 "k.cuf" .shared .align 8 .b8 m$k$s$0[256];
        .entry k(.param .u64 parameter) {{ .reg .b32 t, b, x, own; .reg .b64 out, a; .reg .pred p, first, block0;
        .local .align 4 .b8 depot[16];
        ld.param.u64 out, [parameter]; mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; mov.u32 own, m$k$s$0;
        mad.lo.u32 own, t, 4, own; setp.eq.u32 first, t, 0; setp.eq.u32 block0, b, 0;
        {lines} }}"#
    );
    let mut device = Device::new();
    let address = device.allocate(512).unwrap();
    let launch = Launch {
        grid: [blocks, 1, 1],
        block: [threads, 1, 1],
        parameters: &address.to_le_bytes(),
        labels: &[Label { name: "out", address, bytes: 256 }],
        first_index: 1,
        ..Launch::default()
    };
    let kernel = device.load(&text).and_then(|module| module.kernel("k"));
    let [once, again] = [(); 2].map(|()| {
        device.bytes(address, 512).unwrap().fill(0);
        kernel
            .clone()
            .and_then(|kernel| device.launch(&kernel, &launch))
            .map_or_else(|e| e.to_string(), |()| String::new())
    });
    assert_eq!(once, again, "a report must repeat exactly, and leave the device as it was");
    once
}

fn summary(blocks: u32, threads: u32, body: &[&str]) -> String {
    report(blocks, threads, body).lines().next().unwrap_or_default().into()
}

#[test]
fn race_in_a_block() {
    let body =
        |between| ["st.shared.u32 [own], t;", between, "@first ld.shared.u32 x, [own+4]; @first st.u32 [out], x;"];
    assert_eq!(
        report(1, 64, &body("")),
        "race on shared `s` (4 bytes at offset 4)
  k.cuf:3: thread (1, 1, 1) of block (1, 1, 1) reads it
  k.cuf:1: thread (2, 1, 1) of block (1, 1, 1) writes it
  help: put a barrier between the two, make both atomic, or give each thread its own element"
    );
    assert_eq!(report(1, 64, &body("bar.sync 0;")), "");
    assert_eq!(report(1, 64, &body("bar.warp.sync -1;")), "");
    let across_warps =
        ["st.shared.u32 [own], t; bar.warp.sync -1;", "@first ld.shared.u32 x, [own+128]; @first st.u32 [out], x;"];
    assert_eq!(summary(1, 64, &across_warps), "race on shared `s` (4 bytes at offset 128)");
}

#[test]
fn race_between_blocks() {
    assert_eq!(
        report(2, 1, &["@block0 atom.global.add.u32 x, [out+8], 1; bar.sync 0;", "@!block0 st.global.u8 [out+9], 7;"]),
        "race on `out` (1 byte at offset 9)
  k.cuf:1: thread (1, 1, 1) of block (1, 1, 1) atomically updates it
  k.cuf:2: thread (1, 1, 1) of block (2, 1, 1) writes it
  help: a block barrier does not order different blocks: use atomics, a grid barrier, or two launches"
    );
    assert_eq!(
        report(
            4,
            64,
            &[
                "cvt.u64.u32 a, t; add.u64 a, a, out; mad.lo.u32 x, b, 64, 0; cvt.u64.u32 out, x;",
                "add.u64 a, a, out; st.u8 [a], 1;"
            ]
        ),
        ""
    );
    assert_eq!(report(2, 64, &["st.u32 [out], 1;"]), "", "equal values");
    assert_eq!(
        summary(2, 1, &["st.u32 [out], b;"]),
        "race on `out` (4 bytes at offset 0)",
        "though the first changes nothing"
    );
}

#[test]
fn a_flag_orders_blocks_only_after_a_wide_enough_fence() {
    let message = |signal| {
        let wait = "WAIT: ld.volatile.u32 x, [out]; setp.eq.u32 p, x, 0; @p bra WAIT;";
        summary(
            2,
            1,
            &["@block0 bra WAIT; st.u32 [out+4], 5;", signal, "ret;", wait, "ld.u32 x, [out+4]; st.u32 [out+8], x;"],
        )
    };
    for signal in
        ["membar.gl; st.volatile.u32 [out], 1;", "st.release.gpu.u32 [out], 1;", "red.release.sys.add.u32 [out], 1;"]
    {
        assert_eq!(message(signal), "");
    }
    for signal in [
        "st.volatile.u32 [out], 1;",
        "membar.cta; st.volatile.u32 [out], 1;",
        "membar.gl; st.u32 [out+4], 6; red.add.u32 [out], 1;",
    ] {
        assert_eq!(message(signal), "race on `out` (4 bytes at offset 4)");
    }
}

#[test]
fn bad_addresses() {
    assert_eq!(
        report(1, 1, &["st.global.u64 [out+256], 1;"]),
        "access outside `out`, which has 256 bytes
  k.cuf:1: thread (1, 1, 1) of block (1, 1, 1) writes 8 bytes at offset 256
  help: check the index, and the size of the array that the launch was given"
    );
    assert_eq!(
        report(1, 1, &["ld.global.v2.u32 {x, t}, [out+4];"]),
        "misaligned access to `out`
  k.cuf:1: thread (1, 1, 1) of block (1, 1, 1) reads 8 bytes at offset 4
  help: an address must be a multiple of the size of the access"
    );
    for (line, expected) in [
        ("ld.u32 x, [out+-4];", "access outside `out`, which has 256 bytes"),
        ("st.shared.u32 [own+4], t;", "access outside shared `s`, which has 256 bytes"),
        ("st.local.u32 [depot+16], t;", "access outside local memory, which has 16 bytes"),
        ("st.u32 [0], t;", "access outside all device memory"),
        ("cvta.local.u64 a, depot; red.add.u32 [a], 1;", "atomic operation on local memory"),
        ("cvta.shared.u64 a, m$k$s$0; st.global.u32 [a], 1;", "access to shared `s` as if it were global memory"),
    ] {
        assert_eq!(summary(1, 64, &[line]), expected);
    }
}

#[test]
fn unwritten_memory() {
    assert_eq!(
        report(1, 32, &["st.shared.u32 [own], t; bar.sync 0;", "ld.shared.u32 x, [own+4]; st.local.u32 [depot], x;"]),
        "read of shared `s` where nothing has written
  k.cuf:2: thread (32, 1, 1) of block (1, 1, 1) reads 4 bytes at offset 128
  help: shared and local variables start with no value: assign to each element before reading it"
    );
    let stale = ["@first st.local.u32 [depot], 1; ld.local.u32 x, [depot]; st.shared.u32 [own], x;"];
    assert_eq!(summary(1, 2, &stale), "read of local memory where nothing has written");
    let copy = "ld.local.u32 x, [depot]; st.local.u32 [depot+4], x; ld.local.u32 x, [depot+4];";
    assert_eq!(report(1, 1, &[copy, "and.b32 x, x, b; st.u32 [out], x;"]), "", "its bits make no difference");
    let decides = "setp.lt.s32 p, x, 0; @p ret;";
    assert_eq!(summary(1, 1, &[copy, decides]), "read of local memory where nothing has written");
    assert_eq!(summary(1, 1, &["red.shared.add.u32 [own], 1;"]), "read of shared `s` where nothing has written");
}

#[test]
fn a_load_ahead_of_its_condition_counts_only_where_its_value_is_chosen() {
    let chosen_if = |predicate| {
        let choose = format!("add.u32 x, s, 1; selp.u32 b, x, 0, {predicate}; st.local.u32 [depot], b;");
        let read = "{ .reg .b32 s; ld.shared.u32 s, [m$k$s$0];";
        report(1, 2, &["@first st.shared.u32 [own], 5;", read, &choose, "}"])
    };
    assert_eq!(chosen_if("first"), "");
    let skipped = [
        "@first st.shared.u32 [own], 5; @!first bra JOIN; ld.shared.u32 x, [m$k$s$0];",
        "JOIN: selp.u32 b, x, 0, block0; st.local.u32 [depot], b;",
    ];
    assert_eq!(report(1, 2, &skipped), "");
    assert!(chosen_if("block0").contains("k.cuf:2: thread (2, 1, 1) of block (1, 1, 1) reads it"));
}

#[test]
fn barriers() {
    assert_eq!(
        report(1, 64, &["@first bar.sync 0;", "@!first bar.sync 0;"]),
        "threads of one block wait at different barriers
  k.cuf:1: thread (1, 1, 1) of block (1, 1, 1) waits at this barrier
  k.cuf:2: thread (2, 1, 1) of block (1, 1, 1) waits at this barrier, with 62 other threads
  help: all threads of a block that have not returned must reach the same barrier: move it out of the branch"
    );
    assert_eq!(report(1, 96, &["setp.ge.u32 p, t, 40; @p exit;", "bar.sync 0; bar.warp.sync -1; bar.sync 0;"]), "");
    assert_eq!(
        report(1, 2, &["bar.warp.sync 1;"]),
        "a thread is missing from the mask of its own warp operation
  k.cuf:1: thread (2, 1, 1) of block (1, 1, 1) gives the mask 0x00000001
  help: the mask must name exactly the lanes that take part"
    );
}

#[test]
fn deadlock() {
    let lock = ["SPIN: atom.cas.b32 x, [out], 0, 1; setp.ne.u32 p, x, 0; @p bra SPIN;", "bar.sync 0;"];
    assert_eq!(
        report(1, 3, &lock),
        "deadlock
  k.cuf:2: thread (1, 1, 1) of block (1, 1, 1) waits at this barrier
  k.cuf:1: thread (2, 1, 1) of block (1, 1, 1) loops here, with 1 other thread
  help: every thread waits for something that no thread will do: check the barriers, masks and locks at these lines"
    );
    assert_eq!(summary(1, 32, &["@first bar.sync 0;", "bar.warp.sync -1;"]), "deadlock");
    assert_eq!(summary(1, 1, &["FOREVER: bra FOREVER;"]), "deadlock");
    let counting = ["W: add.u32 b, b, 1; ld.volatile.u32 x, [out]; setp.eq.u32 p, x, 0; @p bra W;"];
    assert_eq!(summary(1, 1, &counting), "deadlock");
    let all_arrive =
        ["red.add.u32 [out], 1; mov.u32 b, %nctaid.x;", "W: ld.volatile.u32 x, [out]; setp.ne.u32 p, x, b; @p bra W;"];
    assert_eq!(report(500, 1, &all_arrive), "");
    assert!(report(5000, 1, &all_arrive).ends_with("launch no more blocks than are resident at once"));
    assert_eq!(
        report(1, 1, &["mov.u32 x, 0; L: add.u32 x, x, 1; setp.lt.u32 p, x, 1000000; @p bra L;"]),
        "",
        "a long loop"
    );
}

#[test]
fn traps_and_what_the_simulator_lacks() {
    assert_eq!(
        report(1, 1, &[".loc 1 30 2, function_name f, inlined_at 1 1 1\ntrap;"]),
        "the kernel trapped
  k.cuf:30, called from k.cuf:1: thread (1, 1, 1) of block (1, 1, 1) stops the launch
  help: look at the condition that leads to this line"
    );
    assert_eq!(report(1, 1, &["cp.async.wait_all;"]), "PTX line 7: the simulator does not support `cp.async.wait_all`");
    assert_eq!(report(1, 1, &["add.relu.s32 x, t, t;"]), "PTX line 7: the simulator does not support `add.relu.s32`");
    assert_eq!(report(1, 1025, &[]), "the block [1025, 1, 1] is not between [1, 1, 1] and [1024, 1024, 64]");
}
