// What version 0.1.0 documents, but for what CHANGELOG.md says has gone. `../rust_api.rs` has the macros.

functions! {
    #[const] Cached::bits[](a: &Cached) -> u8;
    Error::kind[](a: &Error) -> ErrorKind;
    Error::place[](a: &Error) -> Place;
    Error::room[](a: &Error) -> Option<(Buffer, usize)>;
    #[const] Passes::bits[](a: &Passes) -> u32;
    Source::of[](a: &[u8]) -> Source;
    arena::Arena::new['m](a: &'m mut [u8], b: Buffer) -> arena::Arena<'m>;
    arena::Arena::peak_bytes['m](a: &arena::Arena<'m>) -> usize;
    arena::Arena::scratch['this, 'm](a: &'this arena::Arena<'m>) -> arena::Scratch<'this>;
    cache::Cache::new['m](a: &'m mut [u8], b: [u8; 16]) -> Result<cache::Cache<'m>, Error>;
    cache::Cache::compile['m, 'p](a: &cache::Cache<'m>, b: &[u8], c: &'p mut [u8], d: &Options<'_>, e:
        &r600::Target<'_>) -> Result<r600::Program<'p>, Error>;
    cache::Cache::statistics['m](a: &cache::Cache<'m>) -> cache::Statistics;
    cache::Cache::save['m, 'o](a: &cache::Cache<'m>, b: &'o mut [u8]) -> Result<&'o mut [u8], Error>;
    cache::Cache::load['m](a: &cache::Cache<'m>, b: &[u8]) -> Result<usize, Error>;
    compile['m](a: &[u8], b: &'m mut [u8], c: &Options<'_>, d: &r600::Target<'_>) -> Result<r600::Program<'m>, Error>;
    compile_gx2[](a: [&[u8]; 2], b: &mut [u8], c: [&Options<'_>; 2], d: &r600::Target<'_>, e: r600::gx2::Form, f: &mut
        [u8]) -> Result<r600::gx2::Written, PairError>;
    compile_pair['m](a: [&[u8]; 2], b: &'m mut [u8], c: [&Options<'_>; 2], d: &r600::Target<'_>) -> Result<Pair<'m>,
        PairError>;
    compile_then['m, R](a: &[u8], b: &'m mut [u8], c: &Options<'_>, d: &r600::Target<'_>, e: impl
        FnOnce(r600::Program<'m>, &ir::Ir<'_>) -> R) -> Result<R, Error>;
    #[const] ir::Access::new[](a: ir::Space, b: u32, c: ir::MemoryFlags) -> ir::Access;
    #[const] ir::Access::bits[](a: ir::Access) -> u16;
    #[const] ir::Access::space[](a: ir::Access) -> ir::Space;
    #[const] ir::Access::alignment[](a: ir::Access) -> u32;
    #[const] ir::Access::flags[](a: ir::Access) -> ir::MemoryFlags;
    #[const] ir::AtomicOp::name[](a: ir::AtomicOp) -> &'static str;
    #[const] ir::Barrier::bits[](a: &ir::Barrier) -> u16;
    ir::Declaration::data['n](a: ir::Space, b: u32) -> ir::Declaration<'n>;
    ir::Declaration::varying['n](a: ir::Space, b: ir::Type, c: u32) -> ir::Declaration<'n>;
    ir::Declaration::opaque['n](a: ir::Resource, b: ir::Dim) -> ir::Declaration<'n>;
    ir::Declaration::bound_to['n](a: ir::Declaration<'n>, b: u32, c: u32) -> ir::Declaration<'n>;
    ir::Declaration::locations['n](a: &ir::Declaration<'n>) -> core::ops::Range<u32>;
    #[const] ir::Dim::name[](a: ir::Dim) -> &'static str;
    #[const] ir::Dim::coordinates[](a: ir::Dim) -> usize;
    #[const] ir::FastMath::bits[](a: &ir::FastMath) -> u8;
    #[const] ir::Header::new[](a: ir::Stage) -> ir::Header<'static>;
    #[const] ir::Instruction::new[](a: ir::Op, b: ir::Type) -> ir::Instruction;
    ir::Ir::view[R](a: &[u8], b: arena::Scratch<'_>, c: impl FnOnce(&ir::Ir<'_>) -> R) -> Result<R, Error>;
    ir::Ir::new['a](a: &'a arena::Arena<'a>, b: ir::Stage) -> Result<ir::Ir<'a>, Error>;
    ir::Ir::bytes['this, 'a](a: &'this ir::Ir<'a>) -> &'this [u8];
    ir::Ir::record_count['a](a: &ir::Ir<'a>) -> usize;
    ir::Ir::stage['a](a: &ir::Ir<'a>) -> ir::Stage;
    ir::Ir::level['a](a: &ir::Ir<'a>) -> ir::Level;
    ir::Ir::next['a](a: &ir::Ir<'a>, b: ir::Value) -> ir::Value;
    ir::Ir::prev['a](a: &ir::Ir<'a>, b: ir::Value) -> ir::Value;
    ir::Ir::between['this, 'a](a: &'this ir::Ir<'a>, b: ir::Value, c: ir::Value) -> impl Iterator<Item = ir::Value>;
    ir::Ir::globals['this, 'a](a: &'this ir::Ir<'a>) -> impl Iterator<Item = ir::Value>;
    ir::Ir::body['this, 'a](a: &'this ir::Ir<'a>) -> impl Iterator<Item = ir::Value>;
    ir::Ir::phis['this, 'a](a: &'this ir::Ir<'a>, b: ir::Value) -> impl Iterator<Item = ir::Value>;
    ir::Ir::operands['this, 'a](a: &'this ir::Ir<'a>, b: ir::Value) -> &'this [ir::Value];
    ir::Ir::operand['a](a: &ir::Ir<'a>, b: ir::Value, c: usize) -> ir::Value;
    ir::Ir::constant['a](a: &ir::Ir<'a>, b: ir::Value) -> Option<u64>;
    ir::Ir::root['a](a: &ir::Ir<'a>, b: ir::Value) -> ir::Value;
    ir::Ir::header['this](a: &'this ir::Ir<'_>) -> ir::Header<'this>;
    ir::Ir::declaration['this](a: &'this ir::Ir<'_>, b: ir::Value) -> ir::Declaration<'this>;
    ir::Ir::declarations['this](a: &'this ir::Ir<'_>) -> impl Iterator<Item = (ir::Value, ir::Declaration<'this>)>;
    ir::Ir::layout_parts['this](a: &'this ir::Ir<'_>, b: ir::Value) -> impl Iterator<Item = ir::Layout<'this>>;
    ir::Ir::value[](a: &ir::Ir<'_>, b: u32) -> Option<ir::Value>;
    ir::Ir::layout['this](a: &'this ir::Ir<'_>, b: ir::Value) -> Option<ir::Layout<'this>>;
    ir::Ir::name['this](a: &'this ir::Ir<'_>, b: ir::Value) -> &'this [u8];
    ir::Ir::open['a](a: &'a arena::Arena<'a>, b: usize, c: arena::Scratch<'_>) -> Result<ir::Ir<'a>, Error>;
    ir::Ir::verify['a](a: &ir::Ir<'a>, b: arena::Scratch<'_>, c: ir::Level) -> Result<(), Error>;
    ir::Layout::kind['i](a: &ir::Layout<'i>) -> ir::LayoutKind;
    ir::Layout::name['i](a: &ir::Layout<'i>) -> &'i [u8];
    ir::Layout::ty['i](a: &ir::Layout<'i>) -> ir::Type;
    ir::Layout::is_signed['i](a: &ir::Layout<'i>) -> bool;
    ir::Layout::is_row_major['i](a: &ir::Layout<'i>) -> bool;
    ir::Layout::count['i](a: &ir::Layout<'i>) -> u32;
    ir::Layout::offset['i](a: &ir::Layout<'i>) -> u32;
    ir::Layout::stride['i](a: &ir::Layout<'i>) -> u32;
    ir::Layout::child_count['i](a: &ir::Layout<'i>) -> u32;
    ir::Layout::children['this, 'i](a: &'this ir::Layout<'i>) -> impl Iterator<Item = ir::Layout<'i>>;
    #[const] ir::LayoutKind::name[](a: ir::LayoutKind) -> &'static str;
    #[const] ir::LoopHints::bits[](a: &ir::LoopHints) -> u8;
    #[const] ir::MemoryFlags::bits[](a: &ir::MemoryFlags) -> u8;
    #[const] ir::Modes::bits[](a: &ir::Modes) -> u32;
    #[const] ir::Op::name[](a: ir::Op) -> &'static str;
    ir::Record::op[](a: &ir::Record) -> ir::Op;
    ir::Record::ty[](a: &ir::Record) -> ir::Type;
    ir::Record::count[](a: &ir::Record) -> usize;
    ir::Record::flags[](a: &ir::Record) -> u8;
    ir::Record::has_immediate[](a: &ir::Record) -> bool;
    ir::Record::immediate[](a: &ir::Record) -> u16;
    ir::Record::bits[](a: &ir::Record) -> u64;
    ir::Record::math[](a: &ir::Record) -> ir::FastMath;
    ir::Record::access[](a: &ir::Record) -> ir::Access;
    ir::Record::traversal[](a: &ir::Record) -> ir::Op;
    #[const] ir::Resource::name[](a: ir::Resource) -> &'static str;
    ir::ShaderBuilder::new['b, 'a](a: &'b mut ir::Ir<'a>, b: &ir::Header<'_>, c: arena::Scratch<'b>) ->
        Result<ir::ShaderBuilder<'b, 'a>, Error>;
    ir::ShaderBuilder::declare['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: &ir::Declaration<'_>) -> ir::Value;
    ir::ShaderBuilder::constant['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Type, c: u64) -> ir::Value;
    ir::ShaderBuilder::add['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Instruction, c: &[ir::Value]) -> ir::Value;
    ir::ShaderBuilder::arithmetic['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Op, c: &[ir::Value]) -> ir::Value;
    ir::ShaderBuilder::extract['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Value, c: u16) -> ir::Value;
    ir::ShaderBuilder::load['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Type, c: ir::Value, d: ir::Value) ->
        ir::Value;
    ir::ShaderBuilder::store['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Value, c: ir::Value, d: ir::Value) -> ();
    ir::ShaderBuilder::local['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Type) -> ir::Local;
    ir::ShaderBuilder::read['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Local) -> ir::Value;
    ir::ShaderBuilder::write['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Local, c: ir::Value) -> ();
    ir::ShaderBuilder::begin_if['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Value) -> ();
    ir::ShaderBuilder::begin_else['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>) -> ();
    ir::ShaderBuilder::end_if['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>) -> ();
    ir::ShaderBuilder::begin_loop['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>) -> ();
    ir::ShaderBuilder::break_if['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>, b: ir::Value) -> ();
    ir::ShaderBuilder::end_loop['b, 'a](a: &mut ir::ShaderBuilder<'b, 'a>) -> ();
    ir::ShaderBuilder::finish['b, 'a](a: ir::ShaderBuilder<'b, 'a>) -> Result<(), Error>;
    #[const] ir::Space::name[](a: ir::Space) -> &'static str;
    #[const] ir::Space::is_read_only[](a: ir::Space) -> bool;
    #[const] ir::Space::is_region[](a: ir::Space) -> bool;
    #[const] ir::Stage::name[](a: ir::Stage) -> &'static str;
    #[const] ir::Stage::is_ray_tracing[](a: ir::Stage) -> bool;
    #[const] ir::Type::int[](a: u32) -> Option<ir::Type>;
    #[const] ir::Type::float[](a: u32) -> Option<ir::Type>;
    #[const] ir::Type::from_byte[](a: u8) -> ir::Type;
    #[const] ir::Type::to_byte[](a: ir::Type) -> u8;
    #[const] ir::Type::with_lanes[](a: ir::Type, b: usize) -> ir::Type;
    #[const] ir::Type::lanes[](a: ir::Type) -> usize;
    #[const] ir::Type::scalar[](a: ir::Type) -> ir::Type;
    #[const] ir::Type::is_float[](a: ir::Type) -> bool;
    #[const] ir::Type::is_int[](a: ir::Type) -> bool;
    #[const] ir::Type::bits[](a: ir::Type) -> u32;
    #[const] ir::Type::bytes[](a: ir::Type) -> u32;
    #[const] ir::Value::id[](a: ir::Value) -> u16;
    #[const] ir::Value::is_some[](a: ir::Value) -> bool;
    #[const] ir::VariableFlags::bits[](a: &ir::VariableFlags) -> u32;
    ir::text::Text::new['t](a: &'t ir::Ir<'t>, b: arena::Scratch<'t>) -> Result<ir::text::Text<'t>, Error>;
    ir::text::is_text[](a: &[u8]) -> bool;
    ir::text::parse['a](a: &[u8], b: &'a arena::Arena<'a>, c: arena::Scratch<'_>) -> Result<ir::Ir<'a>, Error>;
    #[const] memory_estimate[](a: usize) -> usize;
    passes::Messages::of[](a: &ir::Ir<'_>) -> passes::Messages;
    passes::Pass::named[](a: &str) -> Option<&'static passes::Pass>;
    passes::Report::rewrites[](a: &passes::Report, b: Passes) -> u32;
    passes::optimize[](a: &mut ir::Ir<'_>, b: arena::Scratch<'_>, c: &Options<'_>) -> Result<passes::Report, Error>;
    #[const] r600::Attribute::new[](a: u8, b: u8, c: u16, d: r600::Channels, e: r600::Number) -> r600::Attribute;
    #[const] r600::Bind::new[](a: u32, b: u32, c: r600::Slots) -> r600::Bind;
    #[const] r600::BindingKind::is_block[](a: r600::BindingKind) -> bool;
    #[const] r600::BindingKind::has_resource[](a: r600::BindingKind) -> bool;
    #[const] r600::BindingKind::has_sampler[](a: r600::BindingKind) -> bool;
    #[const] r600::BindingKind::is_storage[](a: r600::BindingKind) -> bool;
    r600::Chip::from_name[](a: &str) -> Option<r600::Chip>;
    #[const] r600::Chip::name[](a: r600::Chip) -> &'static str;
    #[const] r600::Chip::generation[](a: r600::Chip) -> r600::Generation;
    #[const] r600::Chip::wave_size[](a: r600::Chip) -> u32;
    #[const] r600::Generation::name[](a: r600::Generation) -> &'static str;
    #[const] r600::Generation::is_evergreen_or_later[](a: r600::Generation) -> bool;
    #[const] r600::Generation::lds_dwords[](a: r600::Generation) -> u32;
    r600::Program::stored_size['a](a: &r600::Program<'a>) -> usize;
    r600::Program::store['a, 'o](a: &r600::Program<'a>, b: &'o mut [u8]) -> Result<&'o mut [u8], Error>;
    r600::Program::load['a](a: &[u8], b: &'a mut [u8]) -> Result<r600::Program<'a>, Error>;
    #[const] r600::Rule::text[](a: r600::Rule) -> &'static str;
    #[const] r600::Rule::is_caution[](a: r600::Rule) -> bool;
    #[const] r600::Target::new[](a: r600::Chip) -> r600::Target<'static>;
    r600::check::check[](a: &[u32], b: r600::Chip, c: Option<&r600::registers::Registers>, d: impl
        FnMut(r600::Complaint)) -> ();
    r600::check::first_complaint[](a: &[u32], b: r600::Chip, c: Option<&r600::registers::Registers>) -> Result<(),
        r600::Complaint>;
    #[const] r600::clauses::Constant::new[](a: u8, b: u16) -> r600::clauses::Constant;
    r600::clauses::Nesting::stack_size[](a: r600::clauses::Nesting, b: r600::Chip) -> u32;
    r600::clauses::Nesting::needs_separate_push[](a: r600::clauses::Nesting, b: r600::Chip) -> bool;
    #[const] r600::clauses::Run::new[](a: r600::Chip) -> r600::clauses::Run;
    r600::clauses::form[](a: &r600::clauses::Run, b: &mut [u32], c: &[r600::clauses::Constant], d: &mut [u32]) ->
        Result<r600::clauses::Formed, Error>;
    r600::clauses::reform[](a: &[u32], b: r600::Chip, c: &mut [u8], d: &mut [u32]) -> Result<usize, Error>;
    r600::compile_ir['s](a: &ir::Ir<'_>, b: &r600::Target<'_>, c: &arena::Arena<'s>) -> Result<r600::Program<'s>,
        Error>;
    r600::decode::count[](a: &[u32], b: r600::Chip) -> Result<r600::decode::Counts, r600::Complaint>;
    r600::decode::disassemble[](a: &[u32], b: r600::Chip) -> r600::decode::Listing<'_>;
    r600::fetch_shader['o](a: &[r600::Attribute], b: &r600::registers::Registers, c: &'o mut [u32]) -> Result<&'o [u32],
        Error>;
    r600::gx2::Shader::for_each_entry['f](a: &r600::gx2::Shader<'f>, b: impl FnMut(&'f [u8], r600::gx2::Entry)) ->
        Result<(), Error>;
    r600::gx2::read[](a: &[u8]) -> Result<impl Iterator<Item = Result<r600::gx2::Shader<'_>, Error>>, Error>;
    r600::registers::PixelRegisters::inputs['this](a: &'this r600::registers::PixelRegisters) -> &'this [u32];
    r600::registers::PixelRegisters::cb_shader_control[](a: &r600::registers::PixelRegisters) -> u32;
    r600::registers::Register::fields[](a: r600::registers::Register) -> impl Iterator<Item = (&'static str, u32)>;
    r600::registers::Registers::new[](a: r600::Chip, b: r600::registers::StageRegisters) -> r600::registers::Registers;
    r600::registers::Registers::gprs[](a: &r600::registers::Registers) -> u32;
    r600::registers::Registers::stack_size[](a: &r600::registers::Registers) -> u32;
    r600::registers::Registers::lds_dwords[](a: &r600::registers::Registers) -> u32;
    r600::registers::Registers::for_each[](a: &r600::registers::Registers, b: impl FnMut(r600::registers::Register)) ->
        ();
    r600::registers::VertexRegisters::parameters[](a: &r600::registers::VertexRegisters) -> usize;
    r600::registers::VertexRegisters::semantic_clear[](a: &r600::registers::VertexRegisters) -> u32;
    #[const] r600::registers::Field::max[](a: r600::registers::Field) -> u32;
    #[const] r600::registers::Field::mask[](a: r600::registers::Field) -> u32;
    #[const] r600::registers::Field::get[](a: r600::registers::Field, b: u32) -> u32;
    #[const] r600::registers::Field::get_signed[](a: r600::registers::Field, b: u32) -> i32;
    #[const] r600::registers::Field::is_set[](a: r600::registers::Field, b: u32) -> bool;
    #[const] r600::registers::Field::put[](a: r600::registers::Field, b: u32) -> u32;
    #[const] r600::registers::Field::flag[](a: r600::registers::Field, b: bool) -> u32;
    #[const] r600::registers::Field::replace[](a: r600::registers::Field, b: u32, c: u32) -> u32;
    #[const] r600::registers::FieldByGeneration::on[](a: r600::registers::FieldByGeneration, b: r600::Generation) -> r600::registers::Field;
    #[const] r600::clauses::CfAluOp::name[](a: r600::clauses::CfAluOp) -> &'static str;
    #[const] r600::clauses::CfAluOp::exists[](a: r600::clauses::CfAluOp, b: r600::Generation) -> bool;
    #[const] r600::clauses::CfAluOp::number[](a: r600::clauses::CfAluOp, b: r600::Generation) -> u32;
    #[const] r600::clauses::CfAluOp::from_number[](a: u32, b: r600::Generation) -> Option<r600::clauses::CfAluOp>;
    spirv::read['a](a: &[u8], b: &'a arena::Arena<'a>, c: arena::Scratch<'_>, d: &Options<'_>) -> Result<ir::Ir<'a>,
        Error>;
    spirv::write[](a: &ir::Ir<'_>, b: arena::Scratch<'_>, c: &mut [u8]) -> Result<usize, Error>;
    with_ir[R](a: &[u8], b: &mut [u8], c: &Options<'_>, d: impl for<'a> FnOnce(&mut ir::Ir<'a>, &'a arena::Arena<'a>) ->
        Result<R, Error>) -> Result<R, Error>;
}

fields! {
    MemoryOptions { hot_zone: Cached, async_stack: Cached, sync_stack: Cached, software_stack: Cached,
        eight_dword_messages: bool, caches_partial_writes: bool, checked_bounds: bool }
    Options<'a> { entry: Option<&'a str>, specializations: &'a [Specialization], specialization_defaults: bool,
        strip_names: bool, strict_math: bool, profile: Profile, passes: Passes, unroll_budget: u32, memory:
        MemoryOptions }
    Pair<'a> { vertex: r600::Program<'a>, fragment: r600::Program<'a> }
    PairError { stage: ir::Stage, error: Error }
    Specialization { id: u32, bits: u64 }
    cache::Statistics { hits: usize, misses: usize, entries: usize, saved_bytes: usize }
    ir::Declaration<'a> { name: &'a [u8], space: ir::Space, resource: ir::Resource, dim: ir::Dim, ty: ir::Type, flags:
        ir::VariableFlags, bytes: u32, set: u32, binding: u32, location: u32, elements: u32, component: u8, index: u8,
        format: u8, stream: u8 }
    ir::Header<'a> { stage: ir::Stage, name: &'a [u8], modes: ir::Modes, workgroup_size: [u16; 3], output_vertices: u16,
        invocations: u16 }
    ir::Instruction { op: ir::Op, ty: ir::Type, flags: u8, immediate: u16 }
    ir::ShaderBuilder<'a, 'a> { math: ir::FastMath }
    passes::Messages { loads: u32, stores: u32, urb_writes: u32, region_stores: u32, l1_stores: u32 }
    passes::Pass { name: &'static str, flag: Passes, purpose: &'static str }
    r600::Attribute { location: u8, buffer: u8, offset: u16, channels: r600::Channels, number: r600::Number, swizzle:
        [r600::Select; 4], swap: r600::ByteSwap, divisor: Option<u32> }
    r600::Bind { set: u32, binding: u32, slots: r600::Slots }
    r600::Binding { set: u32, binding: u32, kind: r600::BindingKind, bank: u8, offset: u16, bytes: u32, resource: u8,
        sampler: u8, rat: u8, return_resource: u8, count: u8, is_used: bool, is_written: bool, has_returns: bool,
        variable: ir::Value }
    r600::Complaint { word: u32, rule: r600::Rule }
    r600::DriverValue { kind: r600::DriverValueKind, resource: u8, offset: u16 }
    r600::PipelineKey { colour_targets: Option<u8>, dual_source: bool, two_sided_colours: [Option<[u8; 2]>; 2],
        alpha_to_one: bool, robust_buffer_access: bool }
    r600::Program<'a> { code: &'a [u32], registers: r600::registers::Registers, bindings: &'a [r600::Binding], inputs:
        &'a [r600::Varying], outputs: &'a [r600::Varying], driver_values: &'a [r600::DriverValue], peak_bytes: usize }
    r600::Slots { bank: Option<u8>, offset: Option<u16>, resource: Option<u8>, sampler: Option<u8>, rat: Option<u8>,
        return_resource: Option<u8> }
    r600::Target<'a> { chip: r600::Chip, abi: r600::Abi, binds: &'a [r600::Bind], push_constants: r600::Slots,
        driver_values: r600::Slots, uniforms: r600::Uniforms, key: r600::PipelineKey, max_gprs: Option<u8>,
        forbid_scratch: bool, fragment_inputs: Option<&'a [r600::Varying]> }
    r600::Varying { location: u8, components: u8, slot: u8, semantic: u8, is_integer: bool }
    r600::clauses::Constant { index: u16, bank: u8, bank_index: u8 }
    r600::clauses::Formed { clauses: usize, marker_words: usize }
    r600::clauses::Nesting { loops: u16, ifs: u16 }
    r600::clauses::Run { chip: r600::Chip, address: u32, marker_address: u32, kind: r600::clauses::CfAluOp, nesting:
        r600::clauses::Nesting, clause_temporaries: u8, whole_quad: bool, kill_ends_clause: bool }
    r600::decode::Counts { dwords: u32, groups: u32, slots: u32, literal_dwords: u32, fetches: u32, cf: u32,
        alu_clauses: u32, fetch_clauses: u32, loops: u32 }
    r600::gx2::Shader<'a> { registers: r600::registers::Registers, code: &'a [u8] }
    r600::gx2::VariableType { 0: u32 }
    r600::gx2::Written { bytes: usize, vertex: usize, pixel: usize, peak_bytes: usize }
    r600::registers::ComputeRegisters { group_size: [u32; 3], lds_alloc: u32 }
    r600::registers::PixelRegisters { exports: u32, in_control_0: u32, in_control_1: u32, input_cntl: [u32; 32],
        input_z: u32, baryc_cntl: u32, cb_shader_mask: u32, db_shader_control: u32 }
    r600::registers::Register { name: &'static str, index: Option<u8>, value: u32 }
    r600::registers::Registers { chip: r600::Chip, resources: u32, resources_2: u32, scratch_dwords: u32, loop_const:
        u32, clause_temporaries: u8, constant_file: bool, stage: r600::registers::StageRegisters }
    r600::registers::VertexRegisters { out_config: u32, out_ids: [u8; 32], out_cntl: u32, semantics: [u8; 32] }
}

variants! {
    r600::clauses::CfAluOp { Plain, PushBefore, PopAfter, Pop2After, Extended, Continue, Break, ElseAfter }
    Buffer { Arena, Ir, Scratch, Output }
    ErrorKind { Invalid, Unsupported, Limit, NoRoom }
    Place { Whole, Word(_), Line(_), Value(_), Group(_) }
    Profile { Generic, Intel, R600 }
    Source { Spirv, BinaryIr, TextIr }
    ir::AtomicOp { Load, Exchange, CompareExchange, Add, UMin, UMax, SMin, SMax, And, Or, Xor }
    ir::Dim { D1, D2, D3, Cube, Rect, Buffer, Subpass }
    ir::LayoutKind { Vector, Matrix, Array, Struct }
    ir::Level { Input, Canonical }
    ir::Op { Nop, Forward, Const, Undef, Name, Variable, Entry, Block, Else, Merge, Loop, Exit, Phi, Jump, Branch,
        Return, FAdd, FSub, FMul, FDiv, FMin, FMax, FNeg, FAbs, Saturate, Floor, Ceil, Trunc, RoundEven, Fract, Rcp,
        Sqrt, Rsqrt, Exp2, Log2, Sin, Cos, Dot, FEq, FNe, FLt, FLe, IAdd, ISub, IMul, UMulHigh, SMulHigh, UDiv, SDiv,
        URem, SRem, UMin, UMax, SMin, SMax, And, Or, Xor, Not, Shl, UShr, SShr, BitCount, BitReverse, FindLsb, FindMsb,
        IEq, INe, ULt, ULe, SLt, SLe, FToS, FToU, SToF, UToF, FConvert, SConvert, UConvert, PackHalf, UnpackHalf,
        Bitcast, Pack64, Low32, High32, Select, Vector, Extract, Element, Load, Store, Atomic, BufferSize, Barrier,
        Sample, SampleLod, SampleGrad, Fetch, Gather, QueryLod, ImageSize, ImageLevels, ImageSamples, ImageLoad,
        ImageStore, ImageAtomic, Ddx, Ddy, Interpolate, Discard, Demote, IsHelper, EmitVertex, EndPrimitive, TraceRay,
        ExecuteCallable, ReportIntersection, IgnoreIntersection, TerminateRay, QueryInitialize, QueryProceed,
        QueryTerminate, QueryConfirm, QueryGenerate, QueryGet, UrbWrite, UrbRead, Traverse, StructureAddress, Layout }
    ir::Resource { Data, Sampler, Texture, SampledTexture, StorageImage, AccelerationStructure }
    ir::Space { Private, Input, Output, Uniform, PushConstant, Global, Shared, Opaque, ShaderRecord, Payload,
        IncomingPayload, CallableData, IncomingCallableData, HitAttribute, RayQuery, HotZone, AsyncStack, SyncStack,
        SoftwareStack }
    ir::Stage { Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment, Compute, RayGeneration,
        Intersection, AnyHit, ClosestHit, Miss, Callable }
    r600::Abi { Mesa, Gx2 }
    r600::BindingKind { UniformBlock, PushConstants, Texture, Sampler, SampledTexture, StorageBuffer, StorageImage,
        InputAttachment, DriverValues }
    r600::ByteSwap { None, In16, In32 }
    r600::Channels { X8, Xy8, Xyz8, Xyzw8, X16, Xy16, Xyz16, Xyzw16, X32, Xy32, Xyz32, Xyzw32, Xyz10W2 }
    r600::Chip { R600, Rv610, Rv630, Rv670, Rv620, Rv635, Rs780, Rs880, Rv770, Rv730, Rv710, Rv740, Latte, Cedar,
        Redwood, Juniper, Cypress, Hemlock, Palm, Sumo, Sumo2, Barts, Turks, Caicos, Cayman, Aruba }
    r600::DriverValueKind { BaseVertex, BaseInstance, DrawIndex, GroupCount, SamplePositions, Cubes, BufferSize,
        TexelChannels }
    r600::Generation { R600, R700, Evergreen, Cayman }
    r600::Number { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float }
    r600::Rule { NoEnd, UnknownCf, UnknownAlu, UnknownFetch, LoneExtended, ClauseOutside, GroupOverrunsClause,
        SlotTaken, SlotOrder, IncompleteOperation, ReplicasDiffer, SameDestination, ReservedValue, FixedSwizzle,
        ReadPort, TransConstants, TransCycle, ConstantPorts, ConstantMode, UnusedLiteral, OncePerGroup, MixedParameters,
        UpdateWithoutPredicate, BarrierNotAlone, UnlockedConstant, LockPastBank, IndexedHighBank, NoPreviousResult,
        ArNotLoaded, ArInLoadingGroup, WrongMova, NoWaterfall, StaleRelative, PredicateNotSet, TemporaryNotWritten,
        TemporaryOutsideAlu, MaskUpdateNotLast, QueueEmpty, QueueLeft, IndexNotLoaded, ClauseInControlFlow,
        FetchAlignment, FetchClauseLength, FetchClauseKind, FetchDependence, FetchStateNotSet, TargetOutside,
        BranchTarget, LoopTarget, Unbalanced, TooDeep, StackSize, PushErratum, EndOnCallFs, ExportTarget, ExportMissing,
        ExportDone, ExportInControlFlow, ExportCount, ColourGap, KillNotEnabled, GprCount, TooManyGprs, ScratchSize,
        LdsSize, LoopConstant, InputSetup, CachedFirstInstruction, IntegerModifier, TransPreviousCycle, MuladdInTrans,
        LdsSlot, KillNotLast, MovaEndsClause, BarrierClause, ExtendedPush, LoadOffset, UnmarkedWrite, NoGprs,
        NoBarrierBit, EndOnBranch, VertexWithoutAlu }
    r600::Select { X, Y, Z, W, Zero, One }
    r600::Uniforms { Blocks, Registers }
    r600::gx2::Entry { Block { location: _, bytes: _, .. }, Uniform { ty: _, count: _, offset: _, block: _, .. }, Loop {
        offset: _, value: _, .. }, Sampler { ty: _, location: _, .. }, Attribute { ty: _, count: _, location: _, .. } }
    r600::gx2::Form { File, Structures }
    r600::registers::StageRegisters { Vertex(_), Pixel(_), Compute(_) }
}

constants! {
    r600::registers::Field [r600::registers::Field] { ABSENT }
    Cached [Cached] { LOADS, STORES }
    Passes [Passes] { FOLD, NUMBER_VALUES, DEAD_CODE, CLEAN_FLOW, HOIST_INVARIANTS, UNROLL, IF_CONVERT, PROMOTE_ARRAYS,
        CANONICALIZE_LOOPS, VERSION_LOOPS, HOIST_LOOP_CONSTANTS, SPLIT_64BIT, VECTORIZE, WIDEN_STORES, MERGE_URB_WRITES,
        REASSOCIATE }
    shaderkiln [u32] { VERSION }
    cache::Cache [[u8; 8]] { MAGIC }
    cache::Cache [u16] { FORMAT_VERSION }
    ir::AtomicOp [&[ir::AtomicOp]] { ALL }
    ir::Barrier [ir::Barrier] { CONTROL, SHARED, BUFFER, IMAGE, OUTPUT, DEVICE }
    ir::Dim [&[ir::Dim]] { ALL }
    ir [u16] { FORMAT_VERSION }
    ir::FastMath [ir::FastMath] { FINITE, LOOSE_ZERO, RECIPROCAL, CONTRACT, REASSOCIATE, APPROXIMATE }
    ir::LayoutKind [&[ir::LayoutKind]] { ALL }
    ir::LoopHints [ir::LoopHints] { UNROLL, DONT_UNROLL, VERSIONED }
    ir [[u8; 8]] { MAGIC }
    ir::MemoryFlags [ir::MemoryFlags] { VOLATILE, COHERENT, NONTEMPORAL, L1_UNCACHED, L3_UNCACHED }
    ir::Modes [ir::Modes] { ORIGIN_LOWER_LEFT, PIXEL_CENTER_INTEGER, EARLY_FRAGMENT_TESTS, DEPTH_REPLACING,
        DEPTH_GREATER, DEPTH_LESS, DEPTH_UNCHANGED, STENCIL_REF_REPLACING, POST_DEPTH_COVERAGE, SPACING_EQUAL,
        SPACING_FRACTIONAL_EVEN, SPACING_FRACTIONAL_ODD, VERTEX_ORDER_CW, VERTEX_ORDER_CCW, POINT_MODE, INPUT_POINTS,
        INPUT_LINES, INPUT_LINES_ADJACENCY, TRIANGLES, INPUT_TRIANGLES_ADJACENCY, QUADS, ISOLINES, OUTPUT_POINTS,
        OUTPUT_LINE_STRIP, OUTPUT_TRIANGLE_STRIP, XFB, NON_UNIFORM }
    ir::Op [&[ir::Op]] { ALL }
    ir::Resource [&[ir::Resource]] { ALL }
    ir::Space [&[ir::Space]] { ALL }
    ir::Stage [&[ir::Stage]] { ALL }
    ir::Type [ir::Type] { VOID, BOOL, I8, I16, I32, I64, F16, F32, F64 }
    ir::Type [usize] { MAX_LANES }
    ir::Value [ir::Value] { NONE, ENTRY }
    ir::VariableFlags [ir::VariableFlags] { BUILT_IN, FLAT, NO_PERSPECTIVE, CENTROID, SAMPLE, PATCH, INVARIANT,
        RESTRICT, NON_WRITABLE, NON_READABLE, COHERENT, VOLATILE, SIGNED, ARRAYED, MULTISAMPLED, DEPTH, ELEMENTS,
        PADDED, CAPTURED, DEFAULT_BLOCK, UNSET }
    ir::text [u32] { VERSION }
    ir::texture [usize] { COORDINATE, DDX, DDY, IMAGE, LEVEL, MIN_LOD, OFFSET, OPERANDS, REFERENCE, SAMPLER }
    passes::Pass [&[passes::Pass]] { ALL }
    r600::Chip [&[r600::Chip]] { ALL }
    r600 [usize] { FETCH_SHADER_WORDS }
    r600::Generation [[r600::Generation; 4]] { ALL }
    r600::Program [[u8; 8]] { MAGIC }
    r600::Program [u16] { FORMAT_VERSION }
    r600::Rule [&[r600::Rule]] { ALL }
    r600::Slots [r600::Slots] { PRESET }
    r600::Varying [u8] { CLIP_DISTANCES, LAYER_AND_VIEWPORT }
    r600::clauses [usize] { MAX_MARKER_WORDS }
    r600::gx2 [usize] { ALIGNMENT }
    r600::gx2 [[u8; 4]] { MAGIC }
    r600::registers [u32] { LONGEST_LOOP }
    r600::registers [usize] { MAX_VARYINGS }
    r600::registers [u8] { NO_SEMANTIC }
    r600::registers::baryc_cntl [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::baryc_cntl [r600::registers::Field] { LINEAR_CENTER_ENA, LINEAR_CENTROID_ENA, LINEAR_SAMPLE_ENA, PERSP_CENTER_ENA,
        PERSP_CENTROID_ENA, PERSP_SAMPLE_ENA }
    r600::registers::db_shader_control [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::db_shader_control [r600::registers::FieldByGeneration] { CONSERVATIVE_Z_EXPORT, DEPTH_BEFORE_SHADER,
        EXEC_ON_HIER_FAIL, EXEC_ON_NOOP }
    r600::registers::db_shader_control [r600::registers::Field] { KILL_ENABLE, MASK_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE,
        Z_EXPORT_ENABLE, Z_ORDER }
    r600::registers::exports_ps [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::exports_ps [r600::registers::Field] { EXPORT_COLORS, EXPORT_Z }
    r600::registers::input_z [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::input_z [r600::registers::Field] { PROVIDE_Z_TO_SPI }
    r600::registers::lds_alloc [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::lds_alloc [r600::registers::Field] { SIZE, WAVES }
    r600::registers::loop_const [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::loop_const [r600::registers::Field] { COUNT, INC, INIT }
    r600::registers::ps_in_control_0 [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::ps_in_control_0 [r600::registers::FieldByGeneration] { BARYC_SAMPLE_CNTL }
    r600::registers::ps_in_control_0 [r600::registers::Field] { LINEAR_GRADIENT_ENA, NUM_INTERP, PERSP_GRADIENT_ENA, POSITION_ADDR,
        POSITION_CENTROID, POSITION_ENA, POSITION_SAMPLE }
    r600::registers::ps_in_control_1 [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::ps_in_control_1 [r600::registers::Field] { FIXED_PT_POSITION_ADDR, FIXED_PT_POSITION_ENA, FRONT_FACE_ADDR,
        FRONT_FACE_ENA }
    r600::registers::ps_input_cntl [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::ps_input_cntl [r600::registers::Field] { DEFAULT_VAL, FLAT_SHADE, PT_SPRITE_TEX, SEL_CENTROID, SEL_LINEAR,
        SEL_SAMPLE, SEMANTIC }
    r600::registers::resources [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::resources [r600::registers::Field] { DX10_CLAMP, NUM_GPRS, STACK_SIZE, UNCACHED_FIRST_INST }
    r600::registers::resources_2 [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::resources_2 [r600::registers::Field] { ALLOW_SINGLE_DENORM_IN, ALLOW_SINGLE_DENORM_OUT, SINGLE_ROUND }
    r600::registers::ring_item_size [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::ring_item_size [r600::registers::Field] { ITEMSIZE }
    r600::registers::vs_out_cntl [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::vs_out_cntl [r600::registers::Field] { CLIP_DIST_ENA, CULL_DIST_ENA, USE_VTX_EDGE_FLAG, USE_VTX_POINT_SIZE,
        USE_VTX_RENDER_TARGET_INDX, USE_VTX_VIEWPORT_INDX, VS_OUT_CCDIST0_VEC_ENA, VS_OUT_CCDIST1_VEC_ENA,
        VS_OUT_MISC_VEC_ENA }
    r600::registers::vs_out_config [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::vs_out_config [r600::registers::Field] { VS_EXPORT_COUNT }
    r600::registers::vs_out_id [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::vs_out_id [r600::registers::Field] { SEMANTIC_0, SEMANTIC_1, SEMANTIC_2, SEMANTIC_3 }
    r600::registers::vtx_semantic [&[(&str, r600::registers::FieldByGeneration)]] { ALL }
    r600::registers::vtx_semantic [r600::registers::Field] { SEMANTIC_ID }
}

traits! {
    [Clone + Copy + Debug + Display + Eq + Send + Sync] { Buffer, Place, r600::gx2::VariableType }
    [Clone + Copy + Debug + Eq + Send + Sync] { Cached, ErrorKind, Passes, Source, Specialization, cache::Statistics,
        ir::Access, ir::AtomicOp, ir::Declaration, ir::Dim, ir::Header, ir::Instruction, ir::LayoutKind, ir::Level,
        ir::Op, ir::Resource, ir::Space, ir::Stage, passes::Pass, r600::gx2::Entry, r600::gx2::Form, r600::gx2::Written,
        r600::registers::Registers, r600::registers::StageRegisters }
    [Clone + Copy + Debug + Display + Eq + Send + StdError + Sync] { Error, PairError, r600::Complaint }
    [Clone + Copy + Debug + Default + Eq + Send + Sync] { MemoryOptions, Profile, ir::Barrier, ir::FastMath, ir::Local,
        ir::LoopHints, ir::MemoryFlags, ir::Modes, ir::Value, ir::VariableFlags, passes::Messages, passes::Report,
        r600::Binding, r600::BindingKind, r600::DriverValue, r600::DriverValueKind, r600::clauses::Constant,
        r600::clauses::Formed, r600::clauses::Nesting, r600::decode::Counts, r600::registers::ComputeRegisters,
        r600::registers::PixelRegisters, r600::registers::VertexRegisters }
    [Clone + Copy + Debug + Default + Send + Sync] { Options, ir::Record }
    [Clone + Copy + Debug + Send + Sync] { Pair, ir::Layout, r600::Program, r600::clauses::Run, r600::gx2::Shader,
        r600::registers::Register }
    [Sized] { arena::Arena, ir::Ir, ir::ShaderBuilder }
    [Clone + Copy] { arena::Scratch }
    [Send + Sync] { cache::Cache }
    [Clone + Copy + Debug + Default + Display + Eq + Send + Sync] { ir::Type }
    [Display] { ir::text::Text }
    [Clone + Copy + Debug + Default + Eq + Hash + Send + Sync] { r600::Abi, r600::Bind, r600::ByteSwap,
        r600::PipelineKey, r600::Slots, r600::Uniforms, r600::Varying }
    [Clone + Copy + Debug + Eq + Hash + Send + Sync] { r600::Attribute, r600::Channels, r600::Number, r600::Select,
        r600::Target }
    [Clone + Copy + Debug + Display + Eq + Hash + Send + Sync] { r600::Chip }
    [Clone + Copy + Debug + Eq + Hash + Ord + Send + Sync] { r600::Generation, r600::Rule }
    [Clone + Copy + Debug + Display + Send + Sync] { r600::decode::Listing }
}
