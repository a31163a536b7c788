#include "db/result_index.hpp"

#include <algorithm>
#include <set>

#include "tuner/core/json.hpp"
#include "tuner/core/text.hpp"

namespace tuner::db {
namespace {

// A winner over a spread is named by its kernel's default size, and stays beside one for just that
// size.
auto subject_key(const IndexedRun* run) {
  return std::tuple(run->problem, run->identity, run->library, run->is_imported(), run->has_table);
}

// The key has the precision, the arguments and the kernel, each ended by a zero.
std::string without_criterion(std::string key) {
  if (key.find(objective_argument) == std::string::npos &&
      key.find(cold_cache_argument) == std::string::npos)
    return key;
  const auto begin = key.find('\0') + 1;
  const auto length = key.find('\0', begin) - begin;
  read_or_pass_over(true, [&] {
    const auto plain = with_criterion({.arguments = read_values(key.substr(begin, length))}, {});
    key.replace(begin, length, Json(plain.arguments).dump());
  });
  return key;
}

}  // namespace

ResultIndex::ResultIndex(const Database& database, const std::string& kernel)
    : database_(database),
      subjects_(database),
      checks_(std::bind_front(&ResultIndex::have_one_model, this)) {
  database.snapshot([&] {
    read_runs(kernel);
    read_links();
  });
}

void ResultIndex::read_runs(const std::string& kernel) {
  std::unordered_map<int, std::pair<int, int>> devices;
  database_.query("SELECT id, hardware, identity FROM devices", {}, [&](const Row& row) {
    devices[texts_(row.view("id"))] = {texts_(row.view("hardware")), texts_(row.view("identity"))};
  });
  std::string key;
  const auto key_of = [&](const Row& row, std::initializer_list<std::string_view> columns) {
    key.clear();
    for (const auto column : columns) (key += row.view(column)) += '\0';
    return texts_(key);
  };
  database_.query("SELECT * FROM runs WHERE ? IN ('', kernel)", {kernel}, [&](const Row& row) {
    auto& run = runs_.emplace_back();
    run.id = row.text("id");
    run.started_at = row.text("started_at");
    run.place = runs_.size();
    run.device_row = texts_(row.view("device_id"));
    std::tie(run.hardware, run.identity) = devices[run.device_row];
    run.problem = key_of(row, {"precision", "arguments", "kernel"});
    run.checked_problem = texts_(without_criterion(texts_.text(run.problem)));
    run.library = key_of(row, {"software_id", "build_options"});
    run.library_path = texts_(row.view("software_path"));
    run.is_other_tuners = row.view("command") == "import";
    const auto has = [text = row.view("settings")](const char* part) {
      return text.find(part) != std::string_view::npos;
    };
    if (!has("_of\"") && !has("\"operations\"")) return;
    read_or_pass_over(true, [&] {
      const auto settings = read_values(row.text("settings"));
      run.part_of = value_or<std::string>(settings, "part_of", "");
      run.final_of = value_or<std::string>(settings, "final_of", "");
      run.operations = value_or(settings, "operations", 0.0);
      run.bytes = value_or(settings, "bytes", 0.0);
    });
  });
}

// Scans, since a join would search each of these tables once for every run.
void ResultIndex::read_links() {
  by_id_.reserve(runs_.size());
  for (auto& run : runs_) by_id_[run.id] = &run;
  const auto for_each = [&](const std::string& sql, const auto& visit) {
    auto run = by_id_.end();
    database_.query(sql, {}, [&](const Row& row) {
      const auto id = row.view("run_id");
      if (run == by_id_.end() || run->first != id) run = by_id_.find(id);
      if (run != by_id_.end()) visit(*run->second, row);
    });
  };
  for_each("SELECT * FROM imports", [&](IndexedRun& run, const Row& row) {
    run.imported_at = row.text("imported_at");
    run.source = texts_(row.view("source"));
  });
  for_each("SELECT run_id FROM lineups", [](IndexedRun& run, const Row&) { run.has_table = true; });
  for_each("SELECT run_id FROM thresholds",
           [](IndexedRun& run, const Row&) { run.has_threshold = true; });
  for_each(
      "SELECT run_id, configuration, purpose, status FROM trials INDEXED BY checks "
      "WHERE purpose = 'verification' OR status = 'wrong result'",
      [&](IndexedRun& run, const Row& row) {
        const int set = texts_(row.view("configuration"));
        const bool passed = row.view("status") == "ok";
        checks_.add(run, set, passed);
        if (row.view("purpose") == "verification")
          (passed ? run.passed_sets : run.failed_sets).push_back(set);
      });
  for_each(
      "SELECT run_id, heat, rank, configuration, is_baseline, clock, time_ms, spread FROM finals "
      "ORDER BY run_id, heat, rank",
      std::bind_front(&ResultIndex::read_finalist, this));
}

bool ResultIndex::has_one_kernel(const IndexedRun& run) const {
  return texts_.text(run.problem).find("\"family\"") == std::string::npos;
}

void ResultIndex::read_finalist(IndexedRun& run, const Row& row) {
  run.has_final = true;
  if (!has_one_kernel(run)) return;  // its result is its table
  const auto heat = row.integer("heat");
  const bool is_baseline = row.integer("is_baseline") != 0;
  if (is_baseline) run.baseline = {heat, row.real("time_ms")};
  if (!run.winner || run.winner->heat < heat) {
    const int set = texts_(row.view("configuration"));
    if (run.is_other_tuners || (std::ranges::count(run.passed_sets, set) > 0 &&
                                std::ranges::count(run.failed_sets, set) == 0)) {
      run.winner = {set,
                    heat,
                    row.integer("rank"),
                    {.is_baseline = is_baseline,
                     .clock = row.view("clock") == "host" ? Clock::host : Clock::device,
                     .time_ms = row.real("time_ms"),
                     .spread = row.real("spread")}};
    }
  }
  if (run.winner && run.baseline && run.baseline->first == run.winner->heat)
    run.winner->baseline_ms = run.baseline->second;
}

Subject ResultIndex::subject_of(const IndexedRun& run) const {
  std::string_view key;
  const auto next = [&] {
    const auto part = key.substr(0, key.find('\0'));
    key.remove_prefix(part.size() + 1);
    return std::string(part);
  };
  Subject subject{subjects_.device(texts_.text(run.device_row))};
  key = texts_.text(run.library);
  subject.software = {next(), texts_.text(run.library_path), next()};
  key = texts_.text(run.problem);
  subject.problem.precision = static_cast<Precision>(parse_number<int>(next()).value_or(0));
  subject.problem.arguments = read_values(next());
  subject.problem.kernel = next();
  return subject;
}

bool ResultIndex::have_one_model(const IndexedRun& a, const IndexedRun& b) const {
  const std::pair key(a.hardware, b.hardware);
  if (const auto known = matches_.find(key); known != matches_.end()) return known->second;
  return matches_[key] = subjects_.device(texts_.text(a.device_row))
                             .matches_model(subjects_.device(texts_.text(b.device_row)));
}

auto ResultIndex::read_winner(const IndexedRun& run, Samples samples) const
    -> std::optional<Found<Winner>> {
  std::optional<Found<Winner>> found;
  if (!run.winner) return found;
  const auto& indexed = *run.winner;
  const auto judgement = checks_.judge(run, indexed.configuration);
  Winner winner{.run_id = run.id,
                .tuned_at = run.date(),
                .standing = indexed.standing,
                .verified = judgement.verified,
                .has_failed = judgement.has_failed,
                .baseline_ms = indexed.baseline_ms,
                .operations = run.operations,
                .bytes = run.bytes};
  if (run.is_imported()) winner.source = texts_.text(run.source);
  read_or_pass_over(run.is_imported(), [&] {
    winner.subject = subject_of(run);
    winner.standing.configuration = read_values(texts_.text(indexed.configuration));
    if (samples == Samples::read) {
      database_.query("SELECT samples FROM finals WHERE run_id = ? AND heat = ? AND rank = ?",
                      {run.id, indexed.heat, indexed.rank}, [&](const Row& row) {
                        winner.standing.samples = read_samples(row.text("samples"));
                      });
    }
    if (winner.subject.problem.arguments.contains(objective_argument)) {
      database_.query(
          "SELECT * FROM trials WHERE run_id = ? AND configuration = ? AND time_ms > 0 "
          "ORDER BY sequence DESC LIMIT 1",
          {run.id, texts_.text(indexed.configuration)}, [&](const Row& row) {
            for (const auto& each : read_trial(row).measurements)
              winner.standing.metrics.insert(each.metrics.begin(), each.metrics.end());
          });
    }
    if (run.has_threshold) {
      database_.query("SELECT threshold FROM thresholds WHERE run_id = ?", {run.id},
                      [&](const Row& row) {
                        winner.threshold = Json::parse(row.view("threshold")).get<Threshold>();
                      });
    }
    if (run.has_table) {
      database_.query("SELECT lineup FROM lineups WHERE run_id = ?", {run.id}, [&](const Row& row) {
        auto table = std::make_shared<DispatchTable>(Json::parse(row.view("lineup")));
        for (auto& call : table->calls) {
          if (judge(run.id, table->set_at(call.set)).has_failed) call.set = table->single();
        }
        winner.spread = std::move(table);
      });
    }
    found = {std::move(winner), &run, judgement};
  });
  return found;
}

Judgement ResultIndex::judge(const std::string& run_id, const Configuration& set) const {
  const auto run = by_id_.find(run_id);
  return run == by_id_.end() ? Judgement() : checks_.judge(*run->second, texts_.find(dump(set)));
}

// A set's check covers the calls that a dispatch table gives it, so an imported one needs a check
// of its own, even if the sets have passed here before.
auto ResultIndex::read_table(const IndexedRun& run) const -> std::optional<Found<StoredTable>> {
  std::optional<Found<StoredTable>> found;
  const auto read = [&](const Row& row) {
    StoredTable stored{{.id = run.id, .started_at = run.date(), .is_imported = run.is_imported()}};
    stored.subject = subjects_(row);
    stored.command = row.text("command");
    stored.settings = read_values(row.text("settings"));
    stored.dispatch = Json::parse(row.text("lineup"));
    const auto& arguments = stored.subject.problem.arguments;
    if (!arguments.contains("family") || !arguments.contains("calls")) return;
    stored.verified = !run.is_imported() || !stored.dispatch.sets.empty();
    for (const auto& set : stored.dispatch.sets) {
      const auto judgement = checks_.judge(run, texts_.find(dump(set)));
      stored.has_failed |= judgement.has_failed;
      stored.verified &=
          judgement.verified && (!run.is_imported() || judgement.is_checked_since_import);
    }
    const Judgement judgement{stored.verified, stored.has_failed, stored.verified};
    found = {std::move(stored), &run, judgement};
  };
  database_.query(
      "SELECT * FROM runs JOIN lineups ON run_id = id WHERE id = ?", {run.id},
      [&](const Row& row) { read_or_pass_over(run.is_imported(), [&] { read(row); }); });
  return found;
}

// By subject, and then the latest first. Other tuners' runs have only the date of their import,
// which must not matter: of those that set the most parameters, the best by its objective comes
// first.
void ResultIndex::sort_by_precedence(Runs& runs) const {
  std::unordered_map<const IndexedRun*, std::pair<std::ptrdiff_t, double>> merits;
  for (const auto* run : runs) {
    if (!run->is_other_tuners) continue;
    auto& merit = merits[run];
    database_.query(R"sql(
        SELECT configuration,
               coalesce(iif(json_valid(settings), json_extract(settings, '$.cost'), NULL), time_ms) AS cost
        FROM finals JOIN runs ON id = run_id WHERE run_id = ?)sql",
                    {run->id}, [&](const Row& row) {
                      merit = {-std::ranges::count(row.text("configuration"), ':'),
                               row.real("cost")};
                    });
  }
  std::map<decltype(subject_key(nullptr)), Runs> subjects;
  for (const auto* run : std::exchange(runs, {})) subjects[subject_key(run)].push_back(run);
  const auto precedes = [&](const IndexedRun* a, const IndexedRun* b) {
    if (a->is_other_tuners != b->is_other_tuners) return a->is_other_tuners;
    if (a->is_other_tuners) return std::tie(merits.at(a), a->id) < std::tie(merits.at(b), b->id);
    return std::tie(b->date(), b->started_at, a->id) < std::tie(a->date(), a->started_at, b->id);
  };
  for (auto& [key, group] : subjects) {
    std::ranges::sort(group, precedes);
    runs.insert(runs.end(), group.begin(), group.end());
  }
}

// Each subject's first result. An imported one that was verified here stays beside a newer import,
// until that has been verified too.
template <typename Result, typename Read>
std::vector<Result> ResultIndex::current(Runs runs, const Read& read) const {
  sort_by_precedence(runs);
  const auto is_confirmed = [](const Found<Result>& each) {
    return !each.run->is_imported() ||
           (each.judgement.verified && each.judgement.is_checked_since_import);
  };
  std::deque<Found<Result>> found;
  database_.snapshot([&] {
    for (const auto* run : runs) {
      const bool is_first = found.empty() || subject_key(found.back().run) != subject_key(run);
      bool is_wanted = is_first;
      if (!is_first && !is_confirmed(found.back()))
        read_or_pass_over(
            true, [&] { is_wanted = run->is_other_tuners || checks_.confirms_a_set_of(*run); });
      if (!is_wanted) continue;
      auto next = read(*run);
      if (next && (is_first || is_confirmed(*next))) found.push_back(std::move(*next));
    }
  });
  return latest_first(std::move(found));
}

// An imported result whose set passed here only before the import comes last, so that importing
// alone does not change which result is used.
template <typename Result>
std::vector<Result> ResultIndex::latest_first(std::deque<Found<Result>> found) {
  const auto key = [](const Found<Result>* each) {
    const auto& [verified, has_failed, is_checked_since_import] = each->judgement;
    const bool is_last = each->run->is_imported() && verified && !is_checked_since_import;
    return std::tuple(!is_last, std::string_view(each->run->date()), !each->run->is_imported());
  };
  std::vector<Found<Result>*> order;
  for (auto& each : found) order.push_back(&each);
  std::ranges::sort(order, [&](const Found<Result>* a, const Found<Result>* b) {
    return key(a) != key(b) ? key(a) > key(b) : a->run->id < b->run->id;
  });
  std::vector<Result> results;
  results.reserve(order.size());
  for (auto* each : order) results.push_back(std::move(each->result));
  return results;
}

// A job's final takes the place of its shards' winners, but an imported one not of local shards'.
std::vector<Winner> ResultIndex::winners(Samples samples, const Criterion& criterion) const {
  std::set<std::tuple<std::string, int, bool>> finals;
  for (const auto& run : runs_) {
    if (run.has_final && !run.final_of.empty())
      finals.emplace(run.final_of, run.problem, run.is_imported());
  }
  Runs runs;
  for (const auto& run : runs_) {
    const bool is_superseded =
        !run.part_of.empty() && (finals.contains({run.part_of, run.problem, false}) ||
                                 finals.contains({run.part_of, run.problem, run.is_imported()}));
    if (run.has_final && !is_superseded) runs.push_back(&run);
  }
  auto all = current<Winner>(std::move(runs),
                             [&](const IndexedRun& run) { return read_winner(run, samples); });
  std::erase_if(all, [&](const Winner& winner) {
    return criterion && criterion_of(winner.subject.problem) != *criterion;
  });
  return all;
}

std::vector<Winner> ResultIndex::run_winners(Samples samples) const {
  std::deque<Found<Winner>> found;
  database_.snapshot([&] {
    for (const auto& run : runs_) {
      if (auto winner = read_winner(run, samples)) found.push_back(std::move(*winner));
    }
  });
  return latest_first(std::move(found));
}

std::vector<StoredTable> ResultIndex::dispatch_tables() const {
  Runs runs;
  for (const auto& run : runs_) {
    if (run.has_table && !has_one_kernel(run)) runs.push_back(&run);
  }
  auto all =
      current<StoredTable>(std::move(runs), [&](const IndexedRun& run) { return read_table(run); });
  std::ranges::stable_partition(
      all, [](const StoredTable& stored) { return !stored.is_imported || stored.verified; });
  return all;
}

std::vector<Verdict> ResultIndex::local_verdicts() const {
  const auto checks = checks_.local_checks();
  std::vector<Verdict> verdicts;
  verdicts.reserve(checks.size());
  for (const auto& [run, configuration, passed] : checks) {
    auto subject = subject_of(*run);
    subject.problem = with_criterion(std::move(subject.problem), {});
    verdicts.push_back({std::move(subject), read_values(texts_.text(configuration)), passed});
  }
  return verdicts;
}

}  // namespace tuner::db
