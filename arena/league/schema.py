"""The SQL tables of a league, as one script for each format.

To change the tables, add a script to `STEPS`, which also raises `FORMAT`. Never edit a script that has been released.
"""

import struct
from hashlib import blake2b

APPLICATION_ID = 0x4152454E  # "AREN"

# The packed result of one seat in one game: rank, whether it had a fault, score, seconds and decisions.
SEAT = struct.Struct("<B?dfI")


def checksum(rotation: int, data: bytes) -> int:
    """Hash data from one game of a deal. The hash has 56 bits, so the sum over all rotations fits an SQLite integer."""
    return int.from_bytes(blake2b(data, digest_size=7, salt=bytes([rotation])).digest())


_FORMAT_1_SQL = """
CREATE TABLE competitors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,           -- the name, without regard to letter case
    token_hash BLOB UNIQUE,             -- NULL once revoked
    most_bots INTEGER NOT NULL DEFAULT 1
);

CREATE TABLE bots (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,
    entered INTEGER REFERENCES versions,  -- the submitted version; NULL if it only ever ran from a path
    retired INTEGER NOT NULL DEFAULT 0,
    owner INTEGER REFERENCES competitors  -- NULL for the organiser's
);

CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    bot INTEGER NOT NULL REFERENCES bots,
    digest TEXT NOT NULL,               -- its files are in bots/ID/
    created REAL NOT NULL,
    UNIQUE (bot, digest)
);

CREATE TABLE game_files (
    digest TEXT PRIMARY KEY,            -- the file is games/DIGEST.py
    game TEXT NOT NULL,
    edition TEXT NOT NULL               -- files of one edition are rated together
);

CREATE TABLE rulesets (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    players INTEGER NOT NULL,
    options TEXT NOT NULL,              -- JSON: those that differ from their defaults
    edition TEXT NOT NULL,              -- empty unless the game comes from a file
    pure_luck INTEGER NOT NULL,
    UNIQUE (game, players, options, edition)
);

CREATE TABLE tournaments (
    id INTEGER PRIMARY KEY,
    ruleset INTEGER NOT NULL REFERENCES rulesets,
    game_file TEXT REFERENCES game_files,
    command TEXT NOT NULL,              -- a digest of what was asked for; the same one resumes
    limits TEXT NOT NULL,               -- JSON
    seed TEXT NOT NULL,
    warnings TEXT NOT NULL,             -- JSON: sentences to show under its standings
    stage INTEGER NOT NULL DEFAULT 0,
    deals_asked INTEGER,                -- NULL for the default
    deals INTEGER,                      -- for each table of the current stage
    started REAL NOT NULL,
    deadline REAL,
    finished REAL,
    games INTEGER NOT NULL DEFAULT 0,
    games_left INTEGER,                 -- this and the next two are as last seen by the runner
    games_a_second REAL,
    seen REAL
);

CREATE TABLE entries (
    tournament INTEGER NOT NULL REFERENCES tournaments,
    place INTEGER NOT NULL,
    version INTEGER NOT NULL REFERENCES versions,
    games INTEGER NOT NULL DEFAULT 0,   -- rated or not, and once for each seat
    faults INTEGER NOT NULL DEFAULT 0,
    logged INTEGER NOT NULL DEFAULT 0,  -- characters of log kept
    withdrawn INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (tournament, place)
) WITHOUT ROWID;

-- The results of a deal's games lie together here, so that the standings read no other large table.
CREATE TABLE deals (
    id INTEGER PRIMARY KEY,
    ruleset INTEGER NOT NULL REFERENCES rulesets,
    tournament INTEGER NOT NULL REFERENCES tournaments,
    stage INTEGER NOT NULL,
    table_number INTEGER NOT NULL,
    number INTEGER NOT NULL,
    label INTEGER NOT NULL,
    luck BLOB NOT NULL,
    circle BLOB NOT NULL,               -- version ids, 32 bits each, little-endian, in their least rotation
    played INTEGER NOT NULL,            -- a bit for each rotation of the circle
    rated INTEGER NOT NULL,             -- all rotations are played, and no bot of it was withdrawn
    results BLOB NOT NULL,              -- a SEAT for each rotation and seat
    UNIQUE (label, ruleset, circle)
);
CREATE INDEX deals_by_tournament ON deals (tournament);

CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    deal INTEGER NOT NULL REFERENCES deals,
    rotation INTEGER NOT NULL,          -- seat 0 is this place of the circle
    tournament INTEGER NOT NULL REFERENCES tournaments,
    rules_version INTEGER NOT NULL,
    moves BLOB NOT NULL,
    stats BLOB,                         -- msgpack
    logs BLOB                           -- msgpack: [turn, seat, text]
);

CREATE TABLE faults (
    game INTEGER NOT NULL REFERENCES games,
    seat INTEGER NOT NULL,
    tournament INTEGER NOT NULL REFERENCES tournaments,
    version INTEGER NOT NULL REFERENCES versions,
    kind TEXT NOT NULL,
    turn INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (game, seat)
);
CREATE INDEX faults_by_entry ON faults (tournament, version, kind, game);

CREATE TABLE logs (                     -- the stderr of a bot's processes, a row for each heat
    id INTEGER PRIMARY KEY,
    tournament INTEGER NOT NULL REFERENCES tournaments,
    version INTEGER NOT NULL REFERENCES versions,
    text TEXT NOT NULL
);
CREATE INDEX logs_by_version ON logs (version);
"""

# From format 2 on, a deal is rated once it and all earlier deals at its table are complete. Withdrawing a bot no longer
# makes any deal unrated. A tournament's `stage` and `deals` are now stored in its rounds.
_FORMAT_2_SQL = """
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    tournament INTEGER NOT NULL REFERENCES tournaments,
    tables BLOB NOT NULL                -- msgpack: a Round of records.py
);
CREATE INDEX rounds_by_tournament ON rounds (tournament);

ALTER TABLE versions ADD COLUMN params TEXT NOT NULL DEFAULT '{}';  -- JSON; they are part of the digest
ALTER TABLE versions ADD COLUMN submission INTEGER;  -- it rises with each one entered; NULL if it never was
-- Format 1 did not note which earlier versions were submitted, so all count.
UPDATE versions SET submission = id WHERE id <= (SELECT entered FROM bots WHERE bots.id = bot);
ALTER TABLE versions ADD COLUMN files_digest TEXT;  -- what its digest would be with no params
UPDATE versions SET files_digest = digest;

ALTER TABLE tournaments ADD COLUMN pairing TEXT NOT NULL DEFAULT '{}';  -- JSON: a PairingPlan of records.py
ALTER TABLE tournaments ADD COLUMN final INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tournaments ADD COLUMN void INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN disqualified INTEGER NOT NULL DEFAULT 0;
ALTER TABLE bots ADD COLUMN forgotten INTEGER NOT NULL DEFAULT 0;  -- it has lost its name, its files and its logs

ALTER TABLE competitors ADD COLUMN had_token INTEGER NOT NULL DEFAULT 0;
UPDATE competitors SET had_token = 1;
ALTER TABLE competitors ADD COLUMN bot INTEGER REFERENCES bots;  -- a student's, which may have no version yet
CREATE TABLE identities (               -- by which an export or a roster knows a student
    competitor INTEGER NOT NULL REFERENCES competitors,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
CREATE TABLE handins (                  -- what exports have had, so that an old one puts back no old version
    competitor INTEGER NOT NULL REFERENCES competitors,
    digest TEXT NOT NULL,               -- of the export's names for it, and its files
    version INTEGER REFERENCES versions,  -- the student's entered one, once it had been dealt with
    PRIMARY KEY (competitor, digest)
) WITHOUT ROWID;
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,             -- random
    competitor INTEGER NOT NULL REFERENCES competitors,
    received REAL NOT NULL,
    name TEXT NOT NULL,
    filename TEXT NOT NULL,
    token_hash BLOB NOT NULL,           -- of the token that it came with
    result TEXT,                        -- JSON: an UploadResult of uploads.py. Until then its file is uploads/ID
    report TEXT NOT NULL DEFAULT ''
);
CREATE INDEX uploads_by_competitor ON uploads (competitor, received);
CREATE TABLE practice_games (           -- against the house bots, and no part of any tournament
    id INTEGER PRIMARY KEY,             -- random, since whoever knows it can watch the game
    version INTEGER NOT NULL REFERENCES versions,
    played REAL NOT NULL,
    game BLOB NOT NULL                  -- msgpack: a PracticeRecord of practice.py
);
CREATE INDEX practice_games_by_version ON practice_games (version);

CREATE TABLE new_rulesets (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    players INTEGER NOT NULL,
    options TEXT NOT NULL,
    edition TEXT NOT NULL,
    pure_luck INTEGER NOT NULL,
    teams TEXT NOT NULL,                -- JSON: the seats of each, or [] if each seat plays for itself
    openings INTEGER NOT NULL,
    all_options TEXT NOT NULL,          -- JSON: with their defaults. Format 1 noted none
    rank_by TEXT NOT NULL,              -- as the game said at its latest tournament
    UNIQUE (game, players, options, edition, teams, openings)
);
INSERT INTO new_rulesets SELECT *, '[]', 0, '{}', CASE players WHEN 1 THEN 'score' ELSE 'place' END FROM rulesets;
DROP TABLE rulesets;
ALTER TABLE new_rulesets RENAME TO rulesets;

-- A deal's circle has a version for each team, where there are teams. Its results are still by rotation and seat.
-- By these sums over its games, the standings find a table that repeats itself.
ALTER TABLE deals ADD COLUMN starts INTEGER NOT NULL DEFAULT 0;  -- of their luck and openings; format 1 noted none
ALTER TABLE deals ADD COLUMN plays INTEGER NOT NULL DEFAULT 0;  -- of their moves
CREATE TEMP TABLE plays (deal INTEGER PRIMARY KEY, total INTEGER);
INSERT INTO plays SELECT deal, sum(checksum(rotation, CAST(moves AS BLOB))) FROM games GROUP BY deal;
UPDATE deals SET plays = ifnull((SELECT total FROM plays WHERE deal = id), 0);
DROP TABLE plays;
"""

# migration.py converts the rows after this script. The columns `stage` and `deals` of `tournaments` are no longer used.
_FORMAT_3_SQL = """
CREATE TABLE contest (                  -- one row at most
    id INTEGER PRIMARY KEY CHECK (id = 1),
    contest TEXT NOT NULL               -- JSON: a StoredContest of contest.py
);
CREATE INDEX versions_by_files ON versions (bot, files_digest, submission);
DROP TABLE game_files;
CREATE TABLE game_files (digest TEXT PRIMARY KEY);  -- games/DIGEST.py, or games/DIGEST if that ends in .zip
CREATE TABLE replay_files (             -- only the latest files are kept
    ends_at INTEGER PRIMARY KEY,        -- the total size of all files ever stored, including this one
    game INTEGER NOT NULL UNIQUE REFERENCES games,
    suffix TEXT NOT NULL,
    size INTEGER NOT NULL,
    data BLOB NOT NULL                  -- zlib
);

CREATE TABLE new_rulesets (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    players INTEGER NOT NULL,
    options TEXT NOT NULL,
    edition TEXT NOT NULL,              -- it changes when the game's code no longer replays the stored games
    pure_luck INTEGER NOT NULL,
    teams TEXT NOT NULL,
    openings INTEGER NOT NULL,
    all_options TEXT NOT NULL,
    rank_by TEXT NOT NULL,
    move_time REAL NOT NULL,
    bank REAL NOT NULL,
    joined_to INTEGER REFERENCES rulesets,  -- set by --same-rules
    UNIQUE (game, players, options, edition, teams, openings, move_time, bank)
);
INSERT INTO new_rulesets SELECT *, 0, 0, NULL FROM rulesets WHERE id IN (SELECT ruleset FROM tournaments);
DROP TABLE rulesets;
ALTER TABLE new_rulesets RENAME TO rulesets;
INSERT INTO game_files SELECT DISTINCT game_file FROM tournaments WHERE game_file IS NOT NULL;

ALTER TABLE tournaments RENAME COLUMN command TO settings;  -- JSON: a run with the same resolved settings resumes it
ALTER TABLE tournaments RENAME COLUMN warnings TO unprotected;  -- JSON: the protections that the sandbox lacked
ALTER TABLE tournaments ADD COLUMN seed_given INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tournaments ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;  -- it ended before its games were played
ALTER TABLE tournaments ADD COLUMN contest_ruleset INTEGER REFERENCES rulesets;  -- the contest's at the start
UPDATE tournaments SET settings = '{}', abandoned = finished IS NULL, finished = coalesce(finished, seen, started);
ALTER TABLE bots ADD COLUMN named_by_competitor INTEGER NOT NULL DEFAULT 0;  -- 0 if the organiser chose the name
-- Earlier formats did not record who chose a name, so assume the competitor wherever they could have uploaded it.
UPDATE bots SET named_by_competitor = 1
    WHERE owner IN (SELECT id FROM competitors WHERE had_token AND bot IS NOT bots.id);
ALTER TABLE versions ADD COLUMN saw_game INTEGER NOT NULL DEFAULT 1;  -- it could load the game's code when checked
ALTER TABLE versions ADD COLUMN copied_from INTEGER;  -- the author, if it was copied with NAME=THEIR_BOT
CREATE TEMP TABLE first_owners (files TEXT PRIMARY KEY, owner INTEGER, version INTEGER);
INSERT INTO first_owners
    SELECT files_digest, owner, min(versions.id) FROM versions JOIN bots ON bots.id = bot GROUP BY 1;
UPDATE versions SET copied_from = (SELECT owner FROM first_owners WHERE files = files_digest)
    WHERE bot IN (SELECT id FROM bots WHERE entered IS NULL AND owner IS NULL
        AND key NOT IN ('random', 'greedy', 'tactician', 'search'));
DROP TABLE first_owners;
ALTER TABLE entries ADD COLUMN grants TEXT NOT NULL DEFAULT '[]';  -- JSON: the words that --allow takes
ALTER TABLE uploads ADD COLUMN params TEXT NOT NULL DEFAULT '{}';  -- JSON

-- A group of students is a competitor that owns their bot. Each member is a competitor too, with a token and a grade.
-- A bot's `retired` is 2 while its owner is a member of a group, or is a group with no members.
ALTER TABLE competitors ADD COLUMN is_group INTEGER NOT NULL DEFAULT 0;
ALTER TABLE competitors ADD COLUMN member_of INTEGER REFERENCES competitors;
ALTER TABLE competitors ADD COLUMN canvas_id TEXT;  -- this and the next three are a Contact of students.py
ALTER TABLE competitors ADD COLUMN roster_id TEXT;
ALTER TABLE competitors ADD COLUMN email TEXT;
ALTER TABLE competitors ADD COLUMN username TEXT;
-- Format 2 did not record which of several identities of one kind is the latest, so only single ones are copied.
UPDATE competitors SET (canvas_id, email, username) = (
    SELECT max(key) FILTER (WHERE kind = 'canvas'), max(key) FILTER (WHERE kind = 'email'),
        coalesce(max(key) FILTER (WHERE kind = 'login'), max(key) FILTER (WHERE kind = 'github'))
    FROM (SELECT kind, key FROM identities WHERE competitor = competitors.id GROUP BY kind HAVING count(*) = 1)
);
ALTER TABLE versions ADD COLUMN late TEXT;  -- 'yes', 'no' or 'draft'; NULL if it is not known
ALTER TABLE handins ADD COLUMN cells TEXT;  -- the roster's cells that described this submission

ALTER TABLE versions ADD COLUMN left_out TEXT;  -- why it last could not play, in words for its competitor
CREATE TABLE invitations (
    id INTEGER PRIMARY KEY,
    code_hash BLOB NOT NULL UNIQUE,
    created REAL NOT NULL,
    most_uses INTEGER,                  -- NULL for no limit
    uses INTEGER NOT NULL DEFAULT 0,
    revoked INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE organiser (                -- one row at most
    id INTEGER PRIMARY KEY CHECK (id = 1),
    token_hash BLOB                     -- NULL once revoked
);
CREATE TABLE actions (                  -- the log of the organiser's page
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    text TEXT NOT NULL,
    competitors TEXT NOT NULL           -- JSON: the ids of the competitors whose names or bots the text mentions
);
CREATE TABLE separations (              -- two bots that never share a table. The lower id is first
    first INTEGER NOT NULL REFERENCES bots,
    second INTEGER NOT NULL REFERENCES bots,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
CREATE TABLE dismissals (               -- a dismissed finding of the audit. The lower id is first
    kind TEXT NOT NULL,
    first INTEGER NOT NULL REFERENCES versions,
    second INTEGER NOT NULL REFERENCES versions,
    PRIMARY KEY (kind, first, second)
) WITHOUT ROWID;

-- A recorded comparison is a tournament that is never rated or public, and never supplies the contest's rules.
ALTER TABLE tournaments ADD COLUMN is_comparison INTEGER NOT NULL DEFAULT 0;
CREATE TABLE paired_games (
    tournament INTEGER NOT NULL REFERENCES tournaments,
    number INTEGER NOT NULL,            -- the deal's number
    side INTEGER NOT NULL,              -- 0 for the first bot's game, and 1 for the second's
    game INTEGER NOT NULL REFERENCES games,
    start INTEGER NOT NULL,             -- as in a GameRecord of records.py
    PRIMARY KEY (tournament, number, side)
) WITHOUT ROWID;
CREATE TABLE tunings (                  -- the progress of each search of `arena tune`
    key TEXT PRIMARY KEY,               -- a hash of the bot, the ranges, the opponents and the rules
    search BLOB NOT NULL                -- msgpack: a StoredSearch of tunings.py
) WITHOUT ROWID;
"""

STEPS = [_FORMAT_1_SQL, _FORMAT_2_SQL, _FORMAT_3_SQL]  # Step n takes a league from format n to format n + 1.
FORMAT = len(STEPS)
