#include "tuner/job/campaign.hpp"

#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/simulated_runner.hpp"

using namespace tuner;

namespace {

// Each trial takes a second.
struct Chore final : ScheduledJob {
  explicit Chore(tests::SimulatedRunner& clock) : clock(clock) {}

  [[nodiscard]] double weight() const override { return claim; }
  [[nodiscard]] bool needs_the_others() const override { return is_dependent; }
  [[nodiscard]] Outlook outlook() const override { return {gain, 1, closing_s, trials < wanted}; }
  void give_up(const JobError& error) override { failure = error.what(); }

  void begin(double /*share_s*/, double /*deadline_s*/) override {
    began_s = clock.now();
    if (is_broken) throw JobError("broken");
  }

  bool search(double deadline_s, std::optional<double> pause_s) override {
    for (; clock.now() + 3 <= deadline_s && clock.now() < pause_s.value_or(HUGE_VAL); ++trials) {
      if (trials == space_size) return false;
      clock.pass(1);
    }
    return true;
  }

  void conclude(double /*deadline_s*/) override {
    clock.pass(closing_s);
    ended_s = clock.now();
  }

  tests::SimulatedRunner& clock;
  double claim = 1;
  double gain = 0;
  double closing_s = 2;
  int wanted = 0;
  int space_size = 1000;
  bool is_dependent = false;
  bool is_broken = false;
  int trials = 0;
  double began_s = -1;
  double ended_s = -1;
  std::string failure;
};

struct Chores {
  void run() { run_campaign(clock, {&a, &b, &c}, 300); }

  tests::SimulatedRunner clock;
  Chore a{clock};
  Chore b{clock};
  Chore c{clock};
};

}  // namespace

TEST_CASE_METHOD(Chores, "The search that gains gets most of the budget, and all end within it") {
  b.gain = 0.2;
  run();
  CHECK(b.trials > 2 * a.trials);
  CHECK(std::min(a.trials, c.trials) >= 30);
  CHECK(std::min({a.ended_s, b.ended_s, c.ended_s}) > 0);
  CHECK(clock.now() <= 300);
  CHECK(clock.now() > 290);
}

TEST_CASE_METHOD(Chores, "A search with too few trials comes before one that gains") {
  a.wanted = 120;
  b.gain = 0.2;
  run();
  CHECK(a.trials >= 120);
  CHECK(b.trials > c.trials);
}

TEST_CASE_METHOD(Chores, "A job with most of the weight does not pause, and leaves the rest") {
  a.claim = 18;
  run();
  CHECK(a.ended_s <= b.began_s);
  CHECK(a.trials > 260);
  CHECK(std::min(b.trials, c.trials) >= 8);
  CHECK(clock.now() <= 300);
}

TEST_CASE_METHOD(Chores, "What a failure or a small space leaves goes to the others") {
  a.is_broken = true;
  b.space_size = 5;
  run();
  CHECK(a.failure == "broken");
  CHECK(b.ended_s > 0);
  CHECK(c.trials > 280);
}

TEST_CASE_METHOD(Chores, "A job that needs the others begins after them, and keeps its share") {
  a.is_dependent = true;
  run();
  CHECK(a.began_s >= std::max(b.ended_s, c.ended_s));
  CHECK(a.trials > 90);
}

TEST_CASE_METHOD(Chores,
                 "A job whose checks outlast its share ends at once, and starves no other") {
  a.closing_s = 260;
  run();
  CHECK(a.trials == 1);
  CHECK(a.ended_s <= b.began_s);
  CHECK(std::min(b.trials, c.trials) >= 5);
  CHECK(clock.now() <= 300);
}
