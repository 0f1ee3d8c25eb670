"""ROS 1 and ROS 2 bags as topics and message bytes.

The readers here never parse a definition that is not asked for, hold a few chunks at a time, and read what is left
of a file whose recording was cut short.
"""

from noougat_ros.formats.bags.reader import Bag, bag_name, is_bag
from noougat_ros.formats.bags.storage import Message, Topic

__all__ = ["Bag", "Message", "Topic", "bag_name", "is_bag"]
