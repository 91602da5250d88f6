"""A Ray cluster of this machine alone, which kills the first worker that gets to train.

It prints its address, then a line for the kill, and ends when its input closes.
"""

import os
import sys
import threading
import time
from pathlib import Path


def environment(home):
    """For the cluster and its clients. Without it Ray would reach beyond this machine."""
    # Where this file is missing, Ray asks cloud metadata servers, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return os.environ | {
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "RAY_TMPDIR"), str(home)),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback, with no probe for its own address
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # or other tests would starve it
        "RAY_AUTH_MODE": "token",
    }


def kill_a_trainer():
    import psutil  # Ray brings it

    while not any(Path.home().glob("gaitwright-trial-*/run/run.json")):
        time.sleep(0.05)
    for process in psutil.Process().children(recursive=True):
        if "run_trial" in " ".join(process.cmdline()):
            process.kill()
            print("killed", flush=True)


if __name__ == "__main__":
    import ray

    # Unlike `ray start`, this does not report that statistics are off.
    head = ray.init("local", num_cpus=1, num_gpus=0, include_dashboard=False, log_to_driver=False)
    print(head.address_info["gcs_address"], flush=True)
    threading.Thread(target=kill_a_trainer, daemon=True).start()
    sys.stdin.read()
    ray.shutdown()
