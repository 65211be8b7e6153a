"""The numpy files that research models write: joint positions, SMPL rotations and Kimodo archives."""
