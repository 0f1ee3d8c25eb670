"""The ROS 2 shells around the pipeline. Nothing else imports rclpy."""
