//! A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions.
//! Stdout is only for its answers, so print with `eprintln!`, which `arena logs` shows.
mod json;

use json::Json;
use std::collections::HashMap;

/// The bot's state in one game. Add your own fields to it.
struct Game {
    seed: u64,
}

impl Game {
    /// Return a random number from 0 to `bound - 1`, using Steele, Lea and Flood's SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_add(0x9e3779b97f4a7c15);
        let bits = (self.seed ^ self.seed >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d049bb133111eb);
        ((bits ^ bits >> 31) % bound as u64) as usize
    }
}

/// Return one element of `turn["legal"]`: an index of `hello["actions"]` or, if that is empty, a string.
/// A turn also has "view", "events" and "time", and hello has "options" and "params".
fn choose(hello: &Json, turn: &Json, game: &mut Game) -> Json {
    if turn["legal"] == Json::Null {
        return turn["fallback"].clone(); // The game cannot list its actions. Return any data that it accepts.
    }
    let legal: Vec<&Json> = turn["legal"].list().iter().collect();
    let is_pair = |action: &&Json| hello["actions"][action.number() as usize]["kind"].text() == "pair";
    let pairs: Vec<&Json> = legal.iter().copied().filter(is_pair).collect();
    let choices = if pairs.is_empty() { legal } else { pairs };
    choices[game.below(choices.len())].clone()
}

fn main() {
    let mut hello = Json::Null;
    let mut games = HashMap::new();
    for line in std::io::stdin().lines() {
        let message = Json::parse(&line.unwrap());
        let id = message["id"].number() as u64;
        match message["type"].text() {
            "hello" => {
                hello = message;
                // Ask for 64 games at once for more speed, if `choose` keeps all its state in Game.
                println!(r#"{{"type": "ready", "games": 1}}"#);
            }
            "start" => drop(games.insert(id, Game { seed: message["seed"].number() as u64 })),
            "turn" => {
                let action = choose(&hello, &message, games.get_mut(&id).unwrap());
                println!(r#"{{"type": "act", "n": {}, "action": {}}}"#, message["n"].number(), action.as_action());
            }
            "end" => drop(games.remove(&id)),
            _ => {}
        }
    }
}
