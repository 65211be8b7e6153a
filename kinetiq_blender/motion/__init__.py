"""Rotations, skeletons, clips and kinematics. Right-handed, Y up, metres, facing +Z, quaternions xyzw."""
