// A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions.
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

public class Bot {
    /** The bot's state in one game. Add your own fields to it. */
    static class Game {
        int seat;
        Random rng;
    }

    /**
     * Return one element of turn.get("legal"): an index of hello.get("actions") or, if that is empty, a string.
     * A turn also has "view", "events" and "time", and hello has "options" and "params".
     */
    static Json choose(Json hello, Json turn, Game game) {
        // Where the game cannot list its actions, return any data that it accepts, such as Json.parse("[1, 2]").
        if (turn.get("legal").isNull()) return turn.get("fallback");
        // Anything that you print goes to the bot's log, which `arena logs` shows.
        List<Json> legal = turn.get("legal").list(), pairs = new ArrayList<>();
        for (Json action : legal) {
            if (hello.get("actions").at((int) action.number()).get("kind").text().equals("pair")) pairs.add(action);
        }
        List<Json> choices = pairs.isEmpty() ? legal : pairs;
        return choices.get(game.rng.nextInt(choices.size()));
    }

    public static void main(String[] arguments) throws IOException {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);
        System.setOut(System.err); // Stdout is only for the answers.
        Json hello = null;
        Map<Double, Game> games = new HashMap<>();
        for (String line; (line = in.readLine()) != null; ) {
            Json message = Json.parse(line);
            double id = message.get("id").number();
            switch (message.get("type").text()) {
                case "hello":
                    hello = message;
                    // Ask for 64 games at once for more speed, if choose keeps all its state in Game.
                    out.println("{\"type\": \"ready\", \"games\": 1}");
                    break;
                case "start":
                    Game game = new Game();
                    game.seat = (int) message.get("seat").number();
                    game.rng = new Random((long) message.get("seed").number());
                    games.put(id, game);
                    break;
                case "turn":
                    Json action = choose(hello, message, games.get(id));
                    out.println("{\"type\": \"act\", \"n\": " + message.get("n") + ", \"action\": " + action + "}");
                    break;
                case "end":
                    games.remove(id);
            }
        }
    }
}
