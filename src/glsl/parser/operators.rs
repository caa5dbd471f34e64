//! The types that operators take and give, and their code.

use super::Parser;
use super::expressions::{Frame, Obstacle, Operand, Traits, Waiting};
use crate::error::{Error, Result};
use crate::glsl::code::{Code, Then};
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{ASSIGNMENT, Kind, Token};
use crate::glsl::qualifiers::Storage;
use crate::glsl::types::{Base, Contents, Ty};
use crate::glsl::unit::{Marks, require};
use crate::ir::{Op, VariableFlags};

/// An operand with more steps is not worked out where a condition would skip it.
const MOST_TRIVIAL_STEPS: u32 = 8;
const LACKS_OPERATOR: &str = "this version lacks the operator";
const UNSUITED: &str = "the operator does not take these types";

/// The operation that `operator` is on components of `base`, and whether it takes them the other way round.
fn operation(operator: Kind, base: Base) -> (Op, bool) {
    let by_base = |[float, signed, unsigned]: [Op; 3]| {
        if base.is_float() {
            float
        } else if base.is_signed() {
            signed
        } else {
            unsigned
        }
    };
    let op = match operator {
        Kind::Plus => by_base([Op::FAdd, Op::IAdd, Op::IAdd]),
        Kind::Minus => by_base([Op::FSub, Op::ISub, Op::ISub]),
        Kind::Star => by_base([Op::FMul, Op::IMul, Op::IMul]),
        Kind::Slash => by_base([Op::FDiv, Op::SDiv, Op::UDiv]),
        Kind::Percent => by_base([Op::SRem, Op::SRem, Op::URem]),
        Kind::Less | Kind::Greater => by_base([Op::FLt, Op::SLt, Op::ULt]),
        Kind::LessEqual | Kind::GreaterEqual => by_base([Op::FLe, Op::SLe, Op::ULe]),
        Kind::ShiftLeft => Op::Shl,
        Kind::ShiftRight => by_base([Op::SShr, Op::SShr, Op::UShr]),
        Kind::Ampersand | Kind::And => Op::And,
        Kind::Bar | Kind::Or => Op::Or,
        _ => Op::Xor,
    };
    (op, matches!(operator, Kind::Greater | Kind::GreaterEqual))
}

impl Parser<'_, '_, '_, '_> {
    /// Checks that a value can be stored in `target`.
    pub(super) fn check_assignable(&mut self, target: &Operand) -> Result<()> {
        let Some(id) = target.variable else {
            return Err(self.unit.invalid(target.at, Subject::Nothing, "only a variable can be assigned to"));
        };
        let variable = &mut self.unit.variables[id];
        variable.marks |= Marks::WRITTEN;
        let (name, is_fixed) = (
            variable.name,
            variable.marks.contains(Marks::READ_ONLY) || target.flags.contains(VariableFlags::NON_WRITABLE),
        );
        if target.is_place
            && !is_fixed
            && target.obstacle == Obstacle::None
            && target.ty.is_numeric()
            && !self.unit.types.holds(self.unit.variables[id].ty, Contents::OPAQUE)
        {
            return Ok(());
        }
        let types = &self.unit.types;
        self.unit.focus(target.at, Subject::Name(name));
        let cause = match self.unit.variables[id].storage {
            Storage::Uniform => "a uniform cannot be assigned to",
            Storage::In => "an input cannot be assigned to",
            _ => "what is read-only cannot be assigned to",
        };
        require(target.is_place && !is_fixed && !types.holds(target.ty, Contents::OPAQUE | Contents::BLOCK), cause)?;
        require(
            target.obstacle != Obstacle::RepeatedComponent,
            "a swizzle that repeats a component cannot be assigned to",
        )?;
        require(target.obstacle == Obstacle::None, "a control shader writes only the vertex `gl_InvocationID`")?;
        require(!types.is_unsized(target.ty), "an array with no length cannot be used whole")?;
        if types.holds(self.unit.variables[id].ty, Contents::OPAQUE) {
            return Err(Error::unsupported("a change to a parameter that holds a sampler"));
        }
        Ok(())
    }

    pub(super) fn increment(&mut self, operator: Token, gives_old: bool) -> Result<()> {
        let target = *self.operands.top();
        self.unit.focus(operator.at, Subject::Unary(operator.kind, target.ty));
        require(target.ty.is_numeric() && target.ty.base() != Base::Bool, UNSUITED)?;
        self.load(&target, Then::Keep)?;
        self.check_assignable(&target)?;
        *self.operands.top() = Operand::value(target.ty, target.traits & Traits::SINGLE, target.start, target.at);
        self.emit(Code::Increment { is_down: operator.kind == Kind::Decrement, gives_old })
    }

    pub(super) fn prefix(&mut self, operator: Token) -> Result<()> {
        if matches!(operator.kind, Kind::Increment | Kind::Decrement) {
            return self.increment(operator, false);
        }
        self.load_top()?;
        let Operand { ty, traits, start, .. } = *self.operands.top();
        let (suits, code) = match operator.kind {
            Kind::Bang => (ty == Ty::BOOL, Code::Not),
            Kind::Tilde if !self.has(Feature::Integers) => return Err(self.fault_at(operator, LACKS_OPERATOR)),
            Kind::Tilde => (ty.base().is_integer(), Code::Not),
            Kind::Minus => (ty.base() != Base::Bool, Code::Negate),
            _ => (ty.base() != Base::Bool, Code::Nothing),
        };
        if !suits || !ty.is_numeric() {
            return Err(self.unit.invalid(operator.at, Subject::Unary(operator.kind, ty), UNSUITED));
        }
        *self.operands.top() = Operand::value(ty, traits, start, operator.at);
        self.emit(code)
    }

    /// The left operand is complete.
    pub(super) fn begin_binary(&mut self, operator: Token) -> Result<()> {
        let (left, precedence) = (*self.operands.top(), operator.kind.precedence());
        match operator.kind {
            _ if precedence == ASSIGNMENT => self.check_assignable(&left)?,
            Kind::Comma if self.drop_place(&left) => {}
            Kind::Comma => self.emit(Code::Drop)?,
            _ => self.load_top()?,
        }
        let mark = self.here();
        match operator.kind {
            Kind::Question => {
                self.check_condition(&left)?;
                self.operands.top().last = mark;
                self.emit(Code::Test(Ty::VOID, 0))?;
                return self.wait(Waiting::Question, 0, operator, mark);
            }
            // `a || b` is `a ? true : b`, and `a && b` is `a ? b : false`.
            Kind::Or => self.unit.code.extend_from_slice(&[
                Code::Test(Ty::BOOL, 2),
                Code::Literal(Base::Bool, 1),
                Code::Otherwise(None, 0),
            ])?,
            Kind::And => self.emit(Code::Test(Ty::BOOL, 0))?,
            _ => {}
        }
        self.wait(Waiting::Binary, precedence, operator, mark)
    }

    pub(super) fn end_binary(&mut self, Frame { token: operator, mark, .. }: Frame) -> Result<()> {
        if operator.kind == Kind::Comma { self.load_top_or_void() } else { self.load_top() }?;
        let (right, left) = (self.operands.pop_top(), *self.operands.top());
        let mut traits = left.traits & right.traits;
        let ty = match operator.kind {
            Kind::Comma => {
                traits -= if self.unit.dialect.version >= 430 || self.has(Feature::Es300) {
                    Traits::CONSTANT | Traits::SINGLE
                } else {
                    Traits::SINGLE
                };
                Some(right.ty)
            }
            Kind::And | Kind::Or | Kind::Xor if left.ty != Ty::BOOL || right.ty != Ty::BOOL => None,
            Kind::And | Kind::Or | Kind::Xor => {
                self.logic(operator.kind, &right, mark, &mut traits).map(|()| Some(Ty::BOOL))?
            }
            Kind::Equal | Kind::NotEqual => self.equality(operator.kind, &left, &right)?,
            kind if kind.precedence() == ASSIGNMENT => {
                traits &= Traits::SINGLE;
                self.assignment(operator, &left, &right)?
            }
            kind => {
                traits.set(
                    Traits::TRIVIAL,
                    traits.contains(Traits::TRIVIAL)
                        && (kind.precedence() < Kind::ShiftLeft.precedence() || traits.contains(Traits::CONSTANT)),
                );
                self.arithmetic(kind, &left, &right)?
            }
        };
        let ty = ty.ok_or_else(|| self.unsuited(operator, left.ty, right.ty))?;
        *self.operands.top() = Operand::value(ty, traits, left.start, left.at);
        Ok(())
    }

    #[cold]
    fn unsuited(&self, operator: Token, left: Ty, right: Ty) -> Error {
        use Kind::*;
        let is_number = |ty: Ty| ty.is_numeric() && ty.base() != Base::Bool;
        let cause = match operator.kind.without_assignment() {
            _ if !is_number(left) || !is_number(right) => UNSUITED,
            Percent | ShiftLeft | ShiftRight | Ampersand | Caret | Bar if !self.has(Feature::Integers) => {
                LACKS_OPERATOR
            }
            Plus | Minus | Star | Slash | Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual
                if self.common_base(left, right).is_none() =>
            {
                "this version converts neither operand"
            }
            _ => UNSUITED,
        };
        self.unit.invalid(operator.at, Subject::Binary(left, operator.kind, right), cause)
    }

    /// Whether an operand whose code ends at `end` may be worked out whatever the condition is.
    fn is_trivial(operand: &Operand, end: u32) -> bool {
        operand.traits.contains(Traits::TRIVIAL) && end - operand.start <= MOST_TRIVIAL_STEPS && operand.ty.is_vector()
    }

    fn logic(&mut self, operator: Kind, right: &Operand, mark: u32, traits: &mut Traits) -> Result<()> {
        if operator == Kind::Xor || Self::is_trivial(right, self.here()) {
            (mark..right.start).for_each(|step| self.unit.code[step] = Code::Nothing);
            return self.emit(Code::Arithmetic(operation(operator, Base::Bool).0, false, Ty::BOOL));
        }
        *traits -= Traits::TRIVIAL;
        if operator == Kind::Or {
            self.skip_to_here(mark + 2);
            return self.emit(Code::Join);
        }
        self.skip_to_here(mark);
        self.unit.code.extend_from_slice(&[Code::Otherwise(None, 2), Code::Literal(Base::Bool, 0), Code::Join])
    }

    /// The base that both convert to.
    fn common_base(&self, left: Ty, right: Ty) -> Option<Base> {
        if left.base() == right.base() {
            return Some(left.base());
        }
        let (both, wider) = (
            self.unit.dialect.conversions(left.base()) & self.unit.dialect.conversions(right.base()),
            left.base() > right.base(),
        );
        Some(if wider { left.base() } else { right.base() }).filter(|&base| both >> base as u8 & 1 != 0)
    }

    /// The type that both convert to.
    fn common_type(&self, left: Ty, right: Ty) -> Option<Ty> {
        if self.unit.types.are_same(left, right) {
            return Some(left);
        }
        let is_alike = left.is_numeric() && right.is_numeric() && left.with_base(right.base()) == right;
        self.common_base(left, right).filter(|_| is_alike).map(|base| left.with_base(base))
    }

    fn equality(&mut self, operator: Kind, left: &Operand, right: &Operand) -> Result<Option<Ty>> {
        let has_arrays = self.has(Feature::Glsl120);
        let Some(ty) =
            self.common_type(left.ty, right.ty).filter(|&ty| has_arrays || !self.unit.types.holds(ty, Contents::ARRAY))
        else {
            return Ok(None);
        };
        self.convert(left, ty, 1, UNSUITED).and_then(|()| self.convert(right, ty, 0, UNSUITED))?;
        self.emit(Code::Equal(operator == Kind::NotEqual)).map(|()| Some(Ty::BOOL))
    }

    /// Gives the type of the result, unless the operands do not suit the operator.
    fn arithmetic(&mut self, operator: Kind, left: &Operand, right: &Operand) -> Result<Option<Ty>> {
        let (a, b) = (left.ty, right.ty);
        let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
        let base = if is_shift { Some(a.base()).filter(|_| b.base().is_integer()) } else { self.common_base(a, b) };
        let Some(base) = base.filter(|&base| a.is_numeric() && b.is_numeric() && base != Base::Bool) else {
            return Ok(None);
        };
        let (a, b) = (a.with_base(base), b.with_base(base));
        let whole = if a.is_scalar() && !is_shift { Some(b) } else { (a == b || b.is_scalar()).then_some(a) };
        let is_product = operator == Kind::Star && !a.is_scalar() && !b.is_scalar() && (a.is_matrix() || b.is_matrix());
        let result = match operator {
            _ if is_product && a.is_vector() => (a.rows() == b.rows()).then_some(Ty::vector(base, b.columns())),
            _ if is_product => (a.columns() == b.rows()).then_some(Ty::matrix(base, b.columns(), a.rows())),
            Kind::Plus | Kind::Minus | Kind::Star | Kind::Slash => whole,
            Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => {
                (a.is_scalar() && b.is_scalar()).then_some(Ty::BOOL)
            }
            _ => whole.filter(|_| base.is_integer() && self.has(Feature::Integers)),
        };
        let Some(ty) = result else { return Ok(None) };
        self.convert_to_base(left, base, 1)?;
        self.convert_to_base(right, if is_shift { Base::Int } else { base }, 0)?;
        let (op, is_swapped) = operation(operator, base);
        self.emit(if is_product { Code::Product(ty) } else { Code::Arithmetic(op, is_swapped, ty) }).map(|()| result)
    }

    fn assignment(&mut self, operator: Token, target: &Operand, value: &Operand) -> Result<Option<Ty>> {
        if operator.kind == Kind::Assign {
            if !self.has(Feature::Glsl120) && self.unit.types.array(target.ty).is_some() {
                return Err(self.fault_at(operator, "an array as a value needs GLSL 1.20"));
            }
            self.convert(value, target.ty, 0, "the value has another type")?;
        } else {
            self.load(target, Then::Keep)?;
            self.emit(Code::LoadUnder)?;
            if self.arithmetic(operator.kind.without_assignment(), target, value)? != Some(target.ty) {
                return Ok(None);
            }
        }
        self.assign(target.variable, value).map(|()| Some(target.ty))
    }

    /// Stores a loaded `value` in the place under it. An aggregate that was loaded by the last step is copied instead.
    pub(super) fn assign(&mut self, target: Option<u16>, value: &Operand) -> Result<()> {
        let is_copied = !value.ty.is_numeric() && value.variable.is_some() && self.unit.code.top().undo_load();
        if let (true, Some(target), Some(source)) = (is_copied, target, value.variable) {
            self.unit.variables[target].marks |= Marks::COPIED;
            self.unit.variables[source].marks |= Marks::COPIED;
        }
        self.emit(if is_copied { Code::Copy(true) } else { Code::Assign })
    }

    pub(super) fn end_conditional(&mut self, Frame { token, mark: otherwise, .. }: Frame) -> Result<()> {
        self.load_top_or_void()?;
        let (second, first, condition) = (self.operands.pop_top(), self.operands.pop_top(), *self.operands.top());
        self.unit.focus(token.at, Subject::Binary(first.ty, Kind::Colon, second.ty));
        let ty = self.common_type(first.ty, second.ty).ok_or(Error::invalid("the two results have different types"))?;
        require(
            self.has(Feature::Glsl120) || self.unit.types.array(ty).is_none(),
            "an array as a value needs GLSL 1.20",
        )?;
        let (test, mut traits) = (condition.last, condition.traits & first.traits & second.traits);
        let is_trivial = Self::is_trivial(&first, otherwise) && Self::is_trivial(&second, self.here());
        self.convert(&second, ty, 0, UNSUITED)?;
        if is_trivial {
            (self.unit.code[test], self.unit.code[otherwise]) = (Code::Nothing, Code::Nothing);
            self.convert(&first, ty, 1, UNSUITED)?;
        } else {
            traits -= Traits::TRIVIAL;
            self.unit.code[test] = Code::Test(ty, otherwise - test);
            let base = (first.ty.is_numeric() && first.ty != ty).then(|| ty.base());
            self.unit.code[otherwise] = Code::Otherwise(base, self.here() - otherwise);
        }
        *self.operands.top() = Operand::value(ty, traits, condition.start, condition.at);
        self.emit(if is_trivial { Code::Select } else { Code::Join })
    }
}
