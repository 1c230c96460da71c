"""The protocols of a robot, push planning and control, and the explore loop."""
