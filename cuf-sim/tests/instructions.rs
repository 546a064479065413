//! Instructions and corner cases that ordinary C does not reach. The values follow the PTX ISA's definitions.

use cuf_sim::{Device, Launch};

/// The 32 bits that `code` leaves in `r`.
fn result(code: &str) -> u32 {
    let text = format!(
        ".version 8.0 .target sm_90 .address_size 64
         .entry k(.param .u64 out) {{ .reg .b32 r, s; .reg .b64 d; .reg .b16 h; .reg .pred p, q;
         {code}; ld.param.u64 d, [out]; st.global.u32 [d], r; }}"
    );
    let mut device = Device::new();
    let out = device.allocate(4).unwrap();
    let kernel = device.load(&text).unwrap().kernel("k").unwrap();
    device.launch(&kernel, &Launch { parameters: &out.to_le_bytes(), ..Launch::default() }).unwrap();
    u32::from_le_bytes(device.bytes(out, 4).unwrap().try_into().unwrap())
}

#[test]
fn each_gives_its_defined_value() {
    for (code, expected) in [
        ("shl.b32 r, 1, 32", 0),
        ("shr.s32 r, -8, 100", u32::MAX),
        ("shr.u32 r, -8, 32", 0),
        ("shf.l.clamp.b32 r, 1, 2, 99", 1),
        ("shf.r.wrap.b32 r, 0x10, 1, 36", 0x1000_0001),
        ("div.s32 r, 0x80000000, -1", 0x8000_0000),
        ("add.sat.s32 r, 0x7fffffff, 1", 0x7FFF_FFFF),
        ("mad.hi.s32 r, -2, 3, 5", 4),
        ("bfe.s32 r, 0xf0, 4, 4", u32::MAX),
        ("bfe.u32 r, -1, 28, 8", 0xF),
        ("bfi.b32 r, 0xab, -1, 4, 8", 0xFFFF_FABF),
        ("bfind.s32 r, -5", 2),
        ("szext.wrap.s32 r, 0x180, 40", 0xFFFF_FF80),
        ("szext.clamp.u32 r, -1, 40", u32::MAX),
        ("bmsk.clamp.b32 r, 4, 40", 0xFFFF_FFF0),
        ("prmt.b32 r, 0x80, 0x11, 0x4880", 0x11FF_FF80),
        ("lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x1e", 0x1E),
        ("fns.b32 r, 0xaaaaaaaa, 3, 2", 5),
        ("min.relu.s32 r, -4, 9", 0),
        ("add.u16x2 r, 0x1ffff, 0x10001", 0x2_0000),
        ("max.s16x2 r, 0xffff0005, 0x10002", 0x1_0005),
        ("sub.cc.u32 s, 0, 1; subc.u32 r, 5, 1", 3),
        ("mad.lo.cc.u32 s, -1, 1, 1; madc.hi.u32 r, -1, -1, 0", u32::MAX),
        ("setp.lt.and.s32 p|q, 2, 1, 1; selp.u32 r, 7, 8, q; @p mov.u32 r, 9", 7),
        ("set.ltu.f32.f32 r, 0f7FC00000, 1.0", 1f32.to_bits()),
        ("cvt.sat.s8.s32 r, -999", 0xFFFF_FF80),
        ("cvt.rzi.s32.f32 r, 0f7FC00000", 0),
        ("cvt.rzi.s32.f64 r, 0d7FF8000000000000", 0x8000_0000),
        ("cvt.rni.s32.f32 r, 2.5", 2),
        ("cvt.rp.f32.s32 r, 16777217", 16_777_218f32.to_bits()),
        ("cvt.rn.f16.f32 h, 1.5; fma.rn.f16 h, h, h, h; cvt.f32.f16 r, h", 3.75f32.to_bits()),
        ("min.f32 r, 0.0, 0f80000000", 0x8000_0000),
        ("max.f32 r, 0f7FC00000, 1.0", 1f32.to_bits()),
        ("mul.ftz.f32 r, 0f80800000, 0.5", 0x8000_0000),
        ("mov.b64 d, {1, 2}; mov.b64 {_, r}, d", 2),
        ("mov.u32 r, 1; T: .branchtargets A, B; brx.idx r, T; A: add.u32 r, r, 10; B: add.u32 r, r, 100", 101),
    ] {
        assert_eq!(result(code), expected, "{code}");
    }
}
