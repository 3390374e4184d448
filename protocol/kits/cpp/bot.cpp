// A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions.
#include <string_view>
#include <vector>

#include "arena.h"

// Return one element of turn->legal. See arena.h for the other fields of a turn.
static const ArenaAction *choose(ArenaTurn *turn) {
    if (!turn->legal_count) return arena_free_form(turn->fallback);  // The game cannot list its actions.
    // Anything that you print goes to the bot's log, which `arena logs` shows.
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
    settings.games = 1;  // Set this to 64 for more speed, if `choose` keeps all its state in turn->memory.
    return arena_play(choose, settings);
}
