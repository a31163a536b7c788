"""The parameters that CLBlast's source lists for other devices."""

import tarfile

from support import Case, axpy_file, searched


def table(vendors):
    """`vendors` maps a type and a vendor to architectures, and those map names to WGS."""
    lines = ["// Made for a test.", "const DatabaseEntry XaxpySingle = {"]
    lines.append('  "Xaxpy", Precision::kSingle, {"VW", "WGS", "WPT"}, {')
    for (kind, vendor), architectures in vendors.items():
        lines += ["    {", f'      kDeviceType{kind}, "{vendor}", {{']
        for architecture, devices in architectures.items():
            lines.append(f'        {{ "{architecture}", {{')
            for name, size in devices.items():
                lines.append(f'          {{ Name{{"{name:50}"}}, Params{{ 2, {size}, 4, 0 }} }},')
            lines += ["          { kDeviceNameDefault, Params{ 1, 1, 1, 0 } },", "        } },"]
        lines += ["      }", "    },"]
    return "\n".join([*lines, "  }", "};", ""])


TABLE = table(
    {
        ("CPU", "Intel"): {"default": {"Some processor": 512}},
        ("GPU", "AMD"): {"gfx1030": {"Radeon": 64}},
        ("GPU", "NVIDIA"): {
            f"SM{major}.0": {f"Card {major}{i} of a rather long name": 32 << i for i in range(5)}
            for major in range(3, 10)
        },
    }
)


class ClblastSource(Case):
    def setUp(self):
        super().setUp()
        self.table = self.folder / "CLBlast/src/database/kernels/xaxpy/xaxpy_32.hpp"
        self.table.parent.mkdir(parents=True)
        self.table.write_text(TABLE)
        self.table.with_name("xaxpy.cpp").write_text("// Other code.\nint x;\n")
        self.write("CLBlast/README.md", b"Text.")

    def test_a_folder_and_an_archive_give_the_same_sets_without_times(self):
        self.assertEqual(self.json("import", "CLBlast")["new_results"], 37)
        self.table.write_text(TABLE.replace("\n", "\r\n"))
        with tarfile.open(self.folder / "source.tar.gz", "w:gz") as archive:
            archive.add(self.folder / "CLBlast", "CLBlast-1.7.0")
        again = self.json("import", "source.tar.gz")
        self.assertEqual((again["results"], again["new_results"], again["skipped"]), (37, 0, []))
        self.assertEqual((self.json("best"), self.json("runs")), ([], []))
        [radeon] = self.json("best", "--device", "gfx1030")
        self.assertEqual(radeon["parameters"], {"VW": 2, "WGS": 64, "WPT": 4})
        self.assertIsNone(radeon["time_ms"])
        self.assertIn("no time", self.tuner("best", "--device", "Radeon"))
        self.tuner("export", "--format", "header", "--output", "-", status=1)
        self.tuner("export", "--format", "json", "--output", "all.json")
        self.tuner("remove", "--source", "CLBlast", "--yes")
        self.assertEqual(self.json("compare"), [])
        self.tuner("import", "all.json")
        self.assertEqual(len(self.json("compare")[0]["devices"]), 37)

    def test_results_beside_the_source_are_imported_too(self):
        self.write("CLBlast/clblast_xaxpy_32.json", axpy_file("Card", [1, 2]))
        self.assertEqual(self.json("import", "CLBlast")["new_results"], 39)

    def test_a_damaged_table_is_refused_whole(self):
        for text, cause in (
            (TABLE[:2000].rpartition("\n")[0], "cut off"),
            (TABLE.replace("2, 64, 4", "2, many, 4"), "line 15: Radeon has no whole number"),
        ):
            self.table.write_text(text)
            self.assertIn(cause, self.tuner("import", "CLBlast", status=2))
            self.assertEqual(self.json("compare"), [])

    def test_a_device_is_set_beside_its_relatives_within_100_columns(self):
        result = axpy_file("Card 85", [2, 1]).replace(
            b"{", b'{"clblast_device_vendor": "NVIDIA", "clblast_device_architecture": "SM8.0",', 1
        )
        self.take_in(result)
        self.tuner("import", "CLBlast")
        own, *relatives = self.json("compare")[0]["devices"]
        self.assertEqual(own["time_ms"], 1)
        found = [(each["architecture"], each["ratio"]) for each in relatives]
        self.assertEqual(found, [("SM8.0", None)] * 4)
        self.assertEqual(len(self.json("compare", "Card 85", "Radeon")[0]["devices"]), 2)
        for words in ([], ["Card"]):
            text = self.tuner("compare", *words)
            self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
            self.assertIn("no time", text)

    def test_a_search_starts_from_the_nearest(self):
        self.tuner("import", "CLBlast")
        self.tuner("--kernel", "xaxpy", "-n", 65536, "--evaluations", 1, "--jobs", 1)
        self.assertEqual(searched(self.database), ['{"VW":2,"WGS":512,"WPT":4}'])
