"""ROS 1 bags, ROS 2 bags and MCAP, with no ROS installed."""
