"""UR's message packages have no wheels. These stand-ins give their field names to standard messages."""

from std_msgs.msg import Int8 as RobotMode
from std_msgs.msg import UInt8 as SafetyMode

RobotMode.mode, SafetyMode.mode = RobotMode.data, SafetyMode.data
