"""SetIO, with each of its three fields in a byte of another service's number."""

from rcl_interfaces.srv import ListParameters as SetIO


def _field(byte, kind):
    def write(self, value):
        assert isinstance(value, kind)
        self.depth |= int(value) << 8 * byte

    return property(lambda self: kind(self.depth >> 8 * byte & 255), write)


SetIO.Request.fun, SetIO.Request.pin, SetIO.Request.state = _field(0, int), _field(1, int), _field(2, float)
SetIO.Request.FUN_SET_DIGITAL_OUT = 1
