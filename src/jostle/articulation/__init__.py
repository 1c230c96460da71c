"""Links and joints, from a video, a few photos or depth frames."""
