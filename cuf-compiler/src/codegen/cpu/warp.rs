//! Warp operations. A kernel that has one runs in gangs that are whole warps.

use cuf_abi::limits::WARP;

use crate::codegen::emit::{Emitter, Reg, define, int};
use crate::ir::{Shuffle, Type, Value, Warp};

pub fn operation(emitter: &mut Emitter, operation: Warp) -> Option<Reg> {
    Some(match operation {
        Warp::Sync { .. } => return None,
        Warp::ActiveMask => {
            let mask = emitter.mask();
            emitter.bits(&mask)
        }
        Warp::Ballot { mask, predicate } => {
            let predicate = emitter.vector(predicate);
            let voters = emitter.active(&predicate);
            let votes = emitter.bits(&voters);
            among(emitter, votes, mask)
        }
        Warp::MatchAny { mask, value } => {
            let value = emitter.vector(value);
            let matches = build(emitter, Type::I32, |emitter, lane| {
                let own = emitter.extract(&value, lane);
                let own = emitter.splat(&own);
                let equal = emitter.compare("eq", &value, &own);
                let equal = emitter.active(&equal);
                emitter.bits(&equal)
            });
            among(emitter, matches, mask)
        }
        Warp::Shuffle { mode, value, lane, width } => {
            let [value, lane, width] = [value, lane, width].map(|value| emitter.vector(value));
            let sources = shuffle_sources(emitter, mode, lane.ty.ramp(1), &lane, &width);
            // LLVM makes one permutation of this once it knows the sources.
            build(emitter, value.ty.element, |emitter, lane| {
                let source = emitter.extract(&sources, lane);
                emitter.extract(&value, &source)
            })
        }
    })
}

/// Those of the lanes that are in the mask.
fn among(emitter: &mut Emitter, lanes: Reg, mask: Value) -> Reg {
    let mask = emitter.lanes_if_varying(mask);
    if lanes.ty == mask.ty {
        return emitter.op("and", &lanes, &mask);
    }
    let [lanes, mask] = [&lanes, &mask].map(|value| emitter.splat(value));
    emitter.op("and", &lanes, &mask)
}

fn build(emitter: &mut Emitter, ty: Type, element: impl Fn(&mut Emitter, &Reg) -> Reg) -> Reg {
    (0..WARP).map(int).fold(emitter.wide(ty).constant(0), |vector, lane| {
        let element = element(emitter, &lane);
        define!(emitter, vector.ty, "insertelement {vector}, {element}, {lane}")
    })
}

/// The lane that each lane reads, as PTX's `shfl` picks it.
pub fn shuffle_sources(emitter: &mut Emitter, mode: Shuffle, own: Reg, operand: &Reg, width: &Reg) -> Reg {
    let last = i64::from(WARP) - 1;
    let operand = emitter.op_constant("and", operand, last);
    let segment_bits = emitter.op("sub", &own.ty.constant(WARP.into()), width);
    let segment_bits = emitter.op_constant("and", &segment_bits, last);
    let lane_bits = emitter.op_constant("xor", &segment_bits, last);
    let lowest = emitter.op("and", &own, &segment_bits);
    let highest = emitter.op("or", &lowest, &lane_bits);
    let source = match mode {
        Shuffle::Up => emitter.op("sub", &own, &operand),
        Shuffle::Down => emitter.op("add", &own, &operand),
        Shuffle::Xor => emitter.op("xor", &own, &operand),
        Shuffle::Index => {
            let within = emitter.op("and", &operand, &lane_bits);
            emitter.op("or", &lowest, &within)
        }
    };
    let (predicate, bound) = if mode == Shuffle::Up { ("sge", lowest) } else { ("sle", highest) };
    let is_inside = emitter.compare(predicate, &source, &bound);
    emitter.select(&is_inside, &source, &own)
}
