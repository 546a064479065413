//! The reader on well-formed, malformed and damaged text.

use cuf_ptx::{Operand, Statement, Type, parse};

const SAMPLE: &str = r#"// A comment
.version 7.8
.target sm_90a, debug
.address_size 64
.extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);
.global .align 4 .b8 table[2][3] = {{1, 2, 3}, {0x4, 010, -1}};
.extern .shared .align 16 .b8 dynamic[];
.visible .entry k(
    .param .u8 flag, .param .align 16 .b8 z[16], .param .f32 a, .param .u64 .ptr .global .align 1 x
) .maxntid 16, 4 .minnctapersm 2 .explicitcluster .reqnctapercluster 2, 1, 1
{
    .reg .b32 %r<4>, t; /* two
    lines */
    .loc 1 7 3, function_name $L__info_string0+4, inlined_at 1 20 5
$L__BB0_1:
    @!%p1 ld.global.L1::no_allocate.v2.f32 {%f1, _}, [%rd1+-8];
    { shfl.sync.up.b32 %r1|%p2, %r2, 0f3F800000, -1.5e+1, -1; }
}
.file 1 "src" "caf\303\251.cuf"
.section .debug_str { $L__info_string0: .b8 95,0 }
"#;

#[test]
fn reads_the_header_variables_and_signatures() {
    let module = parse(SAMPLE).unwrap();
    assert_eq!((module.version.to_string().as_str(), module.sm(), module.address_size), ("7.8", Some(90), 64));
    assert_eq!(std::path::Path::new(&module.files[&1]), std::path::Path::new("src/café.cuf"));
    assert_eq!(module.variables[0].initialiser, [1, 2, 3, 4, 8, -1].map(Operand::Int));
    assert_eq!((module.variables[1].is_extern, module.variables[1].size()), (true, 0));
    assert_eq!(module.entries().count(), 1);
    let k = module.entry("k").unwrap();
    assert_eq!((k.parameter_offsets(), k.parameter_bytes()), (vec![0, 16, 32, 40], 48));
    assert_eq!((k.parameters[3].ty, k.parameters[3].is_pointer), (Type::U64, true));
    assert_eq!((k.directives.maxntid, k.directives.reqnctapercluster), (Some([16, 4, 1]), Some([2, 1, 1])));
}

#[test]
fn reads_operands() {
    let module = parse(SAMPLE).unwrap();
    let body = module.entry("k").unwrap().body.as_ref().unwrap();
    let (Statement::Instruction(load), Statement::Instruction(shuffle)) = (&body[4], &body[6]) else { panic!() };
    assert_eq!((load.line, load.opcode.as_str()), (16, "ld.global.L1::no_allocate.v2.f32"));
    assert_eq!(load.guard, Some(Operand::Not("%p1".into())));
    assert_eq!(load.operands[1], Operand::Address(vec![Operand::Offset("%rd1".into(), -8)]));
    assert_eq!(shuffle.operands[0], Operand::Pair("%r1".into(), "%p2".into()));
    assert_eq!(
        shuffle.operands[2..],
        [Operand::F32(1f32.to_bits()), Operand::F64((-15f64).to_bits()), Operand::Int(-1)]
    );
}

#[test]
fn errors_give_the_line() {
    let deep = format!(".global .b8 a[] = {}", "{".repeat(100_000));
    for (text, message) in [
        (".entry k() {\nadd.s32 a, b\n}", "line 4: expected `;`, found `}`"),
        (".entry k() {", "line 2: expected an instruction, found the end of the text"),
        (".entry k(.param .i32 n) {}", "line 2: expected a type or a name, found `.i32`"),
        (".global .align 0 .b8 a;", "line 2: an alignment of 0 is not a power of two"),
        (".global .b8 a[1] = {1, 2};", "line 2: `a` has 1 elements but 2 initial values"),
        (".global .b8 a[99999999][99999999];", "line 2: `a` has more than 274877906944 elements"),
        (&deep, "line 2: brackets are nested more than 16 deep"),
    ] {
        assert_eq!(parse(&format!(".version 7.0 .target sm_80\n{text}")).unwrap_err().to_string(), message);
    }
    assert_eq!(parse("module m").unwrap_err().to_string(), "line 1: expected `.version`, found `module`");
}

#[test]
fn damaged_text_is_read_or_refused_at_one_of_its_lines() {
    for at in 0..SAMPLE.len() {
        let (before, after) = (&SAMPLE[..at], &SAMPLE[at + 1..]);
        let replaced = ["", "\"", "é", "{", ".", "0", "\\"].map(|damage| format!("{before}{damage}{after}"));
        for text in replaced.iter().map(String::as_str).chain([before]) {
            if let Err(error) = parse(text) {
                assert!((1..=text.lines().count() + 1).contains(&(error.line as usize)), "{error}");
            }
        }
    }
}
