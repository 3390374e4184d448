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

/* Any value in a message. The fields that its type does not use are 0 or "". */
typedef struct ArenaValue {
    ArenaType type;
    double number;                  /* Whole numbers are exact below 2^53. True is 1. */
    const char *text;               /* NUL-terminated UTF-8. */
    size_t count;                   /* The number of bytes in a text, items in a list, or entries in a map. */
    const struct ArenaValue *items; /* A list's items, or a map's values. */
    const struct ArenaValue *keys;  /* A map's keys. */
} ArenaValue;

/* Look up a key in a map, or an index in a list. A missing item gives a nil value, never NULL, so calls can be chained. */
const ArenaValue *arena_get(const ArenaValue *map, const char *key);
const ArenaValue *arena_at(const ArenaValue *list, size_t index);

/* A legal action. */
typedef struct {
    const char *kind;        /* The `kind` of its catalogue entry, or the first word of a string action. */
    const ArenaValue *entry; /* Its catalogue entry, as a map. It is nil if the game's actions are strings. */
    const ArenaValue *value; /* The action as Arena sent it: an index into the catalogue, or a string. */
} ArenaAction;

/* One decision. The turn's data is freed when `choose` returns, so copy anything that you want to keep. */
typedef struct {
    const ArenaAction *legal;
    size_t legal_count;       /* This is 0 in a free-form turn, where the game cannot list its actions. */
    const ArenaValue *view;   /* The position as this seat sees it, as a map. */
    const ArenaValue *events; /* A list of the events since this seat's last turn. */
    const ArenaValue *options;
    const char *game;
    int seat, players;
    double time;   /* The number of seconds that this turn may take. */
    void *memory;  /* `memory_size` bytes for your own data. They start as zero, and last for this game. */
    uint64_t *rng; /* The state of arena_random and arena_below, seeded for this game. */
    const ArenaValue *params; /* A map of the parameters that this bot was given with --param. */
    const ArenaValue *fallback; /* In a free-form turn, a valid action that the game has chosen. */
} ArenaTurn;

/* Wrap a value as the action for `choose` to return in a free-form turn. The value is copied, so it may be on the stack. */
const ArenaAction *arena_free_form(const ArenaValue *value);

/* Build values for a free-form action. */
ArenaValue arena_number(double number);
ArenaValue arena_text(const char *text);
ArenaValue arena_list(const ArenaValue *items, size_t count);
ArenaValue arena_map(const ArenaValue *keys, const ArenaValue *values, size_t count);

double arena_random(ArenaTurn *turn);              /* Return a random number that is at least 0 and below 1. */
size_t arena_below(ArenaTurn *turn, size_t bound); /* Return a random whole number from 0 to bound - 1. */

typedef struct {
    int games;          /* The maximum number of games at once; 0 means 1. Above 1, keep all state in turn->memory. */
    size_t memory_size; /* The size of turn->memory in bytes. */
    bool no_view;       /* Set these if the bot does not read the view or the events, which are then nil. */
    bool no_events;
} ArenaSettings;

/* Call `choose` for each decision, until Arena ends the session. Return an exit status for main. */
int arena_play(const ArenaAction *(*choose)(ArenaTurn *turn), ArenaSettings settings);

#ifdef __cplusplus
}
#endif

#endif
