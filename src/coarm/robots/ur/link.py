"""`ur_rtde`, as the stream process uses it. It never sends a move of the controller's own."""

import signal
import time
from typing import Any

import numpy as np

from coarm.errors import import_extra
from coarm.robots.state import Identity, RobotStopped, State, why_busy, why_unsafe
from coarm.robots.stream.link import SILENCE, WATCHDOG
from coarm.robots.ur.wire import stop_program

# The tightest tracking that servoj offers, as in UR's own driver. The targets are smooth already.
_LOOKAHEAD, _GAIN = 0.03, 2000
_BRAKING = 2.0  # m/s^2, for an arm that is at rest anyway
_RETRY_SECONDS = 2.0
# A constructor can block for ever while it holds the GIL. The control one gives its script five seconds.
_PATIENCE = {"rtde_receive": 2, "rtde_io": 2, "rtde_control": 7}
_VARIABLES = [
    "timestamp", "actual_q", "actual_TCP_pose", "actual_TCP_force", "safety_mode", "robot_mode",
    "runtime_state", "target_speed_fraction", "actual_digital_input_bits", "actual_digital_output_bits",
]  # fmt: skip
_IN_USE = (
    "the controller's RTDE input registers are in use. End any other RTDE program or ROS driver, and turn "
    "off EtherNet/IP and PROFINET under Installation > Fieldbus: they reserve registers 0-23."
)


class RtdeLink:
    def __init__(self, host: str, identity: Identity, has_payload: bool) -> None:
        self.identity, self._host, self._has_payload = identity, host, has_payload
        self._receive = self._open(
            "rtde_receive", "RTDEReceiveInterface", -1, _VARIABLES + ["payload"] * has_payload
        )
        self._control: Any = None
        self._outputs: Any = None
        self._stamp, self._stamped_at = -1.0, 0.0

    def next_state(self) -> State:
        receive, period = self._receive, self.identity.period
        deadline = time.monotonic() + SILENCE
        time.sleep(max(self._stamped_at + 0.6 * period - time.monotonic(), 0))
        # The getters go on returning the last values for ever, so only the timestamp shows life.
        while (stamp := receive.getTimestamp()) == self._stamp:
            if not receive.isConnected():
                raise RobotStopped("the link to the controller was lost.")
            if time.monotonic() > deadline:
                raise RobotStopped(f"the controller's state froze: nothing new came for {SILENCE:g} s.")
            time.sleep(period / 12)
        self._stamp, self._stamped_at = stamp, time.monotonic()
        return State(
            time=stamp,
            joints=np.array(receive.getActualQ()),
            force=np.array(receive.getActualTCPForce()[:3]),
            tool_position=np.array(receive.getActualTCPPose()[:3]),
            # Program first: if a safety stop ended it, the safety mode read after it will say so.
            program=receive.getRuntimeState(),
            mode=receive.getRobotMode(),
            safety=receive.getSafetyMode(),
            slider=receive.getTargetSpeedFraction(),
            payload=receive.getPayload() if self._has_payload else None,
            inputs=receive.getActualDigitalInputBits(),
            outputs=receive.getActualDigitalOutputBits(),
        )

    def engage(self, with_outputs: bool) -> None:
        if with_outputs:
            self._open_outputs()
        # At the last moment, since opening the control interface ends any program.
        state = self.next_state()
        if reason := why_unsafe(state) or why_busy(state):
            raise RobotStopped(reason)
        self._control = self._open("rtde_control", "RTDEControlInterface")
        if not self._control.setWatchdog(1 / WATCHDOG):
            self.abort()
            raise RobotStopped("the controller did not arm its watchdog, so nothing was sent.")
        # The script takes a few cycles to be ready again, and servoJ would spin on a core until then.
        for _ in range(3):
            self.next_state()

    def servo(self, target: np.ndarray) -> None:
        # What it returns proves nothing either way: the next state tells. Each call feeds the watchdog.
        self._control.servoJ(target.tolist(), 0, 0, self.identity.period, _LOOKAHEAD, _GAIN)

    def set_output(self, pin: int, level: bool) -> None:
        outputs = self._open_outputs()
        banks = (outputs.setStandardDigitalOut, outputs.setConfigurableDigitalOut, outputs.setToolDigitalOut)
        banks[pin // 8](pin % 8, level)

    def finish(self) -> None:
        self._control.servoStop(_BRAKING)
        for _ in range(3):
            self.next_state()
        self._control.stopScript()

    def abort(self) -> None:
        if self._receive.isConnected():
            stop_program(self._host)

    def close(self) -> None:
        pass  # `disconnect` sends nothing, and takes half a second for each interface

    def _open_outputs(self) -> Any:
        self._outputs = self._outputs or self._open("rtde_io", "RTDEIOInterface")
        return self._outputs

    def _open(self, module: str, interface: str, *arguments: Any) -> Any:
        """A first try can fail soon after an emergency stop. Nothing is moving yet, so try again."""
        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            signal.alarm(_PATIENCE[module])
            try:
                return getattr(import_extra(module, "ur"), interface)(self._host, *arguments)
            except RuntimeError as error:
                if "in use" in str(error):
                    raise RobotStopped(_IN_USE) from error
                if time.monotonic() > deadline:
                    raise RobotStopped(f"ur_rtde could not open its {interface}: {error}") from error
                time.sleep(0.3)


connect = RtdeLink
