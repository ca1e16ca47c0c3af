"""Two Ray nodes in network namespaces of their own, joined by one cable that the test listens on."""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from coarm.runs.tensors import load_arrays

HEAD, ROBOT = "10.77.0.1", "10.77.0.2"  # they exist only inside these two namespaces
RAY = str(Path(sys.executable).with_name("ray"))


@contextlib.contextmanager
def process(*command, **options):
    started = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        yield started
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)
        started.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextlib.contextmanager
def second_network():
    """Yields the words that run a command in it."""
    with process("unshare", "--net", "sleep", 600) as holder:
        wait_until(
            lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        )
        inside = f"nsenter --target {holder.pid} --net"
        for line in (
            f"ip link add cable type veth peer name cable netns {holder.pid}",
            f"ip address add {HEAD}/24 dev cable",
            "ip link set cable up",
            f"{inside} ip address add {ROBOT}/24 dev cable",
            f"{inside} ip link set cable up",
            f"{inside} ip link set lo up",
        ):
            subprocess.run(line.split(), check=True)
        yield inside.split()


@contextlib.contextmanager
def listening():
    frames, done = [], threading.Event()
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3)) as tap:
        tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 26)
        tap.bind(("cable", 0))
        tap.settimeout(0.2)

        def listen():
            while not done.is_set():
                with contextlib.suppress(TimeoutError):
                    frames.append(tap.recv(1 << 17))

        thread = threading.Thread(target=listen)
        thread.start()
        try:
            yield frames
        finally:
            done.set()
            thread.join()


def share_found(pairs, traffic):
    """Of rows of two float32, the share whose eight bytes stand anywhere in the traffic."""
    wanted = np.ascontiguousarray(pairs, np.float32).view(np.uint64).ravel()
    found = np.zeros(len(wanted), bool)
    for shift in range(8):
        words = np.sort(np.frombuffer(traffic, np.uint64, (len(traffic) - shift) // 8, shift))
        found |= words[np.searchsorted(words, wanted).clip(max=len(words) - 1)] == wanted
    return found.mean()


def test_two_nodes_learn_and_survive_a_killed_driver_and_no_experience_crosses(tmp_path):
    environment = os.environ | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
    environment |= {"PYTHONPATH": str(Path(__file__).parent), "MARKED_LOG": str(tmp_path / "head.log")}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    node = [
        RAY,
        "start",
        "--block",
        "--num-cpus=1",
        "--object-store-memory=100000000",
        "--disable-usage-stats",
    ]
    run = tmp_path / "run"
    (tmp_path / "small.toml").write_text(
        "steps = 2400\narms_per_agent = 4\ncheck_every = 400\n[learner]\nhidden = [16, 16]"
    )
    train = [
        sys.executable,
        "-m",
        "coarm",
        "train",
        "gym",
        "marked:Marked-v0",
        "--ray",
        f"{HEAD}:6379",
        "--json",
    ]

    with contextlib.ExitStack() as stack:
        inside, scratch = (
            stack.enter_context(second_network()),
            stack.enter_context(tempfile.TemporaryDirectory()),
        )
        head = ["--head", f"--node-ip-address={HEAD}", "--include-dashboard=false", f"--temp-dir={scratch}"]
        stack.enter_context(process(*node, *head, '--resources={"agent-0": 1}', env=environment, **quiet))
        wait_until(lambda: (Path(scratch) / "ray_current_cluster").exists())
        robot = [f"--address={HEAD}:6379", f"--node-ip-address={ROBOT}", '--resources={"agent-1": 1}']
        robots_own = environment | {"MARKED_LOG": str(tmp_path / "robot.log")}
        joined = stack.enter_context(process(*inside, *node, *robot, env=robots_own, stdout=subprocess.PIPE))
        assert any(b"Ray runtime started" in line for line in joined.stdout)

        frames = stack.enter_context(listening())
        first = [*train, "--agents", 2, "--config", tmp_path / "small.toml", "--out", run]
        with process(*first, env=environment) as driver:
            wait_until(lambda: (run / "checkpoint.safetensors").exists() or driver.poll() is not None)
        resumed = subprocess.run(
            [*train, "--resume", run], env=environment, stdout=subprocess.PIPE, timeout=200
        )
    assert json.loads(resumed.stdout)["mean_return"] > -0.01

    traffic, lived = b"".join(frames), np.fromfile(tmp_path / "robot.log", np.float32).reshape(-1, 5)
    assert len(lived) >= 2400
    weights = load_arrays(run / "checkpoint.safetensors")[0]["1.weights.actor.network.layers.1.weight"]
    assert share_found(weights.reshape(-1, 2), traffic) > 0.9  # so the search can find what does cross
    unsaturated = lived[np.abs(lived[:, 2:4]).max(axis=1) < 1]
    rewards = np.column_stack([lived[:-1, 4], lived[1:, 4]])
    for pairs in (lived[:, :2], unsaturated[:, 2:4], lived[:, 3:], rewards):
        assert share_found(pairs, traffic) == 0
