"""IOStates, with the inputs in the low half of a number and the outputs in the high half."""

from types import SimpleNamespace

from std_msgs.msg import UInt64 as IOStates


def _pins(first_bit):
    return property(
        lambda self: [
            SimpleNamespace(pin=pin, state=bool(self.data >> first_bit + pin & 1)) for pin in range(18)
        ]
    )


IOStates.digital_in_states, IOStates.digital_out_states = _pins(0), _pins(32)
