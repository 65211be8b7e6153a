"""What the overlays draw. It needs numpy, so `overlays.py` loads it only once there is something to show."""
