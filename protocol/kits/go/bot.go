// A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions.
// It reads one JSON message per line. Stdout is only for its answers, so print to stderr, which `arena logs` shows.
package main

import (
	"encoding/json"
	"math/rand"
	"os"
)

// Message has the keys of every type of message. Each comment names the types that use the key. In others it is zero.
type Message struct {
	Type     string
	Actions  []map[string]any // hello: the game's catalogue; empty if its actions are strings
	Params   map[string]any   // hello: the parameters that this bot was given with --param
	ID       int64            // start, turn and end: the game that the message is about
	Seat     int              // start: this bot's seat, from 0
	Seed     int64            // start: a seed for the bot's random numbers
	N        int64            // turn: the turn's number, which the answer must repeat
	Legal    []any            // turn: indexes of the catalogue, or strings; nil if they cannot be listed
	Fallback any              // turn: where Legal is nil, a valid action that the game has chosen
	View     map[string]any   // turn: the position
	Events   []map[string]any // turn: the events since this seat's last turn
	Time     float64          // turn: the number of seconds that the turn may take
}

// Game is the bot's state in one game. Add your own fields to it.
type Game struct {
	Seat int
	Rng  *rand.Rand
}

// choose returns one element of turn.Legal.
func choose(hello, turn *Message, game *Game) any {
	if turn.Legal == nil { // The game cannot list its actions. Return any data that it accepts.
		return turn.Fallback
	}
	var choices []any
	for _, action := range turn.Legal {
		if index, isIndex := action.(float64); isIndex && hello.Actions[int(index)]["kind"] == "pair" {
			choices = append(choices, action)
		}
	}
	if len(choices) == 0 {
		choices = turn.Legal
	}
	return choices[game.Rng.Intn(len(choices))]
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var hello Message
	games := map[int64]*Game{}
	for in.More() {
		var message Message
		if err := in.Decode(&message); err != nil {
			panic(err)
		}
		switch message.Type {
		case "hello":
			hello = message
			// Ask for 64 games at once for more speed, if choose keeps all its state in Game.
			out.Encode(map[string]any{"type": "ready", "games": 1})
		case "start":
			games[message.ID] = &Game{message.Seat, rand.New(rand.NewSource(message.Seed))}
		case "turn":
			action := choose(&hello, &message, games[message.ID])
			out.Encode(map[string]any{"type": "act", "n": message.N, "action": action})
		case "end":
			delete(games, message.ID)
		}
	}
}
