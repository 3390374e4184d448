/* A bot for Arena. `arena check` tries this folder, and `arena rules` prints a game's view and actions. */
#include <stdio.h>
#include <string.h>

#include "arena.h"

/* Return one element of turn->legal. arena.h says what else a turn holds. */
static const ArenaAction *choose(ArenaTurn *turn) {
    if (!turn->legal_count) return arena_free_form(turn->fallback); /* The game cannot list its actions. */
    /* What you printf goes to the bot's log, and `arena logs` shows it. */
    const ArenaAction *choice = &turn->legal[arena_below(turn, turn->legal_count)];
    size_t pairs = 0;
    for (size_t i = 0; i < turn->legal_count; i++) {
        /* Each pair replaces the choice with odds of one in `pairs`, so all are equally likely in the end. */
        if (strcmp(turn->legal[i].kind, "pair") == 0 && arena_below(turn, ++pairs) == 0) choice = &turn->legal[i];
    }
    return choice;
}

int main(void) {
    /* Set .games = 64 for more speed, if `choose` keeps nothing outside turn->memory. */
    return arena_play(choose, (ArenaSettings){.games = 1});
}
