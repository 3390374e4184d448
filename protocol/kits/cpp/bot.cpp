// A bot for Arena. `arena check` tries this folder, and `arena rules` prints a game's view and actions.
#include <string_view>
#include <vector>

#include "arena.h"

// Return one element of turn->legal. arena.h says what else a turn holds.
static const ArenaAction *choose(ArenaTurn *turn) {
    if (!turn->legal_count) return arena_free_form(turn->fallback);  // The game cannot list its actions.
    // What you print goes to the bot's log, and `arena logs` shows it.
    std::vector<const ArenaAction *> all, pairs;
    for (size_t i = 0; i < turn->legal_count; i++) {
        all.push_back(&turn->legal[i]);
        if (std::string_view(turn->legal[i].kind) == "pair") pairs.push_back(&turn->legal[i]);
    }
    const auto &choices = pairs.empty() ? all : pairs;
    return choices[arena_below(turn, choices.size())];
}

int main() {
    ArenaSettings settings{};
    settings.games = 1;  // Set 64 for more speed, if `choose` keeps nothing outside turn->memory.
    return arena_play(choose, settings);
}
