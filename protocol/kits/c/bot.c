/* A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions. */
#include <stdio.h>
#include <string.h>

#include "arena.h"

/* Return one element of turn->legal. See arena.h for the other fields of a turn. */
static const ArenaAction *choose(ArenaTurn *turn) {
    if (!turn->legal_count) return arena_free_form(turn->fallback); /* The game cannot list its actions. */
    /* Anything that you print goes to the bot's log, which `arena logs` shows. */
    const ArenaAction *choice = &turn->legal[arena_below(turn, turn->legal_count)];
    size_t pairs = 0;
    for (size_t i = 0; i < turn->legal_count; i++) {
        /* Prefer a "pair" action. The nth one replaces the choice with probability 1/n, so all are equally likely. */
        if (strcmp(turn->legal[i].kind, "pair") == 0 && arena_below(turn, ++pairs) == 0) choice = &turn->legal[i];
    }
    return choice;
}

int main(void) {
    /* Set .games = 64 for more speed, if `choose` keeps all its state in turn->memory. */
    return arena_play(choose, (ArenaSettings){.games = 1});
}
