#include "db/schema.hpp"

#include <array>

namespace tuner::db {
namespace {

constexpr const char* version_1 = R"sql(
CREATE TABLE devices (
  id          TEXT PRIMARY KEY,  -- the hardware under one version of its driver
  hardware    TEXT NOT NULL,     -- stays the same over a driver update
  model       TEXT NOT NULL,
  name        TEXT NOT NULL,
  host        TEXT NOT NULL,
  driver      TEXT NOT NULL,
  description TEXT NOT NULL      -- JSON: all that the driver reports
);

CREATE TABLE runs (
  id            TEXT PRIMARY KEY,
  started_at    TEXT NOT NULL,   -- UTC
  command       TEXT NOT NULL,
  tuner_version TEXT NOT NULL,
  boot_id       TEXT NOT NULL,
  device_id     TEXT NOT NULL REFERENCES devices,
  kernel        TEXT NOT NULL,
  precision     INTEGER NOT NULL,
  arguments     TEXT NOT NULL,   -- JSON
  software_id   TEXT NOT NULL,   -- the library's build ID
  software_path TEXT NOT NULL,
  build_options TEXT NOT NULL,
  settings      TEXT NOT NULL    -- JSON: space, strategy, seed, budget
);
CREATE INDEX runs_by_problem ON runs (kernel, precision, arguments, device_id);

-- A run without a row here is going on, was killed, or went down with its machine.
CREATE TABLE run_ends (
  run_id   TEXT PRIMARY KEY REFERENCES runs,
  ended_at TEXT NOT NULL
);

-- Written to disk before a candidate reaches the device.
CREATE TABLE launches (
  run_id        TEXT NOT NULL REFERENCES runs,
  configuration TEXT NOT NULL,
  PRIMARY KEY (run_id, configuration)
) WITHOUT ROWID;

CREATE TABLE trials (
  run_id        TEXT NOT NULL REFERENCES runs,
  sequence      INTEGER NOT NULL,
  purpose       TEXT NOT NULL,   -- baseline, search, final (timed again), verification
  configuration TEXT NOT NULL,   -- JSON, with sorted keys
  status        TEXT NOT NULL,
  cause         TEXT NOT NULL,
  at_s          REAL NOT NULL,   -- into the run
  build_s       REAL NOT NULL,
  device_s      REAL NOT NULL,
  time_ms       REAL,            -- the median at the first shape
  measurements  TEXT NOT NULL,   -- JSON: per shape, samples of [device_ms, host_ms]
  PRIMARY KEY (run_id, sequence)
);
CREATE INDEX checks ON trials (configuration, run_id)
  WHERE purpose = 'verification' OR status = 'wrong result';

CREATE TABLE finals (
  run_id        TEXT NOT NULL REFERENCES runs,
  heat          INTEGER NOT NULL,  -- a run holds another if its finalists fail
  rank          INTEGER NOT NULL,  -- a set that does not beat the baseline ranks below it
  configuration TEXT NOT NULL,
  is_baseline   INTEGER NOT NULL,
  clock         TEXT NOT NULL,     -- device or host
  time_ms       REAL NOT NULL,
  spread        REAL NOT NULL,
  samples       TEXT NOT NULL,
  PRIMARY KEY (run_id, heat, rank)
);

CREATE TABLE thresholds (
  run_id    TEXT PRIMARY KEY REFERENCES runs,
  threshold TEXT NOT NULL          -- JSON
);

CREATE VIEW verdicts AS
SELECT r.*, d.hardware, t.configuration, t.status = 'ok' AS passed
FROM trials t JOIN runs r ON r.id = t.run_id JOIN devices d ON d.id = r.device_id
WHERE t.purpose = 'verification' OR t.status = 'wrong result';

-- Per device, library and problem: the latest run's first finalist that passed its verification.
-- It is not verified while a later failure on that hardware stands, which only a pass with the same
-- library clears.
CREATE VIEW winners AS
SELECT run_id, heat, rank, started_at, device_id, kernel, precision, arguments, software_id,
       software_path, build_options, configuration, time_ms,
       NOT EXISTS (
         SELECT 1 FROM verdicts bad
         WHERE NOT bad.passed AND bad.started_at >= w.started_at
           AND (bad.configuration, bad.hardware, bad.kernel, bad.precision, bad.arguments) =
               (w.configuration, w.hardware, w.kernel, w.precision, w.arguments)
           AND NOT EXISTS (
             SELECT 1 FROM verdicts good
             WHERE good.passed AND good.started_at > bad.started_at
               AND (good.configuration, good.hardware, good.kernel, good.precision, good.arguments,
                    good.software_id, good.build_options) =
                   (bad.configuration, bad.hardware, bad.kernel, bad.precision, bad.arguments,
                    bad.software_id, bad.build_options))) AS verified
FROM (SELECT f.*, r.*, d.hardware, row_number() OVER (
        PARTITION BY device_id, kernel, precision, arguments, software_id, build_options
        ORDER BY r.started_at DESC, r.id, f.heat DESC, f.rank) AS place
      FROM finals f JOIN runs r ON r.id = f.run_id JOIN devices d ON d.id = r.device_id
      WHERE (SELECT min(t.status = 'ok') FROM trials t
             WHERE t.purpose = 'verification' AND t.configuration = f.configuration
               AND t.run_id = f.run_id)) w
WHERE place = 1;
)sql";

constexpr const char* version_2 = R"sql(
-- The runs that came from a file. One of another tuner has the command 'import', and an id that
-- its content gives.
CREATE TABLE imports (
  run_id      TEXT PRIMARY KEY REFERENCES runs,
  source      TEXT NOT NULL,
  imported_at TEXT NOT NULL
);

-- Derived from an imported run's trials, so that a comparison need not read them; see digest.hpp.
CREATE TABLE digests (
  run_id  TEXT PRIMARY KEY REFERENCES runs,
  results INTEGER NOT NULL,
  effects TEXT NOT NULL,   -- JSON
  times   BLOB NOT NULL
);

-- What a run on a workload's calls found; see tuner/lineup.hpp.
CREATE TABLE lineups (
  run_id TEXT PRIMARY KEY REFERENCES runs,
  lineup TEXT NOT NULL     -- JSON
);
)sql";

constexpr const char* version_3 = R"sql(
DROP VIEW winners;
DROP VIEW IF EXISTS run_winners;
DROP VIEW verdicts;

CREATE VIEW verdicts AS
SELECT r.*, d.hardware, d.model, t.configuration, t.status = 'ok' AS passed,
       r.id IN (SELECT run_id FROM imports) AS imported
FROM trials t JOIN runs r ON r.id = t.run_id JOIN devices d ON d.id = r.device_id
WHERE t.purpose = 'verification' OR t.status = 'wrong result';

-- Per run: the first finalist that passed its verification, or the one that another tuner names.
-- It has `failed` while a later failure on that hardware stands, which only a pass with the same
-- library clears. An imported one has `passed_here` by the last check on a device of its model.
CREATE VIEW run_winners AS
SELECT f.run_id, f.heat, f.rank, f.configuration, f.time_ms, r.started_at, r.command, r.device_id,
       r.kernel, r.precision, r.arguments, r.software_id, r.software_path, r.build_options,
       i.source, i.run_id IS NOT NULL AS imported,
       EXISTS (
         SELECT 1 FROM verdicts bad
         WHERE NOT bad.passed
           AND (bad.started_at >= r.started_at OR (r.command, bad.command) = ('import', 'import'))
           AND (bad.configuration, +bad.hardware, +bad.kernel, bad.precision, bad.arguments) =
               (f.configuration, d.hardware, r.kernel, r.precision, r.arguments)
           AND NOT EXISTS (
             SELECT 1 FROM verdicts good
             WHERE good.passed AND NOT good.imported AND good.started_at > bad.started_at
               AND (good.configuration, +good.hardware, +good.kernel, good.precision, good.arguments,
                    good.software_id, good.build_options) =
                   (bad.configuration, bad.hardware, bad.kernel, bad.precision, bad.arguments,
                    bad.software_id, bad.build_options))) AS failed,
       (SELECT here.passed FROM verdicts here
        WHERE i.run_id IS NOT NULL AND NOT here.imported
          AND (here.configuration, +here.model, +here.kernel, here.precision, here.arguments) =
              (f.configuration, d.model, r.kernel, r.precision, r.arguments)
        ORDER BY here.started_at DESC) AS passed_here
FROM runs r JOIN devices d ON d.id = r.device_id LEFT JOIN imports i ON i.run_id = r.id
     JOIN finals f ON f.rowid = (
       SELECT g.rowid FROM finals g
       WHERE g.run_id = r.id
         AND (r.command = 'import' OR
              (SELECT min(t.status = 'ok') FROM trials t
               WHERE t.purpose = 'verification' AND t.configuration = g.configuration
                 AND t.run_id = g.run_id))
       ORDER BY g.heat DESC, g.rank);

-- Per device, library and problem: the latest run's winner, and beside it the latest imported one.
-- Of other tuners' runs it is the fastest, among those that set the most parameters. Their only date
-- is that of the import, which must not matter.
CREATE VIEW winners AS
SELECT *, NOT failed AND (NOT imported OR coalesce(passed_here, 0)) AS verified
FROM (SELECT *, row_number() OVER (
        PARTITION BY kernel, precision, arguments, device_id, software_id, build_options, imported
        ORDER BY iif(command = 'import', length(replace(configuration, ':', '')) - length(configuration), 0),
                 iif(command = 'import', time_ms, 0), iif(command = 'import', '', started_at) DESC,
                 run_id) AS place
      FROM run_winners)
WHERE place = 1;
)sql";

constexpr std::array steps{version_1, version_2, version_3};

}  // namespace

std::span<const char* const> migrations() { return steps; }

}  // namespace tuner::db
