//! Branches, calls, barriers and warp operations.

use super::integer::combining;
use super::operands::Symbol;
use super::{Decoder, Modifiers, Problem, Result, SINK, Unsupported, ZERO, padded};
use crate::program::*;
use cuf_ptx::{Operand, Type};

impl<'a> Decoder<'a> {
    pub(super) fn jump(&mut self, test: Register, when: bool, label: &'a str) -> Result<()> {
        let Symbol::Label(statement) = self.lookup(label)? else { return Err(Unsupported) };
        self.body.jumps.push((self.program.steps.len(), statement));
        self.emit(Op::Branch { test, when, target: 0 });
        Ok(())
    }

    pub(super) fn control(&mut self, name: &str, modifiers: &mut Modifiers, operands: &'a [Operand]) -> Result<()> {
        modifiers.take("uni");
        modifiers.take_with(Type::from_name);
        let op = match (name, operands) {
            ("ret", []) => Op::Return,
            ("exit", []) => Op::Exit,
            ("trap" | "brkpt", []) => Op::Trap,
            ("nanosleep", [_]) => Op::Sleep,
            ("activemask", [to]) => Op::ActiveMask { to: self.destination(to)? },
            ("brx", [index, Operand::Name(list)]) if modifiers.take("idx") => {
                let Symbol::Labels(labels) = self.lookup(list)? else { return Err(Unsupported) };
                let index = self.value(index, Type::U32)?;
                for (label, number) in labels.iter().zip(0..) {
                    let number = self.constant(number);
                    let is_chosen = self.compute(|a, b, _| (a as u32 == b as u32).into(), &[index, number]);
                    self.jump(is_chosen, true, label)?;
                }
                Op::Trap
            }
            _ => return Err(Unsupported),
        };
        self.emit(op);
        Ok(())
    }

    pub(super) fn call(&mut self, modifiers: &mut Modifiers, operands: &'a [Operand]) -> Result<()> {
        modifiers.take("uni");
        let (results, name, arguments): (&[Operand], _, &[Operand]) = match operands {
            [Operand::List(results), Operand::Name(name), Operand::List(arguments)] => (results, name, arguments),
            [Operand::List(results), Operand::Name(name)] => (results, name, &[]),
            [Operand::Name(name), Operand::List(arguments)] => (&[], name, arguments),
            [Operand::Name(name)] => (&[], name, &[]),
            _ => return Err(Problem::Other("the simulator does not support calls through a pointer".into())),
        };
        let (results, arguments) = (self.slots(results)?, self.slots(arguments)?);
        let functions = &self.module.syntax().functions;
        let Some(callee) = functions.iter().find(|f| f.name == *name && !f.is_entry && f.body.is_some()) else {
            return self.call_driver(name, &arguments, &results);
        };
        if (callee.parameters.len(), callee.results.len()) != (arguments.len(), results.len()) {
            return Err(Problem::Other(format!("this call does not match the signature of `{name}`")));
        }
        let function = self.reached.iter().position(|known| known.name == *name).unwrap_or_else(|| {
            self.reached.push(callee);
            self.reached.len() - 1
        });
        self.emit(Op::Call(Box::new(Call { function, arguments, results })));
        Ok(())
    }

    fn slots(&mut self, operands: &'a [Operand]) -> Result<Box<[Slot]>> {
        let slot = |operand: &'a Operand| match operand {
            Operand::Name(name) if let Symbol::Local(slot, _) = self.lookup(name)? => Ok(slot),
            _ => Err(Unsupported),
        };
        operands.iter().map(slot).collect()
    }

    /// A call to a function that the driver provides.
    fn call_driver(&mut self, name: &str, arguments: &[Slot], results: &[Slot]) -> Result<()> {
        let op = match (name, arguments) {
            ("vprintf", &[format, values]) => {
                Op::Print { format: self.pointer_in(format), values: self.pointer_in(values) }
            }
            ("__assertfail", &[text, ..]) => Op::AssertionFailed { text: self.pointer_in(text) },
            _ => return Err(Problem::Other(format!("the simulator does not have the function `{name}`"))),
        };
        self.emit(op);
        for &result in results {
            let transfer = self.slot_transfer(result, Type::B32, ZERO);
            self.emit(Op::Store(transfer));
        }
        Ok(())
    }

    fn pointer_in(&mut self, slot: Slot) -> Register {
        let pointer = self.new_register(0);
        let transfer = self.slot_transfer(slot, Type::B64, pointer);
        self.emit(Op::Load(transfer));
        pointer
    }

    fn slot_transfer(&mut self, slot: Slot, ty: Type, value: Register) -> Box<Transfer> {
        let base = self.produce(|to| Op::LocalAddress { to, offset: slot.offset });
        let address = Address { space: Space::Argument, base, offset: 0 };
        Box::new(Transfer { address, ty, values: Box::new([value]), used: 0, is_strong: false })
    }

    /// `bar` and `barrier`.
    pub(super) fn barrier(&mut self, modifiers: &mut Modifiers, operands: &'a [Operand]) -> Result<()> {
        if modifiers.take("warp") {
            return self.warp("bar", modifiers, operands);
        }
        modifiers.take("aligned");
        if modifiers.take("cluster") {
            modifiers.take_any(&["release", "acquire", "relaxed"]);
            let arrives = modifiers.take_any(&["arrive", "wait"]).ok_or(Unsupported)? == "arrive";
            self.emit(if arrives { Op::ClusterArrive } else { Op::ClusterWait });
            return Ok(());
        }
        modifiers.take("cta");
        let kind = modifiers.take_any(&["sync", "arrive", "red"]).ok_or(Unsupported)?;
        let (reduction, operands) = match operands {
            [to, rest @ .., predicate] if kind == "red" => {
                modifiers.take_type()?;
                let formula: fn(u32, u32) -> u32 =
                    match modifiers.take_any(&["popc", "and", "or"]).ok_or(Unsupported)? {
                        "popc" => |count, _| count,
                        "and" => |count, threads| (count == threads).into(),
                        _ => |count, _| (count > 0).into(),
                    };
                let (predicate, to) = (self.value(predicate, Type::Pred)?, self.destination(to)?);
                (Some(Reduction { formula, predicate, to }), rest)
            }
            _ => (None, operands),
        };
        let (id, count) = match operands {
            [id] => (self.value(id, Type::U32)?, None),
            [id, count] => (self.value(id, Type::U32)?, Some(self.value(count, Type::U32)?)),
            _ => return Err(Unsupported),
        };
        self.emit(Op::Barrier(Box::new(Barrier { id, count, waits: kind != "arrive", reduction })));
        Ok(())
    }

    pub(super) fn warp(&mut self, name: &str, modifiers: &mut Modifiers, operands: &'a [Operand]) -> Result<()> {
        let ty = modifiers.take_with(Type::from_name).unwrap_or(Type::B32);
        let (true, [rest @ .., mask]) = (modifiers.take("sync"), operands) else { return Err(Unsupported) };
        let (to, from) = match rest {
            [to, from @ ..] => (self.destinations(to)?, from),
            [] => ([SINK; 2], rest),
        };
        let source_type = if name == "vote" { Type::Pred } else { ty };
        let mut values = from.iter().map(|value| self.value(value, source_type)).collect::<Result<Vec<_>>>()?;
        if name == "match" && ty.size() == 4 {
            values = vec![self.compute(|a, _, _| a & 0xFFFF_FFFF, &values)];
        }
        let kind = match (name, modifiers.take_with(Some).unwrap_or_default(), from.len()) {
            ("bar", "", 0) => WarpKind::Barrier,
            ("shfl", "up", 3) => WarpKind::Shuffle(Shuffle::Up),
            ("shfl", "down", 3) => WarpKind::Shuffle(Shuffle::Down),
            ("shfl", "bfly", 3) => WarpKind::Shuffle(Shuffle::Butterfly),
            ("shfl", "idx", 3) => WarpKind::Shuffle(Shuffle::Index),
            ("vote", "ballot", 1) => WarpKind::Vote(|ballot, _| ballot),
            ("vote", "all", 1) => WarpKind::Vote(|ballot, lanes| (ballot == lanes).into()),
            ("vote", "any", 1) => WarpKind::Vote(|ballot, _| (ballot != 0).into()),
            ("vote", "uni", 1) => WarpKind::Vote(|ballot, lanes| (ballot == 0 || ballot == lanes).into()),
            ("match", "any", 1) => WarpKind::MatchAny,
            ("match", "all", 1) => WarpKind::MatchAll,
            ("redux", operation, 1) => WarpKind::Reduce(combining(operation, ty)?),
            _ => return Err(Unsupported),
        };
        let mask = self.value(mask, Type::B32)?;
        self.emit(Op::Warp(Box::new(WarpOp { kind, mask, from: padded(&values), to })));
        Ok(())
    }
}
