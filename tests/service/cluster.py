"""A real Slurm of one node, on loopback, with a munged of its own."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from support import eventually, free_port

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=lab Nodes=ALL Default=YES State=UP
"""


@contextlib.contextmanager
def daemon(folder, name, *arguments, env=None):
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen(
            [f"/usr/sbin/{name}", *arguments], stdout=log, stderr=log, env=env
        )
    try:
        yield
    finally:
        process.terminate()
        process.wait(120)


@contextlib.contextmanager
def cluster():
    """Yields what its clients need in their environment."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tuner-slurm-")))
        folder.chmod(0o755)
        (folder / "spool").mkdir()
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        stack.enter_context(
            daemon(
                folder,
                "munged",
                "--foreground",
                "--force",
                f"--socket={folder}/munge.socket",
                f"--key-file={folder}/key",
                f"--pid-file={folder}/munged.pid",
                f"--seed-file={folder}/seed",
            )
        )
        eventually((folder / "munge.socket").exists)

        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(
                host=host,
                user=getpass.getuser(),
                folder=folder,
                controller_port=free_port(),
                node_port=free_port(),
            )
        )
        settings = {"SLURM_CONF": str(folder / "slurm.conf")}
        env = os.environ | settings
        stack.enter_context(daemon(folder, "slurmctld", "-D", env=env))
        stack.enter_context(daemon(folder, "slurmd", "-D", "-N", host, env=env))

        def ask(*command):
            return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

        eventually(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle")
        try:
            yield settings
        finally:
            ask("scancel", "--partition=lab")
            eventually(lambda: not ask("squeue", "--noheader"))
