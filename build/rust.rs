//! Writes naga's intermediate form as Rust, for the plain arithmetic that projections use.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, MathFunction, Module, ScalarKind, Statement,
    Type, TypeInner, UnaryOperator,
};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The module's structs, constants and functions as Rust on `f64` and glam's vectors.
pub fn translate(module: &Module, info: &ModuleInfo) -> String {
    let global = Writer { module, expressions: &module.global_expressions, function: None };
    let mut code = String::new();
    for (handle, ty) in module.types.iter() {
        if let TypeInner::Struct { members, .. } = &ty.inner {
            let fields =
                list(members.iter().map(|field| format!("pub {}: {}", name(&field.name), global.ty(field.ty))));
            code += "#[derive(Clone, Copy, Debug, Default, PartialEq)]\n";
            code += &format!("pub struct {} {{ {fields} }}\n", global.ty(handle));
        }
    }
    for (_, constant) in module.constants.iter() {
        let (ty, value) = (global.ty(constant.ty), global.value(constant.init));
        code += &format!("const {}: {ty} = {value};\n", name(&constant.name));
    }
    for (handle, function) in module.functions.iter() {
        code += &Writer { module, expressions: &function.expressions, function: Some((function, &info[handle])) }
            .function(function);
    }
    code
}

fn name(name: &Option<String>) -> &str {
    name.as_deref().expect("everything declared in WGSL has a name")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

struct Writer<'a> {
    module: &'a Module,
    expressions: &'a Arena<Expression>,
    function: Option<(&'a Function, &'a FunctionInfo)>,
}

impl Writer<'_> {
    fn ty(&self, ty: Handle<Type>) -> String {
        match &self.module.types[ty].inner {
            TypeInner::Scalar(scalar) => Self::scalar(scalar.kind).into(),
            TypeInner::Vector { size, .. } => format!("DVec{}", *size as u8),
            TypeInner::Array { base, size: naga::ArraySize::Constant(length), .. } => {
                format!("[{}; {length}]", self.ty(*base))
            }
            TypeInner::Struct { .. } => name(&self.module.types[ty].name).into(),
            other => panic!("projections cannot use the type {other:?}"),
        }
    }

    fn scalar(kind: ScalarKind) -> &'static str {
        match kind {
            ScalarKind::Sint | ScalarKind::AbstractInt => "i32",
            ScalarKind::Uint => "u32",
            ScalarKind::Float | ScalarKind::AbstractFloat => "f64",
            ScalarKind::Bool => "bool",
        }
    }

    fn function(&self, function: &Function) -> String {
        let arguments = function.arguments.iter().enumerate();
        let arguments = list(arguments.map(|(index, argument)| format!("a{index}: {}", self.ty(argument.ty))));
        let result = self.ty(function.result.as_ref().expect("a formula returns a value").ty);
        let mut code = format!("pub fn {}({arguments}) -> {result} {{\n", name(&function.name));
        for (handle, local) in function.local_variables.iter() {
            let start = local.init.map_or("Default::default()".into(), |init| self.value(init));
            code += &format!("let mut v{}: {} = {start};\n", handle.index(), self.ty(local.ty));
        }
        code + &self.block(&function.body) + "}\n"
    }

    fn block(&self, block: &Block) -> String {
        block.iter().map(|statement| self.statement(statement) + "\n").collect()
    }

    fn statement(&self, statement: &Statement) -> String {
        match statement {
            Statement::Emit(range) => range
                .clone()
                .filter(|&handle| self.is_named(handle))
                .map(|handle| format!("let e{} = {};", handle.index(), self.definition(handle)))
                .collect(),
            Statement::Block(block) => self.block(block),
            Statement::If { condition, accept, reject } => {
                format!("if {} {{\n{}}} else {{\n{}}}", self.value(*condition), self.block(accept), self.block(reject))
            }
            Statement::Loop { body, continuing, break_if: None } => {
                format!("loop {{\n{}{}}}", self.block(body), self.block(continuing))
            }
            Statement::Break => "break;".into(),
            Statement::Return { value: Some(value) } => format!("return {};", self.value(*value)),
            Statement::Store { pointer, value } => format!("{} = {};", self.value(*pointer), self.value(*value)),
            Statement::Call { function, arguments, result: Some(result) } => {
                let arguments = list(arguments.iter().map(|&argument| self.value(argument)));
                format!("let e{} = {}({arguments});", result.index(), name(&self.module.functions[*function].name))
            }
            other => panic!("projections cannot use {other:?}"),
        }
    }

    /// Loads and calls must run where they stand, and a `let` only once. All else is written where it is used.
    fn is_named(&self, handle: Handle<Expression>) -> bool {
        let expression = &self.expressions[handle];
        let is_let = self.function.is_some_and(|(function, _)| function.named_expressions.contains_key(&handle));
        matches!(expression, Expression::Load { .. } | Expression::CallResult(_))
            || (is_let && !expression.needs_pre_emit())
    }

    fn value(&self, handle: Handle<Expression>) -> String {
        if self.is_named(handle) { format!("e{}", handle.index()) } else { self.definition(handle) }
    }

    fn definition(&self, handle: Handle<Expression>) -> String {
        match &self.expressions[handle] {
            Expression::Literal(Literal::F64(number) | Literal::AbstractFloat(number)) => format!("({number:?}_f64)"),
            Expression::Literal(Literal::I32(number)) => format!("({number}_i32)"),
            Expression::Literal(Literal::U32(number)) => format!("{number}_u32"),
            Expression::Literal(Literal::Bool(truth)) => truth.to_string(),
            Expression::Constant(constant) => name(&self.module.constants[*constant].name).into(),
            Expression::ZeroValue(ty) => format!("<{}>::default()", self.ty(*ty)),
            Expression::Compose { ty, components } => self.compose(*ty, components),
            Expression::Splat { size, value } => format!("DVec{}::splat({})", *size as u8, self.value(*value)),
            Expression::Access { base, index } => format!("{}[{} as usize]", self.value(*base), self.value(*index)),
            Expression::AccessIndex { base, index } => self.member(*base, *index as usize),
            Expression::Swizzle { size, vector, pattern } => {
                let letters: String = pattern[..*size as usize].iter().map(|&part| COMPONENTS[part as usize]).collect();
                format!("{}.{letters}()", self.value(*vector))
            }
            Expression::FunctionArgument(index) => format!("a{index}"),
            Expression::LocalVariable(local) => format!("v{}", local.index()),
            Expression::Load { pointer } => self.value(*pointer),
            Expression::Unary { op: UnaryOperator::Negate, expr } => format!("(-{})", self.value(*expr)),
            Expression::Unary { expr, .. } => format!("(!{})", self.value(*expr)),
            Expression::Binary { op, left, right } => {
                format!("({} {} {})", self.value(*left), operator(*op), self.value(*right))
            }
            Expression::Select { condition, accept, reject } => {
                format!(
                    "(if {} {{ {} }} else {{ {} }})",
                    self.value(*condition),
                    self.value(*accept),
                    self.value(*reject)
                )
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let others = list([arg1, arg2].into_iter().flatten().map(|&other| self.value(other)));
                format!("{}.{}({others})", self.value(*arg), method(*fun))
            }
            Expression::As { expr, kind, .. } => format!("({} as {})", self.value(*expr), Self::scalar(*kind)),
            other => panic!("projections cannot use {other:?}"),
        }
    }

    fn compose(&self, ty: Handle<Type>, components: &[Handle<Expression>]) -> String {
        let values = components.iter().map(|&component| self.value(component));
        match &self.module.types[ty].inner {
            TypeInner::Vector { size, .. } if *size as usize == components.len() => {
                format!("{}::new({})", self.ty(ty), list(values))
            }
            TypeInner::Vector { .. } => format!("{}::from(({}))", self.ty(ty), list(values)),
            TypeInner::Struct { members, .. } => {
                let fields = members.iter().zip(values).map(|(field, value)| format!("{}: {value}", name(&field.name)));
                format!("({} {{ {} }})", self.ty(ty), list(fields))
            }
            _ => format!("[{}]", list(values)),
        }
    }

    fn member(&self, base: Handle<Expression>, index: usize) -> String {
        let (_, info) = self.function.expect("naga evaluates constant expressions itself");
        let mut inner = info[base].ty.inner_with(&self.module.types);
        if let TypeInner::Pointer { base, .. } = inner {
            inner = &self.module.types[*base].inner;
        }
        match inner {
            TypeInner::Struct { members, .. } => format!("{}.{}", self.value(base), name(&members[index].name)),
            _ => format!("{}[{index}]", self.value(base)),
        }
    }
}

fn operator(operator: BinaryOperator) -> &'static str {
    match operator {
        BinaryOperator::Add => "+",
        BinaryOperator::Subtract => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Modulo => "%",
        BinaryOperator::Equal => "==",
        BinaryOperator::NotEqual => "!=",
        BinaryOperator::Less => "<",
        BinaryOperator::LessEqual => "<=",
        BinaryOperator::Greater => ">",
        BinaryOperator::GreaterEqual => ">=",
        BinaryOperator::LogicalAnd | BinaryOperator::And => "&",
        BinaryOperator::LogicalOr | BinaryOperator::InclusiveOr => "|",
        other => panic!("projections cannot use {other:?}"),
    }
}

/// Only functions that mean the same in both languages are here: `sign` and `round`, for instance, do not.
fn method(function: MathFunction) -> String {
    use MathFunction::*;
    match function {
        Log => "ln".into(),
        Pow => "powf".into(),
        Mix => "lerp".into(),
        Radians => "to_radians".into(),
        Degrees => "to_degrees".into(),
        Abs | Min | Max | Clamp | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Atanh
        | Exp | Sqrt | Floor | Length | Dot => format!("{function:?}").to_lowercase(),
        other => panic!("projections cannot use {other:?}"),
    }
}
