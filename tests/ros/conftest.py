import os

# Only `.ci/ros` sets this, inside a network namespace: a ROS test must never find a real driver.
collect_ignore_glob = [] if os.environ.get("COARM_ROS_TESTS") else ["*.py"]
