#include "db/schema.hpp"

#include <array>

namespace tuner::db {
namespace {

constexpr const char* version_1 = R"sql(
CREATE TABLE devices (
  id          TEXT PRIMARY KEY,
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

-- What a run over several shapes found; see tuner/core/dispatch_table.hpp.
CREATE TABLE lineups (
  run_id TEXT PRIMARY KEY REFERENCES runs,
  lineup TEXT NOT NULL     -- JSON
);
)sql";

constexpr const char* version_3 = "";  // it changed only the views

constexpr const char* version_4 = R"sql(
DROP VIEW IF EXISTS winners;
DROP VIEW IF EXISTS run_winners;
DROP VIEW IF EXISTS verdicts;

-- Device::id(): the hardware under one version of its driver, on whichever host. `id` names the row.
ALTER TABLE devices ADD COLUMN identity TEXT NOT NULL DEFAULT '';
UPDATE devices SET identity = coalesce(identity_of(description), id),
                   hardware = coalesce(hardware_of(description), hardware),
                   model = coalesce(model_of(description), model);
CREATE INDEX devices_by_identity ON devices (identity, host);

-- It has all that is read of a check, so that the trials themselves are not touched.
DROP INDEX checks;
CREATE INDEX checks ON trials (run_id, configuration, purpose, status)
  WHERE purpose = 'verification' OR status = 'wrong result';

-- Likewise for a finalist, without its samples, which fill pages.
CREATE INDEX finalists ON finals (run_id, heat, rank, configuration, is_baseline, clock, time_ms, spread);
)sql";

constexpr const char* version_5 = R"sql(
-- These do not come back from a server or from a client; see removal.hpp.
CREATE TABLE removed_runs (
  run_id     TEXT PRIMARY KEY,
  removed_at TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX devices_by_hardware ON devices (hardware, identity);
)sql";

constexpr std::array steps{version_1, version_2, version_3, version_4, version_5};

}  // namespace

const std::map<std::string, std::vector<std::string>>& run_tables() {
  static const std::map<std::string, std::vector<std::string>> keys{
      {"runs", {"id"}},
      {"run_ends", {"run_id"}},
      {"launches", {"run_id", "configuration"}},
      {"trials", {"run_id", "sequence"}},
      {"finals", {"run_id", "heat", "rank"}},
      {"thresholds", {"run_id"}},
      {"lineups", {"run_id"}}};
  return keys;
}

std::span<const char* const> migrations() { return steps; }

}  // namespace tuner::db
