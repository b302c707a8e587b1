//! Walking the tree.

use super::{
    operators,
    tree::{Catch, Expression, Operator, Place, Program, Statement},
};
use crate::{
    StepIo,
    jdk::{Array, Call, Constant, Element, Env, Exception, Java, Thrown, Try, ok, throw},
    kettle::Step,
};

/// Each level takes several frames of the thread's own stack.
const MAX_CALL_DEPTH: usize = 200;
/// What one method may take of the stack, when its statements and expressions are nested as deep as they may be.
const METHOD_STACK_BYTES: usize = 2 << 20;
/// As in Java.
const MAX_DIMENSIONS: usize = 255;

pub(super) struct Machine<'a> {
    program: &'a Program,
    env: &'a Env,
    io: Option<&'a dyn StepIo>,
    fields: Vec<Java>,
    locals: Vec<Java>,
    depth: usize,
}

/// How a statement ended.
enum Flow<'a> {
    Next,
    Break(Option<&'a str>),
    Continue(Option<&'a str>),
    Return(Java),
}

/// A place whose array and index have been worked out.
enum Found {
    Local(usize, Element),
    Field(usize),
    Item(Java, i64),
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, env: &'a Env, io: Option<&'a dyn StepIo>) -> Self {
        Self {
            program,
            env,
            io,
            fields: program.fields.iter().map(|field| field.zero()).collect(),
            locals: Vec::new(),
            depth: 0,
        }
    }

    pub fn call(&mut self, method: usize, arguments: Vec<Java>) -> Try<Java> {
        let function = &self.program.methods[method];
        self.env.scope.stop().check()?;
        if self.depth == MAX_CALL_DEPTH {
            return throw(
                "StackOverflowError",
                format_args!("methods call each other more than {MAX_CALL_DEPTH} deep"),
            );
        }
        if self.depth > 0 && stacker::remaining_stack().is_some_and(|bytes| bytes < METHOD_STACK_BYTES) {
            return throw("StackOverflowError", format_args!("the stack is full after {} calls", self.depth));
        }
        let mut locals = arguments
            .into_iter()
            .zip(&function.parameters)
            .map(|(value, kind)| kind.coerce(value))
            .collect::<Try<Vec<_>>>()?;
        locals.resize(function.slots, Java::Null);
        let outer = std::mem::replace(&mut self.locals, locals);
        self.depth += 1;
        let flow = self.run(&function.body);
        self.depth -= 1;
        self.locals = outer;
        if let Flow::Return(value) = flow? { function.result.coerce(value) } else { ok(()) }
    }

    fn run(&mut self, statement: &'a Statement) -> Try<Flow<'a>> {
        Ok(match statement {
            Statement::Block(statements) => self.run_all(statements)?,
            Statement::Evaluate(line, expression) => self.on_line(*line, expression).map(|_| Flow::Next)?,
            Statement::If(condition, then, otherwise) => {
                self.test(condition).and_then(|holds| self.run(if holds { then } else { otherwise }))?
            }
            Statement::Loop { label, tests_first, condition, update, body } => {
                self.repeat(label, *tests_first, condition, update, body)?
            }
            Statement::ForEach { label, variable, items, body } => self.for_each(label, variable, items, body)?,
            Statement::Switch { subject, cases, body } => self.switch(subject, cases, body)?,
            Statement::Labelled(label, body) => match self.run(body)? {
                Flow::Break(Some(target)) if target == label => Flow::Next,
                other => other,
            },
            Statement::Break(label) => Flow::Break(label.as_deref()),
            Statement::Continue(label) => Flow::Continue(label.as_deref()),
            Statement::Return(line, value) => Flow::Return(self.on_line(*line, value)?),
            Statement::Throw(line, value) => return Err(Thrown::Exception(self.on_line(*line, value)?).on_line(*line)),
            Statement::Try { body, catches, finally } => self.attempt(body, catches, finally)?,
        })
    }

    fn on_line(&mut self, line: usize, expression: &'a Expression) -> Try<Java> {
        self.evaluate(expression).map_err(|thrown| thrown.on_line(line))
    }

    fn run_all(&mut self, statements: &'a [Statement]) -> Try<Flow<'a>> {
        let mut flows = statements.iter().map(|statement| self.run(statement));
        flows.find(|flow| !matches!(flow, Ok(Flow::Next))).unwrap_or(Ok(Flow::Next))
    }

    /// Runs a loop's body once; gives how the loop ends, if it does.
    fn turn(&mut self, label: &Option<String>, body: &'a Statement) -> Try<Option<Flow<'a>>> {
        self.env.scope.stop().check()?;
        Ok(match self.run(body)? {
            Flow::Next | Flow::Continue(None) => None,
            Flow::Continue(target) if target == label.as_deref() => None,
            Flow::Break(None) => Some(Flow::Next),
            other => Some(other),
        })
    }

    fn repeat(
        &mut self,
        label: &Option<String>,
        mut tests: bool,
        condition: &'a Expression,
        update: &'a [Expression],
        body: &'a Statement,
    ) -> Try<Flow<'a>> {
        while !tests || self.test(condition)? {
            if let Some(end) = self.turn(label, body)? {
                return Ok(end);
            }
            self.evaluate_all(update)?;
            tests = true;
        }
        Ok(Flow::Next)
    }

    fn for_each(
        &mut self,
        label: &Option<String>,
        variable: &'a Place,
        items: &'a Expression,
        body: &'a Statement,
    ) -> Try<Flow<'a>> {
        for item in self.evaluate(items)?.items()? {
            self.find(variable).and_then(|found| self.store(&found, item))?;
            if let Some(end) = self.turn(label, body)? {
                return Ok(end);
            }
        }
        Ok(Flow::Next)
    }

    fn switch(
        &mut self,
        subject: &'a Expression,
        cases: &'a [(Option<Expression>, usize)],
        body: &'a [Statement],
    ) -> Try<Flow<'a>> {
        let subject = self.evaluate(subject)?;
        let mut start = cases.iter().find(|(value, _)| value.is_none()).map_or(body.len(), |(_, start)| *start);
        let subject = subject.get::<Constant>().map_or_else(|| subject.clone(), |constant| constant.name.into());
        for (value, own_start) in cases {
            let value = value.as_ref().map(|value| self.evaluate(value)).transpose()?;
            if value.is_some_and(|value| {
                value.equals(&subject) || (value.long().is_some() && value.long() == subject.long())
            }) {
                start = *own_start;
            }
        }
        self.run_all(&body[start..]).map(|flow| if matches!(flow, Flow::Break(None)) { Flow::Next } else { flow })
    }

    fn attempt(&mut self, body: &'a Statement, catches: &'a [Catch], finally: &'a Statement) -> Try<Flow<'a>> {
        let mut result = self.run(body);
        if let Err(Thrown::Exception(thrown)) = &result
            && let Some(exception) = thrown.get::<Exception>()
            && let Some(catch) = catches.iter().find(|catch| catch.classes.iter().any(|class| exception.is_a(class)))
        {
            result = self
                .find(&catch.variable)
                .and_then(|found| self.store(&found, thrown.clone()))
                .and_then(|_| self.run(&catch.body));
        }
        match self.run(finally) {
            Ok(Flow::Next) => result,
            _ if matches!(result, Err(Thrown::Fatal(_))) => result,
            other => other,
        }
    }

    fn test(&mut self, condition: &'a Expression) -> Try<bool> {
        Ok(matches!(Element::Boolean.coerce(self.evaluate(condition)?)?, Java::Bool(true)))
    }

    fn evaluate_all(&mut self, expressions: &'a [Expression]) -> Try<Vec<Java>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    fn evaluate(&mut self, expression: &'a Expression) -> Try<Java> {
        match expression {
            Expression::Literal(literal) => Ok(literal.value()),
            Expression::This => Ok(Java::object(Step)),
            Expression::Read(place) => self.find(place).and_then(|found| self.load(&found)),
            Expression::Assign(place, operator, value) => self.assign(place, *operator, value),
            Expression::Bump(place, operator) => self.bump(place, *operator),
            Expression::Member(object, name) => self.evaluate(object).and_then(|object| self.member(&object, name)),
            Expression::Library(method, name, arguments) => self
                .evaluate_all(arguments)
                .and_then(|args| self.env.checked(|| method(&self.call_of(&Java::Null, name, &args)))),
            Expression::Invoke(object, name, arguments) => self.invoke(object, name, arguments),
            Expression::Own(method, arguments) => {
                self.evaluate_all(arguments).and_then(|arguments| self.call(*method, arguments))
            }
            Expression::Binary(operator, left, right) => {
                operators::apply(*operator, &self.evaluate(left)?, &self.evaluate(right)?, self.env)
            }
            Expression::Choose(condition, then, otherwise) => {
                self.test(condition).and_then(|holds| self.evaluate(if holds { then } else { otherwise }))
            }
            Expression::Coerce(element, value) => self.evaluate(value).and_then(|value| element.coerce(value)),
            Expression::Cast(class, value) => self
                .evaluate(value)
                .and_then(|value| if value.is_null() || is_a(&value, class) { Ok(value) } else { value.is_no(class) }),
            Expression::InstanceOf(class, value) => self.evaluate(value).map(|value| is_a(&value, class).into()),
            Expression::NewArray(element, sizes) => {
                self.evaluate_all(sizes).and_then(|sizes| new_array(*element, &sizes, self.env))
            }
            Expression::ArrayOf(element, items) => {
                self.evaluate_all(items).and_then(|items| self.env.checked(|| Array::typed(*element, items)))
            }
        }
    }

    fn call_of<'b>(&'b self, this: &'b Java, name: &'b str, args: &'b [Java]) -> Call<'b> {
        Call { env: self.env, io: self.io, this, name, args }
    }

    fn invoke(&mut self, object: &'a Expression, name: &str, arguments: &'a [Expression]) -> Try<Java> {
        let object = self.evaluate(object)?;
        let arguments = self.evaluate_all(arguments)?;
        self.env.checked(|| self.call_of(&object, name, &arguments).dispatch())
    }

    fn member(&self, object: &Java, name: &str) -> Try<Java> {
        if name == "length" || object.is_null() {
            return Array::length(object).and_then(ok);
        }
        self.call_of(object, name, &[]).on(object.class().constant(name), object.class())
    }

    fn assign(&mut self, place: &'a Place, operator: Option<Operator>, value: &'a Expression) -> Try<Java> {
        let found = self.find(place)?;
        let value = match operator {
            Some(operator) => operators::apply(operator, &self.load(&found)?, &self.evaluate(value)?, self.env)?,
            None => self.evaluate(value)?,
        };
        self.store(&found, value)
    }

    fn bump(&mut self, place: &'a Place, operator: Operator) -> Try<Java> {
        let found = self.find(place)?;
        let before = self.load(&found)?;
        self.store(&found, operators::apply(operator, &before, &Java::Int(1), self.env)?).map(|_| before)
    }

    fn find(&mut self, place: &'a Place) -> Try<Found> {
        Ok(match place {
            Place::Local(slot, element) => Found::Local(*slot, *element),
            Place::Field(slot) => Found::Field(*slot),
            Place::Item(array, index) => Found::Item(self.evaluate(array)?, whole(&self.evaluate(index)?)?),
        })
    }

    fn load(&self, found: &Found) -> Try<Java> {
        match found {
            Found::Local(slot, _) => Ok(self.locals[*slot].clone()),
            Found::Field(slot) => Ok(self.fields[*slot].clone()),
            Found::Item(array, index) => Array::read(array, *index),
        }
    }

    fn store(&mut self, found: &Found, value: Java) -> Try<Java> {
        let (slot, element) = match found {
            Found::Local(slot, element) => (&mut self.locals[*slot], *element),
            Found::Field(slot) => (&mut self.fields[*slot], self.program.fields[*slot]),
            Found::Item(array, index) => return Array::write(array, *index, value),
        };
        *slot = element.coerce(value)?;
        Ok(slot.clone())
    }
}

fn whole(value: &Java) -> Try<i64> {
    value.long().map_or_else(|| value.is_no("whole number"), Ok)
}

fn is_a(value: &Java, class: &str) -> bool {
    value
        .get::<Exception>()
        .map_or(!value.is_null() && value.class().is_a(class), |exception| exception.is_a(class) || class == "Object")
}

fn new_array(element: Element, sizes: &[Java], env: &Env) -> Try<Java> {
    if sizes.len() > MAX_DIMENSIONS {
        return throw("Error", format_args!("an array cannot have more than {MAX_DIMENSIONS} dimensions"));
    }
    let [outer, inner @ ..] = sizes else { return ok(()) };
    let array = Array::zeros(if inner.is_empty() { element } else { Element::Reference }, whole(outer)?, env)?;
    for index in (0..whole(outer)?).take_while(|_| !inner.is_empty()) {
        Array::write(&array, index, new_array(element, inner, env)?)?;
    }
    Ok(array)
}
