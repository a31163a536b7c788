"""What a call prints when it is done."""

from .records import COSTS, Record
from .util import get_config_string


def print_summary(records: list[Record], env: Record, is_verbose: bool) -> None:
    def line(record: Record) -> str:
        hidden = ("times", "timestamp", "__error__", *(f"{cost}_time" for cost in COSTS))
        keys = [key for key in record if key not in hidden]
        return get_config_string(record, keys, {"time": " ms"})

    failures = [record for record in records if "__error__" in record]
    for record in records if is_verbose else []:
        print(line(record))
    print(f"{env['kernel_name']} on {env['device_name']}: {line(env['best_config'])}")
    for record in env["best_by_size"] if len(env["best_by_size"]) > 1 else []:
        print("  " + line(record))
    speedup = f"Speed-up: {env['speedup']:.2f}, verified" if env["speedup"] else "Verified"
    if env["objective"] and env["gain"]:
        speedup = f"Gain in {env['objective']}: {env['gain']:.2f}, verified"
    print(f"{speedup}. {env['evaluated']} new trials and {env['reused']} stored ones.")
    if failures:
        print(f"{len(failures)} failed, such as {line(failures[0])}")
    if env["stopped"] == "budget":
        print("The budget ended the search before all sets were tried; budget= sets it.")
    for warning in env["warnings"]:
        print("Warning:", warning)
