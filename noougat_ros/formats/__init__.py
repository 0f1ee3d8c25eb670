"""Messages, images, bags, MOTChallenge and KITTI text, and video. Nothing here needs a ROS install."""
