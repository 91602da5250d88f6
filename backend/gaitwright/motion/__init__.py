"""Reading, retargeting, editing and generating motions."""
