"""Debian's Slurm daemons in a folder of their own, on loopback, with nodes that share this host."""

import contextlib
import getpass
import os
import secrets
import socket
import subprocess
import time

NODES = ["n1", "n2", "n3"]
# Slurm wants a device file for each GPU, and never opens it without cgroups.
GPU_FILES = ["/dev/null", "/dev/zero"]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.folder, self.daemons = folder, []
        self.variables = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": os.environ["PATH"] + ":/usr/sbin",
        }

    def __call__(self, *words, check=True):
        environment = os.environ | self.variables
        done = subprocess.run(words, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def configure(self):
        folder, user = self.folder, getpass.getuser()
        host = socket.gethostname().split(".")[0]
        controller, *ports = free_ports(1 + len(NODES))
        nodes = "\n".join(
            f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=1 "
            f"Gres=gpu:{len(GPU_FILES) if name == 'n3' else 0}"
            for name, port in zip(NODES, ports)
        )
        (folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser={user}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
ReturnToService=2
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
{nodes}
PartitionName=main Nodes=n1,n2 Default=YES
PartitionName=gpus Nodes=n3
""")
        # Version 2 needs systemd.
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "gres.conf").write_text(
            "".join(f"NodeName=n3 Name=gpu File={file}\n" for file in GPU_FILES)
        )
        (folder / "munge.key").write_bytes(secrets.token_bytes(128))
        (folder / "munge.key").chmod(0o600)

    def start_daemon(self, *words):
        with (self.folder / "daemons.log").open("a") as log:
            self.daemons.append(
                subprocess.Popen(words, env=os.environ | self.variables, stdout=log, stderr=log)
            )

    def start(self):
        self.configure()
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={self.folder}/munge.{name}" for option, name in files.items()]
        # It is forced to accept a folder that only this user may enter.
        self.start_daemon("munged", "--foreground", "--force", *options)
        wait_until((self.folder / "munge.socket").exists)
        self.start_daemon("slurmctld", "-D")
        for name in NODES:
            self.start_daemon("slurmd", "-D", "-N", name)
        wait_until(lambda: self.states() == ["idle"] * len(NODES))

    def states(self):
        return self("sinfo", "--Node", "--noheader", "--format=%T", check=False).split()

    def jobs(self):
        return self("squeue", "--noheader", "--format=%T").split()

    def addresses(self):
        """Those on which the daemons listen."""
        lines = self("ss", "--no-header", "--listening", "--tcp", "--numeric", "--processes")
        return [
            line.split()[3]
            for line in lines.splitlines()
            if any(f"pid={daemon.pid}," in line for daemon in self.daemons)
        ]

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                daemon.wait(20)
            daemon.kill()
            daemon.wait()
