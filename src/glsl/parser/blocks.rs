//! Blocks of uniforms, of storage, and of inputs and outputs.

use super::Parser;
use super::layouts::MISPLACED;
use super::qualifiers::Qualifiers;
use super::scopes::{Meaning, TAKEN};
use crate::error::Result;
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::{Kind, Token};
use crate::glsl::qualifiers::{Given, INTERPOLATION, Layout, MEMORY, Number, Storage};
use crate::glsl::types::{Contents, Member, Sizing};
use crate::glsl::unit::{Marks, Variable, require};
use crate::glsl::words::Keyword;
use crate::ir::VariableFlags;

impl Parser<'_, '_, '_, '_> {
    /// The block's name is in hand.
    pub(super) fn block(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        let name = self.advance();
        self.advance();
        self.focus(name);
        let (storage, mut layout) = (self.storage(qualifiers)?, qualifiers.layout);
        self.check_block(storage, qualifiers, &mut layout)?;
        let first = self.members.len();
        while self.members.len() == first || !self.eat(Kind::CloseBrace) {
            self.block_members(storage, qualifiers, &layout)?;
        }
        let instance = if self.token.kind == Kind::Semicolon { None } else { Some(self.expect_name()?) };
        if self.unit.spelling(name) == b"gl_PerVertex" || self.unit.spelling(name) == b"gl_PerFragment" {
            self.focus(name);
            return self
                .redeclare_per_vertex(storage, first, instance, &layout)
                .and_then(|()| self.expect(Kind::Semicolon));
        }
        self.check_open_members(storage, first)?;
        let is_placed = |member: &Member| self.unit.layout(member.layout).has(Number::XfbOffset);
        if layout.has(Number::XfbOffset)
            && !self.members.tail(first).iter().skip_while(|it| !is_placed(it)).all(is_placed)
        {
            self.focus(name);
            return Err(crate::Error::unsupported(
                "a member without an `xfb_offset` after one that has it, in a block that has it,",
            ));
        }
        self.check_new_name(name)?;
        let entry = &mut self.unit.symbols[name.symbol];
        require(entry.blocks >> storage as u8 & 1 == 0 && entry.declaration == 0 && entry.function == 0, TAKEN)?;
        entry.blocks |= 1 << storage as u8;
        let block = self.end_members(name.symbol, first as u32, true)?;
        let ty = if instance.is_some() { self.declarator_type(block)? } else { block };
        self.focus(instance.unwrap_or(name));
        let (symbol, flags) = (instance.unwrap_or_default().symbol, qualifiers.flags);
        let mut variable = Variable { name: symbol, ty, storage, flags, at: name.at, ..Variable::default() };
        variable.marks.set(Marks::READ_ONLY, matches!(storage, Storage::In | Storage::Uniform));
        if storage.is_varying() {
            self.mark_per_vertex(&mut variable)?;
        }
        self.check_open_length(ty, storage)?;
        require(
            !storage.is_bound() || self.has(Feature::Bindings) || !self.unit.types.is_unsized(ty),
            "the array needs a length",
        )?;
        let members = self.unit.types.members(block);
        let located = members.iter().filter(|member| self.unit.layout(member.layout).has(Number::Location)).count();
        require(
            located == 0 || located == members.len() || layout.has(Number::Location),
            "a block with no location needs one on all members, or on none",
        )?;
        require(ty == block || !layout.given.contains(Given::PUSH_CONSTANT), "push constants cannot be an array")?;
        variable.layout = self.unit.add_layout(&layout)?;
        let id = self.unit.add_variable(variable)?;
        match instance {
            // It may have the block's own name.
            Some(instance) if instance.symbol == name.symbol => {
                let blocks = core::mem::take(&mut self.unit.symbols[name.symbol].blocks);
                self.declare(instance, Meaning::Variable(id))?;
                self.unit.symbols[name.symbol].blocks = blocks;
            }
            Some(instance) => self.declare(instance, Meaning::Variable(id))?,
            None => {
                let mut number = 0;
                while let Some(&Member { name: symbol, at, .. }) =
                    self.unit.types.members(block).get(usize::from(number))
                {
                    self.declare(Token::name(symbol, at), Meaning::Member(id, number))?;
                    number += 1;
                }
            }
        }
        self.expect(Kind::Semicolon)
    }

    fn check_block(&mut self, storage: Storage, qualifiers: &Qualifiers, layout: &mut Layout) -> Result<()> {
        use Number::*;
        let has_keyword =
            matches!(qualifiers.storage, Some(Keyword::In | Keyword::Out | Keyword::Uniform | Keyword::Buffer));
        require(self.is_global() && has_keyword, "a block is `in`, `out`, `uniform` or `buffer`, at global scope")?;
        require(qualifiers.precision == 0, "the type cannot have a precision")?;
        if storage.is_varying() {
            require(self.has(Feature::VaryingBlocks), "a block of inputs or outputs needs GLSL 1.50")?;
            require(!self.is_at_an_end(storage), "attributes and colour outputs cannot be in a block")?;
            require(!layout.has(Component) && !qualifiers.flags.intersects(MEMORY), MISPLACED)?;
            return self.check_varying_qualifiers(storage, qualifiers.flags, layout);
        }
        require(self.has(Feature::UniformBlocks) || storage == Storage::Buffer, "a block of uniforms needs GLSL 1.40")?;
        let is_pushed = layout.given.contains(Given::PUSH_CONSTANT) && storage == Storage::Uniform;
        let own = if is_pushed { Given::PUSH_CONSTANT } else { const { Given::of(&[Binding, Set]) } };
        require(
            (own | Given::PACKING | Given::MAJOR | const { Given::of(&[Align]) }).contains(layout.given)
                && layout.modes.is_empty(),
            MISPLACED,
        )?;
        let flags = if storage == Storage::Buffer { MEMORY } else { VariableFlags::empty() };
        require(flags.contains(qualifiers.flags) && !qualifiers.interpolate(), "it cannot have this qualifier")?;
        let is_tight = storage == Storage::Buffer || is_pushed;
        require(
            is_tight || self.has(Feature::ScalarLayout) || !layout.given.contains(Given::STD430),
            "a block of uniforms cannot be std430",
        )?;
        if !is_pushed {
            layout
                .inherit(if storage == Storage::Buffer { &self.defaults.buffer } else { &self.defaults.uniform }, &[]);
        }
        if !layout.given.intersects(Given::PACKING - Given::ANY_PACKING) {
            layout.given = (layout.given - Given::PACKING) | if is_tight { Given::STD430 } else { Given::STD140 };
        }
        Ok(())
    }

    /// Those of one declaration.
    fn block_members(&mut self, storage: Storage, outer: &Qualifiers, outer_layout: &Layout) -> Result<()> {
        use Number::*;
        let (start, own) = (self.token, &mut Qualifiers::default());
        self.qualifiers(own)?;
        let ty = self.plain_type()?;
        self.check_precision(ty, own, start.at)?;
        self.focus(self.token);
        require(
            own.storage.is_none_or(|_| own.storage == outer.storage) && !own.has(Keyword::Const),
            "a member has the storage of its block",
        )?;
        require(!self.unit.types.holds(ty, Contents::OPAQUE), "a block cannot hold a sampler, an image or a counter")?;
        let mut layout = own.layout;
        if storage.is_varying() {
            own.flags |= if own.interpolate() { outer.flags - INTERPOLATION } else { outer.flags };
            layout.inherit(outer_layout, &[XfbBuffer, Stream]);
            let agrees =
                [XfbBuffer, Stream].iter().all(|&number| layout.or_zero(number) == outer_layout.or_zero(number));
            require(agrees, "a member has the stream and the buffer of its block")?;
            self.check_varying(ty, storage, own, &mut layout)?;
        } else {
            let offset = if self.has(Feature::EnhancedLayouts) || self.has(Feature::Vulkan) {
                const { Given::of(&[Offset]) }
            } else {
                Given::empty()
            };
            require(
                (Given::MAJOR | offset | const { Given::of(&[Align]) }).contains(layout.given)
                    && layout.modes.is_empty(),
                MISPLACED,
            )?;
            let flags = if storage == Storage::Buffer { MEMORY } else { VariableFlags::empty() };
            require(flags.contains(own.flags) && !own.interpolate(), "it cannot have this qualifier")?;
            let align = layout.get(Align).or(outer_layout.get(Align));
            require(align.is_none_or(u32::is_power_of_two), "an alignment must be a power of two")?;
        }
        let layout = self.unit.add_layout(&layout)?;
        self.member_declarators(ty, Member { layout, flags: own.flags, ..Member::default() })
    }

    fn check_open_members(&mut self, storage: Storage, first: usize) -> Result<()> {
        for index in first..self.members.len() {
            let Member { name, ty, at, .. } = self.members[index];
            self.unit.focus(at, Subject::Name(name));
            if storage == Storage::Buffer && index + 1 == self.members.len() && self.unit.types.is_unsized(ty) {
                self.unit.types.entry(ty).sizing = Sizing::AtRunTime;
            }
            self.check_open_length(ty, Storage::Local)?;
        }
        Ok(())
    }
}
