//! Tokens to the syntax tree.

use crate::Error;
use crate::lexer::{self, Kind, Token};
use crate::tree::*;

type Result<T> = std::result::Result<T, Error>;

/// Brackets inside one operand or initialiser. Real code has three at most.
const MAX_NESTING: u32 = 16;
/// Far above any GPU's memory, and low enough that sums of sizes cannot overflow.
const MAX_ELEMENTS: u64 = 1 << 38;

/// Reads one PTX text.
///
/// # Errors
///
/// The first place where the text is not PTX.
pub fn parse(text: &str) -> Result<Module> {
    Parser { tokens: lexer::tokens(text)?, next: 0 }.module()
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn fail<T>(&self, message: String) -> Result<T> {
        Err(Error { line: self.peek().line, message })
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.peek() {
            Token { kind: Kind::End, .. } => self.fail(format!("expected {what}, found the end of the text")),
            Token { text, .. } => self.fail(format!("expected {what}, found `{text:.60}`")),
        }
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Result<&'a str> {
        if self.peek().kind == kind { Ok(self.advance().text) } else { self.expected(what) }
    }

    fn name(&mut self) -> Result<String> {
        self.take(Kind::Word, "a name").map(str::to_owned)
    }

    fn integer<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let Some(value) = integer(self.peek().text) else { return self.expected("an integer") };
        let Ok(value) = T::try_from(value) else { return self.expected("a smaller integer") };
        self.advance();
        Ok(value)
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list_until<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.peek().text == close { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn skip_past(&mut self, text: &str) -> Result<()> {
        while self.peek().text != text && self.advance().kind != Kind::End {}
        self.expect(text)
    }

    fn module(&mut self) -> Result<Module> {
        self.expect(".version")?;
        let version = self.peek().text.split_once('.').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let Some((major, minor)) = version else { return self.expected("a version such as 7.0") };
        self.advance();
        self.expect(".target")?;
        let target = self.separated(Self::name)?;
        let mut module = Module { version: Version { major, minor }, target, address_size: 32, ..Module::default() };
        while self.peek().kind != Kind::End {
            if self.eat(".address_size") {
                module.address_size = self.integer()?;
            } else if self.eat(".file") {
                module.files.insert(self.integer()?, self.file_path()?);
            } else if self.eat(".section") {
                self.skip_past("}")?;
            } else if self.eat(".pragma") || self.eat(".alias") {
                self.skip_past(";")?;
            } else {
                let is_extern = self.eat(".extern");
                while self.eat(".visible") || self.eat(".weak") || self.eat(".common") {}
                if matches!(self.peek().text, ".entry" | ".func") {
                    module.functions.push(self.function()?);
                } else {
                    module.variables.extend(self.declaration(is_extern)?);
                }
            }
        }
        Ok(module)
    }

    fn file_path(&mut self) -> Result<String> {
        let mut path = lexer::unquote(self.take(Kind::Text, "a path in quotes")?);
        if self.peek().kind == Kind::Text {
            let name = lexer::unquote(self.advance().text);
            path = std::path::Path::new(&path).join(name).display().to_string();
        }
        while self.eat(",") {
            self.integer::<u64>()?;
        }
        Ok(path)
    }

    fn function(&mut self) -> Result<Function> {
        let Token { text, line, .. } = self.advance();
        self.skip_attribute()?;
        let results = self.parameters()?;
        let name = self.name()?;
        let parameters = self.parameters()?;
        let directives = self.directives()?;
        let body = if self.eat(";") { None } else { Some(self.body()?) };
        Ok(Function { name, is_entry: text == ".entry", results, parameters, directives, body, line })
    }

    fn parameters(&mut self) -> Result<Vec<Variable>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.list_until(")", |parser| parser.variable_head(false).and_then(|head| parser.declarator(head)))
    }

    fn directives(&mut self) -> Result<Directives> {
        let mut directives = Directives::default();
        while self.peek().kind == Kind::Directive {
            match self.advance().text {
                ".maxntid" => directives.maxntid = Some(self.shape()?),
                ".reqntid" => directives.reqntid = Some(self.shape()?),
                ".reqnctapercluster" => directives.reqnctapercluster = Some(self.shape()?),
                ".minnctapersm" | ".maxnctapersm" => directives.minnctapersm = Some(self.integer()?),
                ".maxnreg" => directives.maxnreg = Some(self.integer()?),
                ".maxclusterrank" => directives.maxclusterrank = Some(self.integer()?),
                ".explicitcluster" => directives.explicitcluster = true,
                ".abi_preserve" | ".abi_preserve_control" => drop(self.integer::<u32>()?),
                ".pragma" => self.skip_past(";")?,
                ".noreturn" => {}
                _ => {
                    self.next -= 1;
                    return self.expected("a directive of a function, or its body");
                }
            }
        }
        Ok(directives)
    }

    fn shape(&mut self) -> Result<[u32; 3]> {
        match *self.separated(Self::integer)? {
            [x] => Ok([x, 1, 1]),
            [x, y] => Ok([x, y, 1]),
            [x, y, z] => Ok([x, y, z]),
            _ => self.fail("a shape has at most three dimensions".into()),
        }
    }

    fn skip_attribute(&mut self) -> Result<()> {
        if self.eat(".attribute") {
            self.skip_past(")")?;
            self.eat(")");
        }
        Ok(())
    }

    fn declaration(&mut self, is_extern: bool) -> Result<Vec<Variable>> {
        let head = self.variable_head(is_extern)?;
        let variables = self.separated(|parser| parser.declarator(head.clone()))?;
        self.expect(";")?;
        Ok(variables)
    }

    /// Everything before a variable's name.
    fn variable_head(&mut self, is_extern: bool) -> Result<Variable> {
        let Token { text, line, .. } = self.peek();
        let Some(space) = text.strip_prefix('.').and_then(Space::from_name) else {
            return self.expected("a declaration");
        };
        self.advance();
        let (mut ty, mut align, mut elements, mut is_pointer) = (None, None, 1u32, false);
        loop {
            self.skip_attribute()?;
            let Some(word) = self.peek().text.strip_prefix('.') else { break };
            self.advance();
            match word {
                "align" => {
                    let bytes: u32 = self.integer()?;
                    if !bytes.is_power_of_two() {
                        return self.fail(format!("an alignment of {bytes} is not a power of two"));
                    }
                    // After `.ptr` it describes the memory pointed to.
                    align = if is_pointer { align } else { Some(bytes) };
                }
                "v2" => elements = 2,
                "v4" => elements = 4,
                "v8" => elements = 8,
                "ptr" => is_pointer = true,
                _ if is_pointer && Space::from_name(word).is_some() => {}
                _ if ty.is_none() && Type::from_name(word).is_some() => ty = Type::from_name(word),
                _ => {
                    self.next -= 1;
                    return self.expected("a type or a name");
                }
            }
        }
        let Some(ty) = ty else { return self.expected("a type") };
        Ok(Variable {
            name: String::new(),
            space,
            ty,
            elements: elements.into(),
            is_array: false,
            is_pointer,
            is_extern,
            align: align.or((elements > 1).then(|| elements * ty.size())),
            family: None,
            initialiser: Vec::new(),
            line,
        })
    }

    fn declarator(&mut self, mut variable: Variable) -> Result<Variable> {
        variable.name = self.name()?;
        if self.eat("<") {
            variable.family = Some(self.integer()?);
            self.expect(">")?;
        }
        while self.eat("[") {
            let extent = if self.peek().text == "]" { 0 } else { self.integer()? };
            variable.elements = variable.elements.saturating_mul(extent);
            variable.is_array = true;
            if variable.elements > MAX_ELEMENTS {
                return self.fail(format!("`{}` has more than {MAX_ELEMENTS} elements", variable.name));
            }
            self.expect("]")?;
        }
        if self.eat("=") {
            flatten(self.operand(0)?, &mut variable.initialiser);
            let values = variable.initialiser.len() as u64;
            if variable.elements == 0 {
                variable.elements = values;
            } else if values > variable.elements {
                let Variable { name, elements, .. } = variable;
                return self.fail(format!("`{name}` has {elements} elements but {values} initial values"));
            }
        }
        Ok(variable)
    }

    fn body(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        let mut depth = 0usize;
        loop {
            if self.eat("{") {
                depth += 1;
                statements.push(Statement::Open);
            } else if self.eat("}") {
                let Some(outer) = depth.checked_sub(1) else { return Ok(statements) };
                depth = outer;
                statements.push(Statement::Close);
            } else if self.eat(".loc") {
                statements.push(self.loc()?);
            } else if self.eat(".pragma") {
                self.skip_past(";")?;
            } else if self.peek().kind == Kind::Directive {
                let is_extern = self.eat(".extern");
                statements.extend(self.declaration(is_extern)?.into_iter().map(Statement::Variable));
            } else if self.peek().kind == Kind::Word && self.tokens[self.next + 1].text == ":" {
                statements.extend(self.labelled()?);
            } else if !self.eat(";") {
                statements.push(Statement::Instruction(self.instruction()?));
            }
        }
    }

    fn labelled(&mut self) -> Result<Option<Statement>> {
        let name = self.name()?;
        self.expect(":")?;
        if self.eat(".branchtargets") {
            return Ok(Some(Statement::BranchTargets { name, labels: self.list_until(";", Self::name)? }));
        }
        if self.eat(".callprototype") || self.eat(".calltargets") {
            return self.skip_past(";").map(|()| None);
        }
        Ok(Some(Statement::Label(name)))
    }

    fn position(&mut self) -> Result<Position> {
        Ok(Position { file: self.integer()?, line: self.integer()?, column: self.integer()? })
    }

    fn loc(&mut self) -> Result<Statement> {
        let at = self.position()?;
        let mut inlined_at = None;
        while self.eat(",") {
            if self.eat("inlined_at") {
                inlined_at = Some(self.position()?);
            } else {
                self.expect("function_name")?;
                self.advance();
                self.offset()?;
            }
        }
        Ok(Statement::Loc { at, inlined_at })
    }

    fn instruction(&mut self) -> Result<Instruction> {
        let line = self.peek().line;
        let guard = match self.eat("@") {
            true if self.eat("!") => Some(Operand::Not(self.name()?)),
            true => Some(Operand::Name(self.name()?)),
            false => None,
        };
        let mut opcode = self.take(Kind::Word, "an instruction")?.to_owned();
        while self.peek().kind == Kind::Directive {
            opcode += self.advance().text;
        }
        let operands = self.list_until(";", |parser| parser.operand(0))?;
        Ok(Instruction { guard, opcode, operands, line })
    }

    fn operand(&mut self, depth: u32) -> Result<Operand> {
        if depth > MAX_NESTING {
            return self.fail(format!("brackets are nested more than {MAX_NESTING} deep"));
        }
        let inner = |parser: &mut Self| parser.operand(depth + 1);
        if self.eat("[") {
            self.list_until("]", inner).map(Operand::Address)
        } else if self.eat("{") {
            self.list_until("}", inner).map(Operand::Vector)
        } else if self.eat("(") {
            self.list_until(")", inner).map(Operand::List)
        } else if self.eat("!") {
            self.name().map(Operand::Not)
        } else if self.peek().kind == Kind::Word {
            self.named_operand()
        } else {
            match self.number()? {
                Operand::Int(mask) if self.eat("(") => {
                    let address = inner(self)?;
                    self.expect(")")?;
                    Ok(Operand::Byte(mask as u64, Box::new(address)))
                }
                number => Ok(number),
            }
        }
    }

    fn named_operand(&mut self) -> Result<Operand> {
        let name = self.name()?;
        if name == "generic" && self.eat("(") {
            let name = self.name()?;
            self.expect(")")?;
            return Ok(Operand::Generic(name, self.offset()?));
        }
        if self.eat("|") {
            return Ok(Operand::Pair(name, self.name()?));
        }
        Ok(match self.offset()? {
            0 => Operand::Name(name),
            offset => Operand::Offset(name, offset),
        })
    }

    /// `+8`, `-8`, `+-8` or nothing.
    fn offset(&mut self) -> Result<i64> {
        match (self.eat("+"), self.eat("-")) {
            (false, false) => Ok(0),
            (_, true) => Ok((self.integer::<u64>()? as i64).wrapping_neg()),
            (true, false) => Ok(self.integer::<u64>()? as i64),
        }
    }

    fn number(&mut self) -> Result<Operand> {
        let negative = self.eat("-");
        let Token { kind, text, .. } = self.peek();
        let sign = u64::from(negative) << 63;
        let number = match text.split_at_checked(2) {
            _ if kind != Kind::Number => None,
            Some(("0f" | "0F", bits)) => {
                u32::from_str_radix(bits, 16).ok().map(|bits| Operand::F32(bits ^ (sign >> 32) as u32))
            }
            Some(("0d" | "0D", bits)) => u64::from_str_radix(bits, 16).ok().map(|bits| Operand::F64(bits ^ sign)),
            _ => match integer(text) {
                Some(value) => Some(Operand::Int(if negative { value.wrapping_neg() } else { value } as i64)),
                None if text.contains(['.', 'e', 'E']) => {
                    text.parse().ok().map(|x: f64| Operand::F64(x.to_bits() ^ sign))
                }
                None => None,
            },
        };
        let Some(number) = number else { return self.expected("an operand") };
        self.advance();
        Ok(number)
    }
}

fn integer(text: &str) -> Option<u64> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ if text.starts_with('0') => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn flatten(operand: Operand, values: &mut Vec<Operand>) {
    match operand {
        Operand::Vector(items) => items.into_iter().for_each(|item| flatten(item, values)),
        value => values.push(value),
    }
}
