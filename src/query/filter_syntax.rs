//! Parses the text of a filter.

use std::cmp::Ordering::{self, Equal, Greater, Less};

const MOST_DEPTH: usize = 64;
/// Longer symbols come before those that they begin with.
const SYMBOLS: [&str; 14] = ["==", "!=", "<>", "<=", ">=", "&&", "||", "=", "<", ">", "!", "(", ")", ","];
const KEYWORDS: [&str; 9] = ["and", "or", "not", "in", "between", "like", "ilike", "is", "null"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Condition {
    Any(Vec<Condition>),
    All(Vec<Condition>),
    Not(Box<Condition>),
    /// Holds if the first operand stands in one of these orders to the second.
    Compare(Operand, &'static [Ordering], Operand),
    Like(Operand, String),
    IsNull(Operand),
}

impl Condition {
    /// Its own, and not those of conditions within it.
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Any(_) | Self::All(_) | Self::Not(_) => Vec::new(),
            Self::Compare(left, _, right) => vec![left, right],
            Self::Like(field, _) | Self::IsNull(field) => vec![field],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Operand {
    pub text: String,
    pub quoting: Quoting,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quoting {
    /// A number, a field, or else text.
    Bare,
    /// Text.
    Single,
    /// A field, or else text.
    Double,
}

#[derive(Clone, PartialEq)]
enum Token {
    Mark(&'static str),
    Operand(Operand),
}

struct Parser(std::iter::Peekable<std::vec::IntoIter<Token>>);

type Parsed<T> = Result<T, String>;

pub(super) fn parse(text: &str) -> Parsed<Condition> {
    let mut parser = Parser(tokens(text)?.into_iter().peekable());
    let condition = parser.any(0)?;
    if parser.0.peek().is_some() { Err(parser.expected("`and`, `or` or the end")) } else { Ok(condition) }
}

fn tokens(text: &str) -> Parsed<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            tokens.push(Token::Mark(symbol));
            rest = &rest[symbol.len()..];
        } else if matches!(first, '\'' | '"' | '`') {
            // A doubled quote stands for itself.
            let mut pieces = Vec::new();
            while let Some(inside) = rest.strip_prefix(first) {
                let (piece, after) = inside.split_once(first).ok_or(format!("a {first} is not closed"))?;
                pieces.push(piece);
                rest = after;
            }
            let quoting = if first == '\'' { Quoting::Single } else { Quoting::Double };
            tokens.push(Token::Operand(Operand { text: pieces.join(&first.to_string()), quoting }));
        } else if matches!(first, '&' | '|') {
            return Err(format!("`{first}` means nothing; write `and` or `or`, or put text in 'quotes'"));
        } else {
            let word;
            let ends_word = |letter: char| letter.is_whitespace() || "=!<>&|(),".contains(letter);
            (word, rest) = rest.split_at(rest.find(ends_word).unwrap_or(rest.len()));
            match (KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word)), tokens.last_mut()) {
                (Some(keyword), _) => tokens.push(Token::Mark(keyword)),
                (_, Some(Token::Operand(Operand { text, quoting: Quoting::Bare }))) => text.extend([" ", word]),
                _ => tokens.push(Token::Operand(Operand { text: word.into(), quoting: Quoting::Bare })),
            }
        }
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn negated_if(is_negated: bool, condition: Condition) -> Condition {
    if is_negated { Condition::Not(Box::new(condition)) } else { condition }
}

impl Parser {
    fn takes(&mut self, marks: &[&str]) -> bool {
        self.0.next_if(|token| matches!(token, Token::Mark(mark) if marks.contains(mark))).is_some()
    }

    fn requires(&mut self, mark: &str) -> Parsed<()> {
        if self.takes(&[mark]) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expected(&mut self, wanted: &str) -> String {
        match self.0.peek() {
            None => format!("it ends where {wanted} should follow"),
            Some(Token::Mark(mark)) => format!("`{mark}` stands where {wanted} should"),
            Some(Token::Operand(operand)) => format!("`{:.40}` stands where {wanted} should", operand.text),
        }
    }

    /// One or more of something, with a mark between.
    fn series<T>(&mut self, marks: &[&str], item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.takes(marks) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn any(&mut self, depth: usize) -> Parsed<Condition> {
        let all = |parser: &mut Self| parser.series(&["and", "&&"], |parser| parser.one(depth)).map(Condition::All);
        self.series(&["or", "||"], all).map(Condition::Any)
    }

    fn one(&mut self, depth: usize) -> Parsed<Condition> {
        if depth > MOST_DEPTH {
            Err(format!("it is nested more than {MOST_DEPTH} deep"))
        } else if self.takes(&["not", "!"]) {
            Ok(negated_if(true, self.one(depth + 1)?))
        } else if self.takes(&["("]) {
            self.any(depth + 1).and_then(|inner| self.requires(")").map(|()| inner))
        } else {
            self.test()
        }
    }

    fn operand(&mut self) -> Parsed<Operand> {
        match self.0.next_if(|token| matches!(token, Token::Operand(_))) {
            Some(Token::Operand(operand)) => Ok(operand),
            _ => Err(self.expected("a field or a value")),
        }
    }

    fn test(&mut self) -> Parsed<Condition> {
        let left = self.operand()?;
        let compare = |orders, right| Condition::Compare(left.clone(), orders, right);
        let comparisons: [(&[&str], &'static [Ordering]); 6] = [
            (&["=", "=="], &[Equal]),
            (&["!=", "<>"], &[Less, Greater]),
            (&["<"], &[Less]),
            (&["<="], &[Less, Equal]),
            (&[">"], &[Greater]),
            (&[">="], &[Greater, Equal]),
        ];
        if let Some((marks, orders)) = comparisons.into_iter().find(|(marks, _)| self.takes(marks)) {
            if marks.len() == 2 && self.takes(&["null"]) {
                return Ok(negated_if(orders != [Equal], Condition::IsNull(left)));
            }
            return Ok(compare(orders, self.operand()?));
        }
        if self.takes(&["is"]) {
            let is_negated = self.takes(&["not"]);
            self.requires("null")?;
            return Ok(negated_if(is_negated, Condition::IsNull(left)));
        }
        let is_negated = self.takes(&["not"]);
        let condition = if self.takes(&["in"]) {
            self.requires("(")?;
            let choices = self.series(&[","], |parser| Ok(compare(&[Equal], parser.operand()?)))?;
            self.requires(")")?;
            Condition::Any(choices)
        } else if self.takes(&["between"]) {
            let low = compare(&[Greater, Equal], self.operand()?);
            self.requires("and")?;
            Condition::All(vec![low, compare(&[Less, Equal], self.operand()?)])
        } else if self.takes(&["like", "ilike"]) {
            Condition::Like(left, self.operand()?.text)
        } else if is_negated {
            return Err(self.expected("`in`, `between` or `like`"));
        } else {
            compare(&[Equal], Operand { text: "true".into(), quoting: Quoting::Single })
        };
        Ok(negated_if(is_negated, condition))
    }
}
