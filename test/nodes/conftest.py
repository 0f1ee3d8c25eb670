import importlib.util

if not importlib.util.find_spec("rclpy"):
    collect_ignore_glob = ["test_*.py"]
