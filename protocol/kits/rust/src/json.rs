//! A JSON value in one of Arena's messages. A missing key or index gives null, so indexes can be chained.
#![allow(dead_code)]

use std::{collections::BTreeMap, iter::Peekable, ops::Index, str::Chars};

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Json>),
    Map(BTreeMap<String, Json>),
}

impl Json {
    pub fn parse(line: &str) -> Json {
        read(&mut line.chars().peekable()).unwrap()
    }

    pub fn number(&self) -> f64 {
        if let Json::Number(number) = self { *number } else { 0.0 }
    }

    pub fn text(&self) -> &str {
        if let Json::Text(text) = self { text } else { "" }
    }

    pub fn list(&self) -> &[Json] {
        if let Json::List(items) = self { items } else { &[] }
    }

    /// Returns this value as JSON text.
    pub fn as_action(&self) -> String {
        let quoted = |text: &str| format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>());
        let entry = |(key, value): (&String, &Json)| format!("{}:{}", quoted(key), value.as_action());
        match self {
            Json::Null => "null".to_string(),
            Json::Bool(flag) => flag.to_string(),
            Json::Number(number) => number.to_string(),
            Json::Text(text) => quoted(text),
            Json::List(items) => format!("[{}]", items.iter().map(Json::as_action).collect::<Vec<_>>().join(",")),
            Json::Map(entries) => format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(",")),
        }
    }
}

impl Index<&str> for Json {
    type Output = Json;
    fn index(&self, key: &str) -> &Json {
        if let Json::Map(entries) = self { entries.get(key).unwrap_or(&Json::Null) } else { &Json::Null }
    }
}

impl Index<usize> for Json {
    type Output = Json;
    fn index(&self, place: usize) -> &Json {
        self.list().get(place).unwrap_or(&Json::Null)
    }
}

/// Reads the next value, or returns None at a closing bracket. Arena's JSON is valid, so "," and ":" count as spaces.
fn read(rest: &mut Peekable<Chars>) -> Option<Json> {
    use std::iter::from_fn;
    Some(match rest.find(|next| !" ,:".contains(*next))? {
        ']' | '}' => return None,
        '[' => Json::List(from_fn(|| read(rest)).collect()),
        '{' => Json::Map(from_fn(|| Some((read(rest)?.text().to_string(), read(rest)?))).collect()),
        '"' => Json::Text(from_fn(|| read_character(rest)).collect()),
        first => {
            let word: String = [first].into_iter().chain(from_fn(|| rest.next_if(|next| !" ,]}".contains(*next)))).collect();
            word.parse().map(Json::Number).or(word.parse().map(Json::Bool)).unwrap_or(Json::Null)
        }
    })
}

/// Reads one character of a string, or returns None at the closing quote. Arena uses \uXXXX only for control characters.
fn read_character(rest: &mut Peekable<Chars>) -> Option<char> {
    match rest.next()? {
        '"' => None,
        '\\' => match rest.next()? {
            'u' => char::from_u32(u32::from_str_radix(&rest.take(4).collect::<String>(), 16).ok()?),
            letter => Some("bfnrt".find(letter).map_or(letter, |place| b"\x08\x0c\n\r\t"[place] as char)),
        },
        plain => Some(plain),
    }
}
