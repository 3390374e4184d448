/* The implementation of Arena's kit for C and C++. It speaks protocol 1, in MessagePack. See arena.h. */
#define _POSIX_C_SOURCE 200809L

#include "arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const ArenaValue NIL = {.text = ""};
static int incoming = -1, outgoing = -1;

static _Noreturn void fail(const char *why) {
    fprintf(stderr, "arena kit: %s\n", why);
    exit(1);
}

static void *allocate_zeroed(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size ? size : 1);
    if (!block) fail("out of memory");
    return block;
}

/* Move the protocol off stdin and stdout, so that the bot's prints go to its log.
   If the compiler supports constructors, this runs before main can print. */
#ifdef __GNUC__
__attribute__((constructor))
#endif
static void take_over_standard_streams(void) {
    const char *debugging = getenv("ARENA_DEBUG_PIPES"), *is_bot = getenv("ARENA_BOT");
    if (incoming >= 0) return;
    if (debugging && sscanf(debugging, "%d,%d", &incoming, &outgoing) == 2) return; /* Set by `arena replay --bot`. */
    if (!is_bot || strcmp(is_bot, "1") != 0) return;
    incoming = dup(0);
    outgoing = dup(1);
    int nothing = open("/dev/null", O_RDONLY);
    if (incoming < 0 || outgoing < 0 || dup2(nothing, 0) < 0 || dup2(2, 1) < 0) fail("cannot take over the pipes");
    close(nothing);
    setvbuf(stdout, NULL, _IOLBF, 0); /* Line buffering gets the last lines before a crash into the log. */
}

/* Reading MessagePack */

static unsigned char input[65536];
static size_t input_at, input_end;

/* Refill the buffer if it is empty. Return false at the end of the input. */
static bool have_input(void) {
    while (input_at == input_end) {
        ssize_t size = read(incoming, input, sizeof input);
        if (size == 0) return false;
        if (size < 0 && errno != EINTR) fail("cannot read from Arena");
        input_at = 0;
        input_end = size < 0 ? 0 : (size_t)size;
    }
    return true;
}

static uint64_t read_unsigned(unsigned size) {
    uint64_t number = 0;
    while (size--) {
        if (input_at == input_end && !have_input()) exit(0); /* Arena closed the pipe in the middle of a message. */
        number = number << 8 | input[input_at++];
    }
    return number;
}

static double read_signed(unsigned size) {
    uint64_t bits = read_unsigned(size), sign = UINT64_C(1) << (8 * size - 1);
    return bits & sign ? -(double)((~bits & (sign - 1)) + 1) : (double)bits;
}

static double read_float(unsigned size) {
    uint64_t bits = read_unsigned(size);
    if (size == 8) return (union { uint64_t bits; double number; }){bits}.number;
    return (union { uint32_t bits; float number; }){(uint32_t)bits}.number;
}

static ArenaValue scalar(ArenaType type, double number) {
    return (ArenaValue){.type = type, .number = number, .text = ""};
}

static ArenaValue read_text(size_t size) {
    char *text = allocate_zeroed(size + 1, 1);
    for (size_t i = 0; i < size; i++) text[i] = (char)read_unsigned(1);
    return (ArenaValue){.type = ARENA_TEXT, .text = text, .count = size};
}

static ArenaValue read_value(void);

static ArenaValue read_items(ArenaType type, size_t count) {
    ArenaValue *items = allocate_zeroed(count, (type == ARENA_MAP ? 2 : 1) * sizeof *items);
    ArenaValue *keys = type == ARENA_MAP ? items + count : NULL;
    for (size_t i = 0; i < count; i++) {
        if (keys) keys[i] = read_value();
        items[i] = read_value();
    }
    return (ArenaValue){.type = type, .text = "", .count = count, .items = items, .keys = keys};
}

/* Read the next MessagePack value. Binary data and extensions are read as text. */
static ArenaValue read_value(void) {
    unsigned tag = (unsigned)read_unsigned(1);
    if (tag < 0x80) return scalar(ARENA_NUMBER, tag);
    if (tag < 0x90) return read_items(ARENA_MAP, tag - 0x80);
    if (tag < 0xa0) return read_items(ARENA_LIST, tag - 0x90);
    if (tag < 0xc0) return read_text(tag - 0xa0);
    if (tag == 0xc0) return NIL;
    if (tag == 0xc1) fail("the input is not MessagePack");
    if (tag <= 0xc3) return scalar(ARENA_BOOL, tag == 0xc3);
    if (tag <= 0xc6) return read_text(read_unsigned(1u << (tag - 0xc4)));
    if (tag <= 0xc9) return read_text(read_unsigned(1u << (tag - 0xc7)) + 1);
    if (tag <= 0xcb) return scalar(ARENA_NUMBER, read_float(4u << (tag - 0xca)));
    if (tag <= 0xcf) return scalar(ARENA_NUMBER, (double)read_unsigned(1u << (tag - 0xcc)));
    if (tag <= 0xd3) return scalar(ARENA_NUMBER, read_signed(1u << (tag - 0xd0)));
    if (tag <= 0xd8) return read_text((1u << (tag - 0xd4)) + 1);
    if (tag <= 0xdb) return read_text(read_unsigned(1u << (tag - 0xd9)));
    if (tag <= 0xdd) return read_items(ARENA_LIST, read_unsigned(2u << (tag - 0xdc)));
    if (tag <= 0xdf) return read_items(ARENA_MAP, read_unsigned(2u << (tag - 0xde)));
    return scalar(ARENA_NUMBER, (int)tag - 0x100);
}

static void free_value(const ArenaValue *value) {
    if (value->type == ARENA_TEXT) free((void *)value->text);
    for (size_t i = 0; value->items && i < value->count; i++) {
        free_value(&value->items[i]);
        if (value->keys) free_value(&value->keys[i]);
    }
    free((void *)value->items);
}

const ArenaValue *arena_get(const ArenaValue *map, const char *key) {
    for (size_t i = 0; map->type == ARENA_MAP && i < map->count; i++) {
        if (map->keys[i].type == ARENA_TEXT && strcmp(map->keys[i].text, key) == 0) return &map->items[i];
    }
    return &NIL;
}

const ArenaValue *arena_at(const ArenaValue *list, size_t index) {
    return list->type == ARENA_LIST && index < list->count ? &list->items[index] : &NIL;
}

/* Writing MessagePack */

static FILE *output;

static void write_tagged(int tag, uint64_t number, unsigned size) {
    putc(tag, output);
    while (size--) putc(number >> 8 * size & 0xff, output);
}

static void write_text(const char *text, size_t size) {
    write_tagged(0xdb, size, 4);
    fwrite(text, 1, size, output);
}

static void write_word(const char *word) { write_text(word, strlen(word)); }

static void begin_message(const char *type, int other_keys) {
    putc(0x81 + other_keys, output);
    write_word("type");
    write_word(type);
}

static void write_count(const char *key, double number) {
    write_word(key);
    write_tagged(0xcf, (uint64_t)number, 8);
}

static void write_flag(const char *key, bool flag) {
    write_word(key);
    putc(flag ? 0xc3 : 0xc2, output);
}

static void write_value(const ArenaValue *value) {
    double number = value->number;
    if (value->type == ARENA_NIL) putc(0xc0, output);
    else if (value->type == ARENA_BOOL) putc(number ? 0xc3 : 0xc2, output);
    else if (value->type == ARENA_TEXT) write_text(value->text, value->count);
    else if (value->type != ARENA_NUMBER) write_tagged(value->type == ARENA_MAP ? 0xdf : 0xdd, value->count, 4);
    else if (-0x1p53 < number && number < 0x1p53 && number == (int64_t)number) write_tagged(0xd3, (uint64_t)(int64_t)number, 8);
    else write_tagged(0xcb, (union { double number; uint64_t bits; }){number}.bits, 8);
    for (size_t i = 0; value->type >= ARENA_LIST && i < value->count; i++) {
        if (value->type == ARENA_MAP) write_value(&value->keys[i]);
        write_value(&value->items[i]);
    }
}

/* Free-form actions */

static const ArenaAction FREE_FORM = {"", &NIL, &NIL};
static char *packed; /* The latest free-form action, as MessagePack. */
static size_t packed_size;

const ArenaAction *arena_free_form(const ArenaValue *value) {
    FILE *protocol_output = output;
    free(packed);
    if (!(output = open_memstream(&packed, &packed_size))) fail("out of memory");
    write_value(value);
    fclose(output);
    output = protocol_output;
    return &FREE_FORM;
}

ArenaValue arena_number(double number) { return scalar(ARENA_NUMBER, number); }

ArenaValue arena_text(const char *text) { return (ArenaValue){.type = ARENA_TEXT, .text = text, .count = strlen(text)}; }

ArenaValue arena_list(const ArenaValue *items, size_t count) {
    return (ArenaValue){.type = ARENA_LIST, .text = "", .count = count, .items = items};
}

ArenaValue arena_map(const ArenaValue *keys, const ArenaValue *values, size_t count) {
    return (ArenaValue){.type = ARENA_MAP, .text = "", .count = count, .items = values, .keys = keys};
}

/* Random numbers, from Steele, Lea and Flood's SplitMix64 */

double arena_random(ArenaTurn *turn) {
    uint64_t bits = *turn->rng += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

size_t arena_below(ArenaTurn *turn, size_t bound) { return (size_t)(arena_random(turn) * (double)bound); }

/* Handling Arena's messages */

typedef struct Seat {
    struct Seat *next;
    double id;
    int number;
    uint64_t rng;
    void *memory;
} Seat;

static ArenaValue hello;
static Seat *seats; /* A linked list with the bot's seat in each game in progress. */

/* Return the link that points to the seat in the message's game. If there is none, return the list's final link. */
static Seat **find_seat(const ArenaValue *message) {
    double id = arena_get(message, "id")->number;
    Seat **link = &seats;
    while (*link && (*link)->id != id) link = &(*link)->next;
    return link;
}

static void start_game(const ArenaValue *message, size_t memory_size) {
    Seat *seat = *find_seat(message) = allocate_zeroed(1, sizeof *seat);
    seat->id = arena_get(message, "id")->number;
    seat->number = (int)arena_get(message, "seat")->number;
    seat->rng = (uint64_t)arena_get(message, "seed")->number;
    seat->memory = allocate_zeroed(memory_size, 1);
}

static void end_game(const ArenaValue *message) {
    Seat **link = find_seat(message), *seat = *link;
    if (!seat) return;
    *link = seat->next;
    free(seat->memory);
    free(seat);
}

static ArenaAction action_of(const ArenaValue *value, const ArenaValue *catalogue) {
    if (value->type == ARENA_TEXT) {
        size_t size = strcspn(value->text, " ");
        return (ArenaAction){memcpy(allocate_zeroed(size + 1, 1), value->text, size), &NIL, value};
    }
    const ArenaValue *entry = arena_at(catalogue, (size_t)value->number);
    return (ArenaAction){arena_get(entry, "kind")->text, entry, value};
}

static void take_turn(const ArenaValue *message, const ArenaAction *(*choose)(ArenaTurn *)) {
    const ArenaValue *offered = arena_get(message, "legal"), *catalogue = arena_get(&hello, "actions");
    Seat *seat = *find_seat(message);
    if (!seat) fail("a turn came for a game that has not started");
    ArenaAction *legal = allocate_zeroed(offered->count, sizeof *legal);
    for (size_t i = 0; i < offered->count; i++) legal[i] = action_of(&offered->items[i], catalogue);
    ArenaTurn turn = {
        .legal = legal,
        .legal_count = offered->count,
        .view = arena_get(message, "view"),
        .events = arena_get(message, "events"),
        .options = arena_get(&hello, "options"),
        .game = arena_get(&hello, "game")->text,
        .seat = seat->number,
        .players = (int)arena_get(&hello, "players")->number,
        .time = arena_get(message, "time")->number,
        .memory = seat->memory,
        .rng = &seat->rng,
        .params = arena_get(&hello, "params"),
        .fallback = arena_get(message, "fallback"),
    };
    const ArenaAction *choice = choose(&turn);
    const ArenaValue *value = &NIL; /* If the choice is not one of `legal`, send nil, which Arena rejects. */
    for (size_t i = 0; i < offered->count; i++) {
        if (choice == &legal[i]) value = &offered->items[i];
        if (offered->items[i].type == ARENA_TEXT) free((void *)legal[i].kind);
    }
    free(legal);

    begin_message("act", 2);
    write_count("n", arena_get(message, "n")->number);
    write_word("action");
    if (choice == &FREE_FORM) fwrite(packed, 1, packed_size, output);
    else write_value(value);
}

int arena_play(const ArenaAction *(*choose)(ArenaTurn *turn), ArenaSettings settings) {
    take_over_standard_streams();
    if (incoming < 0) {
        fputs("This is a bot for Arena. Try it with `arena check` and the path of its directory.\n", stderr);
        return 0;
    }
    if (!(output = fdopen(outgoing, "wb"))) fail("cannot write to Arena");
    while (have_input()) {
        ArenaValue message = read_value();
        const char *type = arena_get(&message, "type")->text;
        if (strcmp(type, "turn") == 0) {
            take_turn(&message, choose);
        } else if (strcmp(type, "start") == 0) {
            start_game(&message, settings.memory_size);
        } else if (strcmp(type, "end") == 0) {
            end_game(&message);
        } else if (strcmp(type, "hello") == 0) {
            hello = message;
            message = NIL; /* This stops `hello` from being freed below. */
            begin_message("ready", 3);
            write_count("games", settings.games > 1 ? settings.games : 1);
            write_flag("view", !settings.no_view);
            write_flag("events", !settings.no_events);
        }
        if (fflush(output) != 0) fail("cannot write to Arena");
        free_value(&message);
    }
    return 0;
}
