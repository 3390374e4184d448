/* Arena's kit for C and C++: arena_play(choose, settings) turns a function into a bot. arena.c needs C11 and POSIX. */
#ifndef ARENA_H
#define ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ARENA_NIL, ARENA_BOOL, ARENA_NUMBER, ARENA_TEXT, ARENA_LIST, ARENA_MAP } ArenaType;

/* Any piece of a message. The fields that its type does not use are 0 or "". */
typedef struct ArenaValue {
    ArenaType type;
    double number;                  /* Whole numbers are exact below 2^53. True is 1. */
    const char *text;               /* UTF-8, with a NUL after it. */
    size_t count;                   /* Bytes of a text, items of a list, or entries of a map. */
    const struct ArenaValue *items; /* A list's items, or a map's values. */
    const struct ArenaValue *keys;  /* A map's keys. */
} ArenaValue;

/* These give a nil value, never NULL, for what is not there. So calls can be chained. */
const ArenaValue *arena_get(const ArenaValue *map, const char *key);
const ArenaValue *arena_at(const ArenaValue *list, size_t index);

typedef struct {
    const char *kind;        /* The `kind` of a catalogue's entry, or the first word of a string. */
    const ArenaValue *entry; /* The entry, a map; nil in a game of strings. */
    const ArenaValue *value; /* As on the wire: the entry's index, or the string. */
} ArenaAction;

/* One decision. What changes from turn to turn is freed when `choose` returns: copy what you want to keep. */
typedef struct {
    const ArenaAction *legal;
    size_t legal_count;       /* 0 in a free-form turn, whose actions cannot be listed. */
    const ArenaValue *view;   /* The position, a map. */
    const ArenaValue *events; /* A list of what has happened since this seat's last turn. */
    const ArenaValue *options;
    const char *game;
    int seat, players;
    double time;   /* Seconds that this turn may take. */
    void *memory;  /* Your own notes: `memory_size` bytes, zero at first, kept through this game. */
    uint64_t *rng; /* The state of arena_random and arena_below, seeded for this game. */
    const ArenaValue *params; /* A map of what this bot was given with --param. */
    const ArenaValue *fallback; /* In a free-form turn, a valid action that the game has chosen. */
} ArenaTurn;

/* In a free-form turn, return this from `choose`, with any value. It is copied, so it may lie on the stack. */
const ArenaAction *arena_free_form(const ArenaValue *value);
ArenaValue arena_number(double number);
ArenaValue arena_text(const char *text);
ArenaValue arena_list(const ArenaValue *items, size_t count);
ArenaValue arena_map(const ArenaValue *keys, const ArenaValue *values, size_t count);

double arena_random(ArenaTurn *turn);              /* From 0 up to, and not including, 1. */
size_t arena_below(ArenaTurn *turn, size_t bound); /* From 0 up to, and not including, `bound`. */

typedef struct {
    int games;          /* The most at once; 0 means 1. Above 1, keep no state outside turn->memory. */
    size_t memory_size; /* Bytes of turn->memory. */
    bool no_view;       /* Decline what the bot does not read. It is then nil. */
    bool no_events;
} ArenaSettings;

/* Play until the arena says goodbye. Returns an exit status for main. */
int arena_play(const ArenaAction *(*choose)(ArenaTurn *turn), ArenaSettings settings);

#ifdef __cplusplus
}
#endif

#endif
