#include "tests/support/catch.hpp"
#include "tests/support/tuned.hpp"

using namespace tests;

TEST_CASE_METHOD(Running, "A winner is applied until the program sets its own") {
  store_axpy();
  const auto before = tuner::read_file(database);
  const auto outcome = user("axpy=4096 show=Xaxpy,WGS override=32 axpy=4096 show=Xaxpy,WGS exit=7");
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "XaxpyFastest/16\nWGS=16\nXaxpyFastest/32\nWGS=32\n");
  CHECK_THAT(outcome.err, has("applied xaxpy") && has("kept xaxpy"));
  CHECK_THAT(user("override=32 axpy=4096").err, has("kept xaxpy") && !has("applied"));
  CHECK(tuner::read_file(database) == before);
}

TEST_CASE_METHOD(Running, "If anything is amiss the program runs as it would have, with one line") {
  const auto [amiss, cause] = GENERATE(
      std::pair<std::string, std::string>("no file", "no database"),
      std::pair("no SQLite", "results.db"), std::pair("driver", "another driver"),
      std::pair("library", "another CLBlast"), std::pair("machine", "on this machine"),
      std::pair("options", "CLBLAST_BUILD_OPTIONS"), std::pair("imported", "on this machine"));
  if (amiss == "driver") device.driver = "0.1";
  if (amiss == "library") software.id = "other";
  if (amiss == "options") software.build_options = "-DA=1";
  if (amiss == "machine") {
    device.host = "other";
    ++device.compute_units;
  }
  if (amiss == "no SQLite") {
    write("results.db", "some text");
  } else if (amiss == "imported") {
    json("import", {write("axpy.json", axpy_file(device.name, {2, 1}))});
  } else if (amiss != "no file") {
    store_axpy();
  }
  const auto outcome = run("run", {BLAS_USER_PROGRAM, "axpy=4096", "axpy=4096"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == Program({BLAS_USER_PROGRAM, "axpy=4096", "axpy=4096"}).wait().out);
  CHECK_THAT(outcome.err, has(cause));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK(std::filesystem::exists(database) == (amiss != "no file"));
}

TEST_CASE_METHOD(Running, "What the same hardware stored under another host name is applied") {
  device.host = "an earlier container";
  store_axpy();
  CHECK(launches("axpy=4096") == "XaxpyFastest/16\n");
  const auto ignored = [&](const std::string& start) {
    return shell("trap '' INT; " + start + " grep SigIgn /proc/self/status").out;
  };
  CHECK(ignored(TUNER_PROGRAM " run --") == ignored(""));
}

TEST_CASE_METHOD(Running, "After a driver update, verify makes a winner usable again") {
  device.driver = "0.1";
  store_axpy();
  json("verify --all");
  CHECK(launches("axpy=4096") == "XaxpyFastest/16\n");
}

TEST_CASE_METHOD(Running, "A lowered threshold does not take the shapes that it would harm") {
  store_gemm();
  CHECK_THAT(launches("c_gemm=64,64,64"), has("Xgemm/2"));
  CHECK_THAT(launches("gemm=8,8,50000 gemm=17,17,200 gaps=64,64,64"),
             has("XgemmDirect") && !has("Xgemm/") && !has("XgemmStridedBatched"));

  const auto starved = user("no_memory gemm=64,64,64");
  CHECK(starved.status == 0);
  CHECK_THAT(starved.out, has("XgemmDirect"));
  CHECK_THAT(starved.err, has("failed with status -4"));
}

TEST_CASE_METHOD(Running, "A repeated Gemm follows changes of queue, context and parameters") {
  store_gemm();
  const std::string call = "gemm=64,64,64 ";
  const auto first = launches(call);
  const auto after_two = [&](const std::string& steps) {
    return launches(call + call + steps).substr(2 * first.size());
  };
  CHECK(after_two(call + "new_queue c_" + call) == first + first);
  for (const auto& other : {"unordered " + call, "lend" + call.substr(4)})
    CHECK(after_two(other) == first);
  CHECK(launches("binaries " + call + call + "new_context " + call).ends_with(first));
  CHECK(after_two("clear " + call) == launches("clear") + first);
  CHECK_THAT(after_two("threshold=100 " + call), has("XgemmDirect") && !has("Xgemm/"));
  CHECK_THAT(after_two("new_queue no_memory " + call), has("XgemmDirect") && !has("Xgemm/"));
  CHECK(after_two("rows=64,64,64,1 rows=64,64,64,1,0").ends_with("status -1009\n"));
}

// The program checks each result.
TEST_CASE_METHOD(Running, "A repeated Gemm is right in every form, on whatever buffers it has") {
  const std::string verb = GENERATE("varied", "varied_double");
  if (verb == "varied_double") precision = tuner::Precision::f64;
  store_gemm();
  CHECK_THAT(launches(verb + "=60,62,47"), has("Xgemm"));
  CHECK_THAT(launches(verb + "=9,10,11"), has("XgemmDirect"));
}

TEST_CASE_METHOD(Running, "Repeated vector calls are right, and a short buffer is still refused") {
  store_axpy();
  CHECK(launches("vectors=100").ends_with("status -1007\n"));
}

TEST_CASE_METHOD(Running, "Each shape of a workload gets its set, and no sibling does") {
  store_workload();
  CHECK_THAT(launches("gemm=64,64,64"), has("Xgemm/2"));
  CHECK_THAT(launches("lend=96,96,96"), has("Xgemm/4"));
  CHECK_THAT(launches("gemm=80,80,80"), has("XgemmDirect"));
  CHECK_THAT(launches("gemm=128,64,64"), has("Xgemm/2"));
  CHECK_THAT(launches("gemm=96,96,96 symm=96,96"), has("XgemmDirect"));
  CHECK(launches("temp=96,96,96 temp=80,80,80") == fmt::format("temp {}\ntemp 0\n", 96 * 96 * 4));
  CHECK_THAT(launches("threads=96,96,96"), has("Xgemm/4") && has("XgemmDirect") && !has("Xgemm/2"));
}

TEST_CASE_METHOD(Running, "A library that Python loads privately is found") {
  store_axpy();
  const auto script =
      "import ctypes, sys; ctypes.CDLL(sys.argv[1]).main(2, (ctypes.c_char_p * 2)(b'', "
      "sys.argv[2].encode()))";
  CHECK(run("run -- /usr/bin/python3 -c", {script, BLAS_PLUGIN, "show=Xaxpy,WGS"}).out ==
        "WGS=16\n");
  run("trace --output " + folder / "calls.csv" + " /usr/bin/python3 -c",
      {script, BLAS_PLUGIN, "axpy=100"});
  CHECK_THAT(tuner::read_file(folder / "calls.csv"), has("axpy,32,,,,,100,,1,"));
}

TEST_CASE_METHOD(Running, "The program's own flags are its own") {
  CHECK(run("run printf %s, --help --db -- -n").out == "--help,--db,--,-n,");
  CHECK(run("run -- no-such-program").status == 127);
  CHECK(run("run --verbose").status == 2);
}

TEST_CASE_METHOD(Running,
                 "PoCL's threads keep to their cores, unless the process may not use all") {
  store_axpy();
  const auto setting = [&](const std::string& before, const std::string& after) {
    return shell(fmt::format(
                     "unset POCL_AFFINITY; {} '{}' run -- {} sh -c 'printf %s $POCL_AFFINITY'",
                     before, TUNER_PROGRAM, after))
        .out;
  };
  const bool has_all_cores = shell("test $(nproc) = $(nproc --all)").status == 0;
  CHECK(setting("", "") == (has_all_cores ? "1" : ""));
  CHECK(setting("POCL_AFFINITY=0", "") == "0");
  CHECK(setting("", "env POCL_AFFINITY=0") == "0");
  CHECK(setting("", "env POCL_MAX_PTHREAD_COUNT=1").empty());
}
