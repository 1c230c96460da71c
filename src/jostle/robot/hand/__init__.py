"""A person as the arm. There is no table to reach over and no world frame, and there may be no depth."""
